"""A score with no ground truth: hide some measurements, run the task on the rest, and compare."""

from collections.abc import Callable

import numpy as np

from depth_sr_ros.core.grids import resize_nearest
from depth_sr_ros.core.types import Array

Run = Callable[[Array, int], Array]
"""The task, given depth and the factor by which it was reduced."""
_HIDDEN_SHARE = 0.1
_HOLE_WIDTH = 1 / 80
"""The side of the holes cut for `inpaint`, as a share of the image's width."""


def _tiles(shape: tuple[int, ...], side: float, random: np.random.Generator) -> Array:
    tiles = random.random([int(np.ceil(length / max(side, 1))) for length in shape]) < _HIDDEN_SHARE
    return resize_nearest(tiles, (shape[0], shape[1]))


def spoil(task: str, depth: Array, measured: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """The input that the task gets in place of `depth`, and the mask of the measurements that it cannot see."""
    if task in ("upsample", "fuse"):
        # A centred mean of each 2x2 block is what a sensor of half the resolution would measure.
        rows, columns = depth.shape[0] // 2, depth.shape[1] // 2
        blocks = np.where(measured, depth, np.nan)[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2)
        return blocks.mean(axis=(1, 3)), measured
    if task == "denoise":
        # A neighbour's value keeps the noise that the method measures, where a hole would stay a hole.
        hidden = _tiles(depth.shape, 1, random) & measured
        return np.where(hidden, np.pad(depth, ((0, 0), (1, 0)), "reflect")[:, :-1], depth), hidden
    # A lone LiDAR return is given away by its neighbours on the ring, so whole stretches go.
    side = 2 * np.sqrt(depth.size / measured.sum()) if task == "complete" else _HOLE_WIDTH * depth.shape[1]
    hidden = _tiles(depth.shape, side, random) & measured
    return np.where(hidden, np.float32(np.nan), depth), hidden


def score(task: str, depth: Array, run: Run, seed: int = 0) -> tuple[float, float]:
    """The mean absolute and root-mean-square error in metres on hidden measurements, or NaN if there are none."""
    if task in ("upsample", "fuse"):
        depth = depth[: depth.shape[0] // 2 * 2, : depth.shape[1] // 2 * 2]
    measured = (depth > 0) & (depth < np.inf)
    if not measured.any():
        return np.nan, np.nan
    spoilt, hidden = spoil(task, depth, measured, np.random.default_rng(seed))
    errors = (
        resize_nearest(run(spoilt, len(depth) // len(spoilt)), (depth.shape[0], depth.shape[1]))[hidden] - depth[hidden]
    )
    errors = errors[np.isfinite(errors)].astype(np.float64)
    return (float(np.abs(errors).mean()), float(np.sqrt(np.mean(errors**2)))) if errors.size else (np.nan, np.nan)
