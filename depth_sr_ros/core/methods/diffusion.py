"""Colour-guided anisotropic diffusion, coarse to fine (Vijayanagar, Loghman and Kim 2014; the survey, 1.3.2.1).

Equation 1.1 on four neighbours, with a conductance that falls across colour edges. Holes are closed at a low
resolution and corrected at each finer one. Each pixel takes the largest stable time step, which is the weighted mean
of its neighbours.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from depth_sr_ros.core.methods.needs import guide
from depth_sr_ros.core.parallel import kernel
from depth_sr_ros.core.settings import Settings, setting
from depth_sr_ros.core.types import Array, Estimate, Scene


@dataclass(frozen=True)
class DiffusionSettings(Settings):
    iterations: int = setting(60, "Diffusion steps at each resolution", bounds=(1, 2000))
    color_sigma: float = setting(
        3.0, "Less stops depth at fainter colour edges", unit="colour levels", bounds=(0.5, 255.0)
    )


@kernel
def _conductances(holes: Array, color: Array, falloff: float, neighbours: Array, weights: Array) -> None:
    """Each hole's four neighbours, and the share of each in what flows into it. Nothing flows over the border."""
    rows, columns = color.shape[:2]
    for i in range(holes.size):
        y, x = divmod(holes[i], columns)
        total = 0.0
        for side, (dy, dx) in enumerate(((0, -1), (0, 1), (-1, 0), (1, 0))):
            v, u = min(max(y + dy, 0), rows - 1), min(max(x + dx, 0), columns - 1)
            apart = 0.0
            for channel in range(3):
                apart += (float(color[v, u, channel]) - float(color[y, x, channel])) ** 2
            neighbours[i, side], weights[i, side] = v * columns + u, (v != y or u != x) / (1 + falloff * apart) ** 2
            total += weights[i, side]
        for side in range(4):
            weights[i, side] /= total


@kernel
def _relax(holes: Array, neighbours: Array, weights: Array, iterations: int, depth: Array) -> None:
    for _ in range(iterations):
        for i in range(holes.size):
            value = np.float32(0)
            for side in range(4):
                value += weights[i, side] * depth[neighbours[i, side]]
            depth[np.uint32(holes[i])] = value


def diffuse(sparse: Array, color: Array, settings: DiffusionSettings) -> Array:
    """`sparse` with its holes filled. Halving stops when every coarse pixel has a measurement under it."""
    missing = np.isnan(sparse)
    if not missing.any():
        return sparse
    rows, columns = sparse.shape
    size = (columns + 1) // 2, (rows + 1) // 2

    def halve(image: Array) -> Array:
        even = cv2.copyMakeBorder(image, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
        return cv2.resize(even, size, interpolation=cv2.INTER_AREA)

    depth = np.where(missing, np.float32(0), sparse)
    with np.errstate(invalid="ignore"):
        coarse = diffuse(halve(depth) / halve((~missing).astype(np.float32)), halve(color), settings)
    np.copyto(depth, cv2.resize(coarse, None, fx=2, fy=2)[:rows, :columns], where=missing)
    # Black squares of a chessboard first, then white: no update waits for the one before it.
    holes = np.flatnonzero(missing)
    white = (holes // columns + holes % columns) % 2 == 1
    holes = np.concatenate([holes[~white], holes[white]])
    neighbours, weights = np.empty((holes.size, 4), np.uint32), np.empty((holes.size, 4), np.float32)
    _conductances(holes, color, 1 / (3 * settings.color_sigma**2), neighbours, weights)
    _relax(holes, neighbours, weights, settings.iterations, depth.ravel())
    return depth


def inpaint(scene: Scene, settings: DiffusionSettings) -> Estimate:
    return Estimate(diffuse(scene.depth, guide(scene, "diffusion"), settings))
