"""The safety rules that hold for every method. Each edits a result in place."""

import cv2
import numpy as np

from depth_sr_ros.core import confidence as confidences
from depth_sr_ros.core.grids import parent_pixels, place_samples, resize_nearest
from depth_sr_ros.core.holes import cell_spacing, fill_nearest, occupied_cells, wider_than
from depth_sr_ros.core.inputs import Readings
from depth_sr_ros.core.parallel import kernel
from depth_sr_ros.core.types import Array, Enhanced, Estimate, Shape

ESTIMATED = 0.99
"""The highest confidence of a value that the sensor did not give. It stays below 255 in mono8."""
GUESSED = 0.45
"""The highest confidence of an inpainted pixel."""
_HOLE_REACH = 3
"""Input pixels around a hole within which an enlargement is held to its own side."""


@kernel
def _limit(depth: Array, confidence: Array, floor: float, ceiling: float) -> None:
    for i in range(depth.size):
        value, trust = depth[i], confidence[i]
        usable = abs(value) < np.inf
        trust = min(trust, np.float32(1)) if trust > np.float32(0.01) else np.float32(0.01)
        depth[i] = max(value, floor) if usable else np.float32(np.nan)
        confidence[i] = trust * ceiling if usable else np.float32(0)


def blank(shape: Shape) -> Enhanced:
    """The result when nothing was measured: all holes."""
    return Enhanced(np.full(shape, np.nan, np.float32), np.zeros(shape, np.float32))


def accept(estimate: Estimate, readings: Readings, ceiling: float = ESTIMATED) -> Enhanced:
    """A method's answer made positive or NaN, with confidence scaled into (0, `ceiling`] and 0 on holes."""
    depth = np.require(estimate.depth, np.float32, ["C", "A", "W"])
    if depth is readings.finite:
        depth = depth.copy()
    judged = confidences.from_edges(depth) if estimate.confidence is None else estimate.confidence
    confidence = np.require(judged, np.float32, ["C", "A", "W"])
    _limit(depth.ravel(), confidence.ravel(), np.float32(readings.nearest / 2), np.float32(ceiling))
    return Enhanced(depth, confidence)


@kernel
def _restore(depth: Array, confidence: Array, source: Array, holes: bool, finite: bool) -> None:
    for i in range(depth.size):
        value = source[i]
        hole = np.isnan(value)
        chosen = (hole & holes) | (abs(value) == np.inf) | (finite & (not hole))
        depth[i] = value if chosen else depth[i]
        confidence[i] = np.float32(not hole) if chosen else confidence[i]


def restore(result: Enhanced, source: Array, *, holes: bool = False, finite: bool = False) -> None:
    """Put back the infinities of `source`, which is on the result's grid, and its holes or finite values if asked."""
    _restore(result.depth.ravel(), result.confidence.ravel(), source.ravel(), holes, finite)


@kernel
def _open_rows(depth: Array, confidence: Array, masks: Array, rows: Array) -> None:
    for y in range(depth.shape[0]):
        mask, values, trusts = masks[rows[y]], depth[y], confidence[y]
        for x in range(len(mask)):
            values[x] = np.float32(np.nan) if mask[x] else values[x]
            trusts[x] = np.float32(0) if mask[x] else trusts[x]


def leave_open(result: Enhanced, mask: Array) -> None:
    _open_rows(result.depth, result.confidence, mask, np.arange(len(mask)))


@kernel
def _own_side_range(depth: Array, y: int, x: int) -> tuple[float, float]:
    """The range of a pixel and those neighbours that no hole parts from it."""
    rows, columns = depth.shape
    low = high = depth[y, x]
    for v in range(max(y - 1, 0), min(y + 2, rows)):
        for u in range(max(x - 1, 0), min(x + 2, columns)):
            if not (np.isnan(depth[v, u]) or (np.isnan(depth[y, u]) and np.isnan(depth[v, x]))):
                low, high = min(low, depth[v, u]), max(high, depth[v, u])
    return low, high


@kernel
def _clamp_beside_holes(depth: Array, source: Array, beside: Array, tops: Array, lefts: Array) -> None:
    for y in range(source.shape[0]):
        for x in range(source.shape[1]):
            if beside[y, x] and not np.isnan(source[y, x]):
                low, high = _own_side_range(source, y, x)
                for v in range(tops[y], tops[y + 1]):
                    for u in range(lefts[x], lefts[x + 1]):
                        depth[v, u] = min(max(depth[v, u], low), high)


def keep_holes(result: Enhanced, readings: Readings) -> None:
    """For an enlargement: pass on holes and infinities, and let nothing from their far side leak across."""
    source = readings.finite
    if readings.measured == source.size:
        return
    beside = cv2.dilate(np.isnan(source).view(np.uint8), np.ones((2 * _HOLE_REACH + 1,) * 2, np.uint8))
    tops, lefts = (
        np.searchsorted(parent_pixels(large, small), np.arange(small + 1))
        for large, small in zip(result.depth.shape, source.shape, strict=True)
    )
    _clamp_beside_holes(result.depth, source, beside, tops, lefts)
    restore(result, resize_nearest(readings.values, result.depth.shape), holes=True)


def keep_gaps(result: Enhanced, readings: Readings, max_gap: float) -> None:
    """For a completion: leave open what lies outside the samples, or in gaps over `max_gap` sample spacings wide.

    The work is done on cells about one mean spacing wide, so the filled region ends within a cell of the last sample.
    """
    height, width = readings.values.shape
    cell = min(np.sqrt(height * width / (readings.measured + readings.infinite)), max(height, width) / 32)
    cells = [min(length, int(np.ceil(length / max(cell, 2.0)))) for length in (height, width)]
    occupied = occupied_cells(readings.values, parent_pixels(height, cells[0]), parent_pixels(width, cells[1]))
    gap = min(int(max_gap * cell_spacing(occupied)), max(cells))
    # Beyond the border there are no samples, so the sky is wide however low it is.
    empty = wider_than(cv2.copyMakeBorder(occupied.view(np.uint8), *[gap] * 4, cv2.BORDER_CONSTANT) == 0, gap)[
        gap:-gap, gap:-gap
    ]
    if empty.any():
        rows, columns = (
            parent_pixels(given, count)[parent_pixels(length, given)]
            for given, count, length in zip((height, width), cells, result.depth.shape, strict=True)
        )
        _open_rows(result.depth, result.confidence, empty.take(columns, axis=1), rows)


def keep_wide_holes(result: Enhanced, readings: Readings, max_hole: float) -> None:
    leave_open(result, wider_than(np.isnan(readings.values), max_hole * readings.values.shape[1]))


def keep_out_of_range(result: Enhanced, readings: Readings) -> None:
    """Leave open the holes whose nearest reading is infinite: filling them would paint over a near obstacle."""
    if readings.infinite:
        leave_open(result, resize_nearest(np.isinf(fill_nearest(readings.values)), result.depth.shape))


def pass_infinite_samples(result: Enhanced, readings: Readings) -> None:
    if readings.infinite:
        restore(result, place_samples(readings.values, result.depth.shape))


def inherit(result: Enhanced, readings: Readings, prior: Array | None, *, fills: bool = False) -> None:
    """Never raise the previous task's confidence. A filled hole inherits that of the nearest reading."""
    if prior is None:
        return
    if fills and readings.measured:
        prior = fill_nearest(np.where(np.isnan(readings.values), np.float32(np.nan), prior))
    np.minimum(result.confidence, resize_nearest(prior, result.depth.shape), out=result.confidence)
