"""Filters results over time. History follows the camera, and is dropped wherever the scene no longer agrees with it."""

from dataclasses import dataclass

import numpy as np

from depth_sr_ros.core.parallel import in_bands, inline, kernel
from depth_sr_ros.core.safety import ESTIMATED
from depth_sr_ros.core.types import Array, Enhanced
from depth_sr_ros.frames.camera import Camera
from depth_sr_ros.frames.projection import reproject

_GATE_DEVIATIONS = 4.0
_GATE_LIMITS = (0.01, 0.15)
"""The least and the most that depth may change by, as a share of itself, and still count as noise."""
_BAND_SHIFT = 22
"""A float32's bits above this one number its half octave. Noise is measured for each such band of depth."""
_BANDS = 2 ** (31 - _BAND_SHIFT)
_PROBES = 48
"""Noise is measured on a grid of this many pixels each way."""
_LEAST_PROBES = 24


@inline
def _band(depth: float) -> int:
    return (np.float32(depth).view(np.int32) >> _BAND_SHIFT) & (_BANDS - 1)


@inline
def _recall(history: Array, u: float, v: float, z: float, gate: float) -> tuple[float, float]:
    """The weight of the history at a position, and its weighted excess over `z`, from neighbours within `gate`."""
    rows, columns = history.shape[:2]
    zero, one = np.float32(0), np.float32(1)
    weight = excess = zero
    if -0.5 <= u <= columns - 0.5 and -0.5 <= v <= rows - 0.5:
        left, top = np.uint32(max(u, zero)), np.uint32(max(v, zero))
        right, bottom = np.uint32(min(left + 1, columns - 1)), np.uint32(min(top + 1, rows - 1))
        a, b = max(u, zero) - np.float32(left), max(v, zero) - np.float32(top)
        corners = (
            (top, left, (one - a) * (one - b)),
            (top, right, a * (one - b)),
            (bottom, left, (one - a) * b),
            (bottom, right, a * b),
        )
        for y, x, share in corners:
            change = history[y, x, 0] - z
            trusted = share * history[y, x, 1] if abs(change) <= gate else zero
            weight, excess = weight + trusted, excess + trusted * change
    return weight, excess


@kernel
def _probe(history: Array, landed: Array, changes: Array, bands: Array) -> None:
    """The relative change since the last frame, and the band of depth, on a coarse grid."""
    for i in range(changes.shape[0]):
        for j in range(changes.shape[1]):
            y, x = i * landed.shape[1] // changes.shape[0], j * landed.shape[2] // changes.shape[1]
            z = landed[2, y, x]
            weight, excess = _recall(history, landed[0, y, x], landed[1, y, x], z, _GATE_LIMITS[1] * z)
            changes[i, j], bands[i, j] = excess / (weight * z), _band(z)


def _gates(history: Array, landed: Array) -> Array:
    """For each band of depth, the largest relative change that is noise."""
    shape = min(_PROBES, landed.shape[1]), min(_PROBES, landed.shape[2])
    changes, bands = np.empty(shape, np.float32), np.empty(shape, np.int32)
    _probe(history, landed, changes, bands)
    # Motion changes neighbours alike, so their difference holds noise alone, however much of the scene moves.
    scatter = np.abs(np.diff(changes)).ravel()
    scatter, bands = scatter[~np.isnan(scatter)], bands[:, 1:].ravel()[~np.isnan(scatter)]
    deviations = np.full(_BANDS, np.median(scatter) if scatter.size else 0, np.float32)
    for band in np.flatnonzero(np.bincount(bands) >= _LEAST_PROBES):
        deviations[band] = np.median(scatter[bands == band])
    # The median size of the difference of two normal values is 0.95 of their deviation.
    return np.clip(deviations * np.float32(_GATE_DEVIATIONS / 0.95), *_GATE_LIMITS)


@kernel
def _blend(
    start: int,
    stop: int,
    history: Array,
    landed: Array,
    gates: Array,
    keep: float,
    depth: Array,
    confidence: Array,
    updated: Array,
) -> None:
    for y in range(start, stop):
        for x in range(depth.shape[1]):
            value, trust, z = depth[y, x], confidence[y, x], landed[2, y, x]
            weight, excess = _recall(history, landed[0, y, x], landed[1, y, x], z, gates[_band(z)] * z)
            if weight > 0:
                value += value * excess / ((weight + trust) * z)
                depth[y, x], confidence[y, x] = value, min(trust, np.float32(ESTIMATED))
            known = value > 0 and value < np.inf
            updated[y, x, 0] = value if known else np.float32(0)
            updated[y, x, 1] = keep * (weight + trust) if known else np.float32(0)


@dataclass(frozen=True)
class _History:
    pixels: Array
    """Depth and its weight on the last axis, both 0 on holes."""
    camera: Camera
    pose: Array


class TemporalFilter:
    """A running mean of each surface point's depth, weighted by confidence. It fills no hole."""

    def __init__(self) -> None:
        self._history: _History | None = None

    def apply(self, result: Enhanced, camera: Camera, pose: Array, frames: int) -> None:
        """Filter `result` in place. `pose` takes the camera's frame to the fixed one."""
        history = self._history or _History(np.zeros((1, 1, 2), np.float32), camera, pose)
        landed = reproject(result.depth, camera, np.linalg.solve(history.pose, pose), history.camera)
        gates, keep = _gates(history.pixels, landed), np.float32(frames / (frames + 1))
        updated = np.empty((*camera.shape, 2), np.float32)
        in_bands(_blend, len(updated), history.pixels, landed, gates, keep, result.depth, result.confidence, updated)
        self._history = _History(updated, camera, pose)
