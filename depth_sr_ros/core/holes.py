"""The geometry of holes: what lies nearest, how wide they are and how far apart samples stand."""

import numpy as np

from depth_sr_ros.core.parallel import kernel
from depth_sr_ros.core.types import Array, Scene


@kernel
def _sweep_nearest(filled: Array, offsets: Array, holes: Array, step: int) -> None:
    """Let each hole, in raster order or its reverse, adopt the nearest measurement of the neighbours before it."""
    rows, columns = filled.shape
    for i in range(len(holes)):
        y, x = divmod(holes[i if step > 0 else len(holes) - 1 - i], columns)
        best = np.inf if np.isnan(filled[y, x]) else float(offsets[y, x, 0]) ** 2 + float(offsets[y, x, 1]) ** 2
        for dy, dx in ((0, -step), (-step, 0), (-step, -step), (-step, step)):
            v, u = y + dy, x + dx
            if 0 <= v < rows and 0 <= u < columns and not np.isnan(filled[v, u]):
                down, right = offsets[v, u, 0] + dy, offsets[v, u, 1] + dx
                if down * down + right * right < best:
                    best = down * down + right * right
                    filled[y, x], offsets[y, x, 0], offsets[y, x, 1] = filled[v, u], down, right


def fill_nearest(image: Array) -> Array:
    """A copy of `image` in which each NaN has the nearest other value, by two chamfer sweeps."""
    filled = image.copy()
    holes = np.flatnonzero(np.isnan(image))
    offsets = np.zeros((*image.shape, 2), np.int32)
    for step in (1, -1):
        _sweep_nearest(filled, offsets, holes, step)
    return filled


def filled_depth(scene: Scene) -> Array:
    """The scene's depth with its holes filled from nearby, or that very array if it has none."""
    return fill_nearest(scene.depth) if scene.has_holes else scene.depth


@kernel
def _open_by_square(holes: Array, side: int) -> Array:
    rows, columns = holes.shape
    wide = np.zeros((rows, columns), np.bool_)
    tall = np.zeros(columns, np.int32)
    marked = np.full(columns, -2, np.int32)
    for y in range(rows):
        deep = 0
        for x in range(columns):
            tall[x] = (tall[x] + 1) * holes[y, x]
            deep += tall[x] >= side
        run = 0
        for x in range(columns if deep >= side else 0):
            run = run + 1 if tall[x] >= side else 0
            for u in range(x - side + 1 if run == side else x, x + 1 if run >= side else x):
                wide[max(y - side, marked[u]) + 1 : y + 1, u] = True
                marked[u] = y
    return wide


def wider_than(holes: Array, width: float) -> Array:
    """The pixels of the mask `holes` that a square wider than `width` covers while lying inside the mask."""
    return _open_by_square(holes, min(int(width) + 1, *holes.shape))


@kernel
def _occupy_cells(depth: Array, rows: Array, columns: Array, occupied: Array) -> None:
    seen = np.zeros(depth.shape[1], np.bool_)
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            seen[x] |= not np.isnan(depth[y, x])
        if y == depth.shape[0] - 1 or rows[y + 1] != rows[y]:
            for x in range(depth.shape[1]):
                occupied[rows[y], columns[x]] |= seen[x]
            seen[:] = False


def occupied_cells(depth: Array, rows: Array, columns: Array) -> Array:
    """Which cells hold a sample, where `rows` and `columns` give each pixel's cell."""
    occupied = np.zeros((rows[-1] + 1, columns[-1] + 1), np.bool_)
    _occupy_cells(depth, rows, columns, occupied)
    return occupied


@kernel
def _count_steps(occupied: Array) -> Array:
    """Histograms of the distance from one occupied cell to the next: down the columns, and along the rows."""
    rows, columns = occupied.shape
    counts = np.zeros((2, max(rows, columns)), np.int64)
    above = np.full(columns, -1)
    for y in range(rows):
        left = -1
        for x in range(columns):
            if occupied[y, x]:
                counts[0, y - above[x] if above[x] >= 0 else 0] += 1
                counts[1, x - left if left >= 0 else 0] += 1
                above[x], left = y, x
    counts[:, 0] = 0
    return counts


def cell_spacing(occupied: Array) -> int:
    """The usual distance between occupied cells in the sparser direction, which for a LiDAR is across the rings."""
    totals = _count_steps(occupied).cumsum(axis=1)
    return max(1, *(int(np.searchsorted(total, 0.75 * total[-1])) for total in totals))
