"""Brings depth into another camera's view, or that camera's colour into the depth's."""

import cv2
import numpy as np

from depth_sr_ros.core.errors import InputError
from depth_sr_ros.core.inputs import size_text
from depth_sr_ros.core.parallel import in_bands, inline, kernel
from depth_sr_ros.core.types import Array
from depth_sr_ros.frames.camera import Camera
from depth_sr_ros.frames.projection import pixel_at, reproject

_STEEPEST = 11.4
"""tan(85 degrees): neighbours that a steeper surface would have to join lie on different surfaces."""
_NOISE = 0.03
"""Depths that differ by a smaller share are one surface."""
_SLIVER = 2.0
"""Pixels. A narrower gap between two surfaces comes from rounding, and a wider one is a real shadow."""
_WIDEST = 64.0
"""Pixels. No quad is stretched further, which bounds the work for points that graze the camera."""
_FAR = 1e6


def grid_for(source: Camera, target: Camera) -> Camera:
    """The view of `target` with the pixel size of `source`, so that registering neither enlarges nor discards."""
    scale = float(np.clip(np.sqrt(target.fx * target.fy / (source.fx * source.fy)), 1, 16))
    scale = round(scale) if abs(round(scale) / scale - 1) < 0.1 else scale
    return target.resized(tuple(max(1, round(length / scale)) for length in target.shape))


@inline
def _draw(canvas: Array, sources: Array, y: int, x: int, z: float, source: int, margin: float) -> None:
    if not canvas[y, x] < z * margin:
        canvas[y, x], sources[y, x] = z, source


@kernel
def _draw_corners(landed: Array, y: int, x: int, box: tuple[int, int, int, int], canvas: Array, sources: Array) -> None:
    """Give each pixel of `box` the closest corner of a quad that straddles an edge, so that no depth is mixed."""
    for v in range(box[0], box[1]):
        for u in range(box[2], box[3]):
            best, row, column = np.inf, y, x
            for r, c in ((y, x), (y, x + 1), (y + 1, x), (y + 1, x + 1)):
                distance = (landed[0, r, c] - u) ** 2 + (landed[1, r, c] - v) ** 2
                if distance < best:
                    best, row, column = distance, r, c
            _draw(canvas, sources, v, u, landed[2, row, column], row * landed.shape[2] + column, 1 + _NOISE)


@inline
def _corners(plane: Array, y: int, x: int) -> tuple[float, float, float, float]:
    return plane[y, x], plane[y, x + 1], plane[y + 1, x], plane[y + 1, x + 1]


@kernel
def _draw_quads(start: int, stop: int, landed: Array, jump: float, canvas: Array, sources: Array, whole: Array) -> None:
    """Draw each four neighbours of one surface as a plane in inverse depth, and mark them in `whole`."""
    height, width = np.float32(canvas.shape[0]), np.float32(canvas.shape[1])
    us, vs, zs, zero, one = landed[0], landed[1], landed[2], np.float32(0), np.float32(1)
    for y in range(start, stop):
        for x in range(landed.shape[2] - 1):
            (u0, u1, u2, u3), (v0, v1, v2, v3) = _corners(us, y, x), _corners(vs, y, x)
            if np.isnan(u0 + u1 + u2 + u3):
                continue
            z0, z1, z2, z3 = _corners(zs, y, x)
            left, right, top, bottom = (
                min(u0, u1, u2, u3),
                max(u0, u1, u2, u3),
                min(v0, v1, v2, v3),
                max(v0, v1, v2, v3),
            )
            near, far, extent = min(z0, z1, z2, z3), max(z0, z1, z2, z3), max(right - left, bottom - top)
            joined = far <= near * jump and extent <= _WIDEST
            whole[y, x] = joined
            if not (right >= 0 and left < width and bottom >= 0 and top < height):
                continue
            first_row, end_row = int(np.ceil(max(top, zero))), int(min(bottom + one, height))
            first, end = int(np.ceil(max(left, zero))), int(min(right + one, width))
            if not joined:
                if extent <= _SLIVER + 1:
                    _draw_corners(landed, y, x, (first_row, end_row, first, end), canvas, sources)
                continue
            w0, w1, w2, w3 = one / z0, one / z1, one / z2, one / z3
            area = (u3 - u0) * (v2 - v1) - (u2 - u1) * (v3 - v0)
            scale = one / area if area != 0 else zero
            across = ((w3 - w0) * (v2 - v1) - (w2 - w1) * (v3 - v0)) * scale
            down = ((w2 - w1) * (u3 - u0) - (w3 - w0) * (u2 - u1)) * scale
            for v in range(first_row, end_row):
                for u in range(first, end):
                    w = w0 + across * (np.float32(u) - u0) + down * (np.float32(v) - v0)
                    _draw(canvas, sources, v, u, min(max(one / w, near), far), y * landed.shape[2] + x, 1.0)


