"""LiDAR scans on the move: de-skewing, and accumulating the last few in the current camera."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from depth_sr_ros.core.parallel import kernel
from depth_sr_ros.core.types import Array
from depth_sr_ros.frames.camera import Camera
from depth_sr_ros.frames.clouds import MAX_POINTS
from depth_sr_ros.frames.projection import pixel_at, project

_STRIP = np.radians(0.4)
"""The width of the image strips in which old and new returns are compared: a scanner's widest step along a ring."""
_AGREEMENT = 0.05
"""Depths that differ by a smaller share are one surface."""


@kernel
def _undo_motion(points: Array, shares: Array, turn: Array, shift: Array, moved: Array) -> None:
    """Rodrigues' formula, as a series that holds to a millimetre in 100 m for turns of up to 30 degrees a scan."""
    (a, b, c), angle2 = turn, np.sum(turn * turn)
    for i in range(len(points)):
        x, y, z, share = points[i, 0], points[i, 1], points[i, 2], shares[i]
        square = share * share * angle2
        once = share * (1 - square / 6 * (1 - square / 20))
        twice = share * share / 2 * (1 - square / 12 * (1 - square / 30))
        p, q, r = b * z - c * y, c * x - a * z, a * y - b * x
        moved[i, 0] = x + once * p + twice * (b * r - c * q) + share * shift[0]
        moved[i, 1] = y + once * q + twice * (c * p - a * r) + share * shift[1]
        moved[i, 2] = z + once * r + twice * (a * q - b * p) + share * shift[2]


def deskew(points: Array, times: Array, motion: Array) -> Array:
    """`points` in the sensor's frame at the first of `times`. `motion` is its pose at the last, seen from there."""
    first, moved = times.min(), np.empty_like(points)
    turn = cv2.Rodrigues(motion[:3, :3])[0].ravel()
    _undo_motion(points, (times - first) / (times.max() - first), turn, motion[:3, 3].copy(), moved)
    return moved


@kernel
def _index_strips(landed: Array, shape: tuple[int, int], width: int) -> tuple[Array, Array]:
    """For each row of each strip: its nearest return's inverse depth, and the rows of the returns above and below."""
    inverse = np.zeros((shape[0], (shape[1] + width - 1) // width), np.float32)
    for i in range(landed.shape[1]):
        y, x = pixel_at(landed[0, i], landed[1, i], shape)
        if y >= 0:
            inverse[y, x // width] = max(inverse[y, x // width], 1 / landed[2, i])
    around = np.full((2, shape[0] + 2, inverse.shape[1]), -1, np.int32)
    for y in range(shape[0]):
        up = shape[0] - 1 - y
        for strip in range(inverse.shape[1]):
            around[0, y + 1, strip] = y if inverse[y, strip] > 0 else around[0, y, strip]
            around[1, up + 1, strip] = up if inverse[up, strip] > 0 else around[1, up + 2, strip]
    return inverse, around[:, 1:-1]


@kernel
def _remove_contradicted(landed: Array, inverse: Array, around: Array, shape: tuple[int, int], width: int) -> None:
    """Drop old returns that lie in front of both new rings around them (gone), or behind both (hidden)."""
    for i in range(landed.shape[1]):
        y, x = pixel_at(landed[0, i], landed[1, i], shape)
        if y < 0:
            continue
        strip = x // width
        above, below = around[0, y, strip], around[1, y, strip]
        if above >= 0 and below >= 0:
            upper, lower = inverse[above, strip] * landed[2, i], inverse[below, strip] * landed[2, i]
            if min(upper, lower) > 1 + _AGREEMENT or max(upper, lower) < 1 - _AGREEMENT:
                landed[0, i] = np.nan


@dataclass(frozen=True)
class Sweep:
    points: Array
    pose: Array
    """Takes the points to the fixed frame."""


class SweepWindow:
    """The last few scans."""

    def __init__(self) -> None:
        self._earlier: deque[Sweep] = deque()

    def accumulate(self, sweep: Sweep, count: int, from_fixed: Array, camera: Camera) -> list[Array]:
        """`sweep` and the `count - 1` before it projected into `camera`, without the returns that it contradicts."""
        landings = [project(sweep.points, from_fixed @ sweep.pose, camera)]
        if self._earlier:
            width = int(np.clip(np.ceil(camera.fx * _STRIP), 1, camera.shape[1]))
            inverse, around = _index_strips(landings[0], camera.shape, width)
            for earlier in self._earlier:
                landings.append(project(earlier.points, from_fixed @ earlier.pose, camera))
                _remove_contradicted(landings[-1], inverse, around, camera.shape, width)
        self._earlier.append(sweep)
        while len(self._earlier) >= count or sum(len(kept.points) for kept in self._earlier) > MAX_POINTS:
            self._earlier.popleft()
        return landings
