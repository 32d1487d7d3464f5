"""Gives each sample a small plane in inverse depth, and blends the planes into an image."""

from typing import NamedTuple

import numpy as np

from depth_sr_ros.core.confidence import from_error
from depth_sr_ros.core.lanes import LANES, largest, load, maximum, minimum, ramp, spread, sqrt, store, total, where
from depth_sr_ros.core.methods.fast.guide import Guide, contrast
from depth_sr_ros.core.parallel import in_bands, in_turns, inline, kernel
from depth_sr_ros.core.samples import COLUMN, NEARNESS, ROW, Samples, between_rows, neighbours, offsets
from depth_sr_ros.core.types import Array, Shape

_SAME_SURFACE = 0.043
"""The relative step at which a neighbour counts a quarter in a plane's fit."""
_SAME_SLOPE = 4.9
"""What that step grows by, as a share of the rise that continues through the sample, as it does on the ground."""
_STIFFNESS = 0.0026
_FAR_WEIGHT = 0.004
_FARTHEST_STRIP = 4
_BLIND_RADIUS = 2.0
_GUIDED_RADIUS = 3.0
_CORE = 0.001
"""The squared distance, in spacings, inside which a sample's weight stops growing."""
_COLOR = 0.41
_ERROR_PER_SPACING = 0.003
"""The expected error, as a share of the depth, one spacing from a sample."""
_STRIP = 32


class _Footprint(NamedTuple):
    """Where samples land in the output."""

    scale_x: float
    scale_y: float
    radius: float
    """In spacings."""


@inline
def _support(samples: Samples, i: int, side: int) -> tuple[int, int]:
    """Sample `i`'s `neighbours` on one side, looking further where rings stand wider apart than usual."""
    first, last = neighbours(samples, i, side)
    for strip in range(2, _FARTHEST_STRIP + 1):
        if first < last:
            break
        first, last = neighbours(samples, i, side * strip)
    return first, last


@kernel
def _fit(start: int, stop: int, samples: Samples, planes: Array) -> None:
    """Each sample's slopes per spacing, and the range of its neighbours, which its plane must not leave."""
    for i in range(start, stop):
        own = samples.table[NEARNESS, i]
        lower = higher = xx = xy = yy = xz = yz = spread(0)
        for side in range(-1, 2):
            first, last = _support(samples, i, side)
            for j in range(first, last, LANES):
                dz = where(ramp() < last - j, load(samples.table, NEARNESS, j) - own, 0)
                lower, higher = maximum(-dz, lower), maximum(dz, higher)
        fall, rise = largest(lower), largest(higher)
        per_step = 1 / (_SAME_SURFACE * own + _SAME_SLOPE * min(fall, rise))
        for side in range(-1, 2):
            first, last = _support(samples, i, side)
            for j in range(first, last, LANES):
                dx, dy, closeness = offsets(samples, i, j, last)
                dz = load(samples.table, NEARNESS, j) - own
                unlike = 1 + dz * dz * (per_step * per_step)
                weight = maximum((closeness + where(ramp() < last - j, _FAR_WEIGHT, 0)) / (unlike * unlike), 0)
                dz, along_x, along_y = where(weight > 0, dz, 0), weight * dx, weight * dy
                xx, xy, yy = xx + along_x * dx, xy + along_x * dy, yy + along_y * dy
                xz, yz = xz + along_x * dz, yz + along_y * dz
        a, b, c, p, q = total(xx) + _STIFFNESS, total(xy), total(yy) + _STIFFNESS, total(xz), total(yz)
        planes[i, 0], planes[i, 1] = (c * p - b * q) / (a * c - b * b), (a * q - b * p) / (a * c - b * b)
        planes[i, 2], planes[i, 3] = own - fall, own + rise