@kernel
def _draw_points(landed: Array, inside: Array, canvas: Array, sources: Array) -> None:
    """Draw the pixels that no quads surround: outlines, thin things and lone samples."""
    for y in range(landed.shape[1]):
        for x in range(landed.shape[2]):
            if not inside[y, x]:
                v, u = pixel_at(landed[0, y, x], landed[1, y, x], canvas.shape)
                if v >= 0:
                    _draw(canvas, sources, v, u, landed[2, y, x], y * landed.shape[2] + x, 1 + _NOISE)


def _with_stand_ins(depth: Array) -> Array:
    """Finite places for the infinities: far away, and well in front of every measurement."""
    nearest = depth.min(where=depth > 0, initial=2.0)
    return np.nan_to_num(depth, nan=np.nan, posinf=_FAR, neginf=nearest / 2)


def register(
    depth: Array, confidence: Array | None, source: Camera, transform: Array, target: Camera, *, sparse: bool = False
) -> tuple[Array, Array | None]:
    """`depth` and its confidence as `target` sees them. The nearest surface wins, and what it hid stays a hole."""
    infinite = np.isinf(depth).any()
    landed = reproject(_with_stand_ins(depth) if infinite else depth, source, transform, target)
    canvas, sources = np.full(target.shape, np.nan, np.float32), np.zeros(target.shape, np.int32)
    whole = np.zeros(depth.shape, np.uint8)
    if not sparse:
        jump = np.float32(1 + max(_NOISE, _STEEPEST / min(source.fx, source.fy)))
        _draw_quads(0, depth.shape[0] - 1, landed, jump, canvas, sources, whole)
    _draw_points(landed, cv2.erode(whole, np.ones((2, 2), np.uint8), borderValue=0), canvas, sources)
    if infinite:
        original = depth.take(sources)
        np.copyto(canvas, original, where=np.isinf(original) & ~np.isnan(canvas))
    return canvas, None if confidence is None else confidence.take(sources)


@kernel
def _fill_from_behind(start: int, stop: int, depth: Array, filled: Array) -> None:
    """Give each run of holes in a row the farther of its two ends: a hole is mostly a shadow on the background."""
    for y in range(start, stop):
        row, out, begin, before = depth[y], filled[y], 0, np.float32(0)
        for x in range(row.size):
            if 0 < row[x] < np.inf:
                for hole in range(begin, x):
                    out[hole] = max(before, row[x])
                out[x], before, begin = row[x], row[x], x + 1
        out[begin:] = before if before > 0 else _FAR


def warp_color(color: Array, depth: Array, source: Camera, transform: Array, target: Camera) -> Array:
    """The colour that the camera `target` saw at each pixel of `depth`, holes included, and black outside its view."""
    if max(*color.shape, *depth.shape) >= 2**15 - 1:
        raise InputError(
            f"depth is {size_text(depth.shape)} and color is {size_text(color.shape)}: "
            "to be registered, each side must be under 32767 pixels"
        )
    filled = np.empty_like(depth)
    in_bands(_fill_from_behind, depth.shape[0], depth, filled)
    columns, rows, _ = reproject(filled, source, transform, target)
    cv2.patchNaNs(columns, -2)
    cv2.patchNaNs(rows, -2)
    return cv2.remap(color, columns, rows, cv2.INTER_LINEAR)
