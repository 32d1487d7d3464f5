"""Back-projects a result into a point cloud that holds only what can be trusted."""

import numpy as np

from depth_sr_ros.core.parallel import inline, kernel
from depth_sr_ros.core.types import Array
from depth_sr_ros.frames.camera import Camera, rays

POINT = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("rgb", "<f4")])
"""`rgb` holds the bits of 0x00RRGGBB, as PCL and RViz read it."""
_SLOPE = 0.004
"""A pixel whose two neighbours differ by a smaller share of its depth is on a surface."""
_STEP = 0.03
"""The smallest step, as a share of the depth, that counts as two surfaces."""
_OFF_SURFACE = 0.005
"""A pixel farther than this share of its depth from a surface is not on it."""


@inline
def _at(depth: Array, y: int, x: int) -> float:
    return depth[min(max(y, 0), depth.shape[0] - 1), min(max(x, 0), depth.shape[1] - 1)]


@kernel
def _floats(depth: Array, y: int, x: int, down: int, across: int) -> bool:
    """Whether a pixel lies between the surfaces one stride to either side, and continues neither as a plane."""
    z = depth[y, x]
    before, after = z / _at(depth, y - down, x - across), z / _at(depth, y + down, x + across)
    if not (min(before, after) < 1 - _OFF_SURFACE and max(before, after) > 1 + _OFF_SURFACE):
        return False
    earlier, later = z / _at(depth, y - 2 * down, x - 2 * across), z / _at(depth, y + 2 * down, x + 2 * across)
    on_plane = abs(2 * before - earlier - 1) < _OFF_SURFACE or abs(2 * after - later - 1) < _OFF_SURFACE
    return abs(before - after) > _STEP and not on_plane


@kernel
def _back_project(
    depth: Array, keep: Array, color: Array, sight: Array, offset: Array, reach: int, points: Array
) -> int:
    rows, columns = depth.shape
    packed, count = points.view(np.uint32), 0
    for y in range(rows):
        above, row, below = depth[max(y - 1, 0)], depth[y], depth[min(y + 1, rows - 1)]
        for x in range(columns):
            z = row[x]
            if not (keep[y, x] and 0 < z < np.inf):
                continue
            if abs(below[x] - above[x]) > _SLOPE * z and _floats(depth, y, x, reach, 0):
                continue
            if abs(row[min(x + 1, columns - 1)] - row[max(x - 1, 0)]) > _SLOPE * z and _floats(depth, y, x, 0, reach):
                continue
            points[count, 0], points[count, 1] = sight[0, y, x] * z - offset[0], sight[1, y, x] * z - offset[1]
            points[count, 2] = z - offset[2]
            packed[count, 3] = color[y, x, 0] << 16 | color[y, x, 1] << 8 | color[y, x, 2]
            count += not np.isnan(sight[0, y, x])
    return count


def back_project(depth: Array, keep: Array, color: Array | None, camera: Camera, reach: int = 2) -> Array:
    """The `POINT`s of the finite pixels in `keep`, but for those floating in an edge blurred over up to 2 `reach`."""
    color = np.full((*depth.shape, 3), 255, np.uint8) if color is None else color
    points = np.empty((depth.size, 4), np.float32)
    count = _back_project(depth, keep, color, rays(camera), np.array(camera.offset, np.float32), reach, points)
    return points[:count].view(POINT)[:, 0]