@inline
def _stamp(samples: Samples, planes: Array, i: int, guide: Guide, where_to: _Footprint, top: int, sums: Array) -> None:
    """Add sample `i` to `sums`, whose rows from `top` on hold weights, weighted depths and their squares in turn."""
    own, slope_x, slope_y = samples.table[NEARNESS, i], planes[i, 0], planes[i, 1]
    low, high, pixels = planes[i, 2], planes[i, 3], guide.pixels
    across, down, radius = samples.across * where_to.scale_x, samples.down * where_to.scale_y, where_to.radius
    centre_x = (samples.table[COLUMN, i] + 0.5) * where_to.scale_x - 0.5
    centre_y = (samples.table[ROW, i] + 0.5) * where_to.scale_y - 0.5
    color = spread(pixels[int(centre_y + 0.5), int(centre_x + 0.5)] if guide.trust else pixels[0, 0])
    per_color, per_row = np.float32(guide.trust / _COLOR**2), np.float32(1 / down)
    first, last = max(int(centre_y - radius * down + 1), top), min(int(centre_y + radius * down + 1), top + _STRIP)
    for x in range(max(int(centre_x - radius * across + 1), 0), int(centre_x + radius * across + 1), LANES):
        dx, dy = (ramp() + (x - centre_x)) * (1 / across), spread((first - centre_y) / down)
        for y in range(first, last):
            distance = dx * dx + dy * dy
            fade, unlike = maximum(1 - distance * (1 / radius**2), 0), distance + _CORE
            if per_color:
                unlike *= 1 + per_color * contrast(load(pixels, y, x), color)
            weight = fade * fade / unlike
            value = 1 / minimum(maximum(own + slope_x * dx + slope_y * dy, low), high)
            row, dy = 3 * (y - top), dy + per_row
            store(sums, row, x, load(sums, row, x) + weight)
            store(sums, row + 1, x, load(sums, row + 1, x) + weight * value)
            store(sums, row + 2, x, load(sums, row + 2, x) + weight * value * value)


@kernel
def _blend(
    first: int, stride: int, samples: Samples, planes: Array, guide: Guide, where_to: _Footprint, out: tuple[Array, ...]
) -> None:
    depth, doubt, confidence = out
    rows, columns = depth.shape
    sums = np.empty((3 * _STRIP, columns + LANES), np.float32)
    margin = where_to.radius * samples.down + 1
    for top in range(first * _STRIP, rows, stride * _STRIP):
        sums[:] = 0
        start, stop = between_rows(samples, top / where_to.scale_y - margin, (top + _STRIP) / where_to.scale_y + margin)
        for i in range(start, stop):
            if samples.table[NEARNESS, i] > 0:
                _stamp(samples, planes, i, guide, where_to, top, sums)
        for y in range(top, min(top + _STRIP, rows)):
            for x in range(0, columns, LANES):
                row = 3 * (y - top)
                share = 1 / load(sums, row, x)
                mean = load(sums, row + 1, x) * share
                deviation = sqrt(maximum(load(sums, row + 2, x) * share - mean * mean, 0))
                store(depth, y, x, mean)
                store(doubt, y, x, deviation)
                store(confidence, y, x, from_error(deviation + _ERROR_PER_SPACING * mean * sqrt(sqrt(share)), mean))


def render(samples: Samples, source: tuple[int, ...], guide: Guide, shape: Shape) -> tuple[Array, ...]:
    """At `shape`: the depth (NaN out of every sample's reach), the deviation among its planes, and its confidence.

    `source` is the shape of the image that `samples` came from. Samples whose nearness is NaN are left out.
    """
    planes = np.empty((samples.table.shape[1], 4), np.float32)
    in_bands(_fit, len(planes), samples, planes)
    radius = _BLIND_RADIUS + guide.trust * (_GUIDED_RADIUS - _BLIND_RADIUS)
    out = tuple(np.empty(shape, np.float32) for _ in range(3))
    in_turns(_blend, samples, planes, guide, _Footprint(shape[1] / source[1], shape[0] / source[0], radius), out)
    return out
