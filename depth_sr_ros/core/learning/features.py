"""What a network sees.

A network works on cells of 4x4 pixels and corrects a classical estimate, the base. Depth enters only as differences
divided by the local depth range, the span, and the correction is multiplied by it. So results scale with the input,
and a surface with no relief stays flat whatever is printed on it.

Trained models depend on every number here and in `dense` and `sparse`: a change needs a new `runtime.FORMAT`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from depth_sr_ros.core.parallel import in_bands, inline, kernel
from depth_sr_ros.core.types import Array, Shape

CELL = 4
BLOCK = 16
"""Images are padded to a multiple of this, the stride of a network's coarsest level."""
CELL_CHANNELS = 16


@dataclass(frozen=True)
class Features:
    """One image's network input, with what is needed to turn the answer into depth. Sizes are padded."""

    planes: Array
    """Channels by pixels: the depth planes, of which the first is gated per pixel, then three of colour."""
    cells: Array
    """`CELL_CHANNELS` by cells."""
    base: Array
    span: Array
    floor: Array
    """Per cell: the nearest measurement around it. No output lies in front of this."""
    ceiling: Array
    """Per cell: nor behind this. Training does without it."""
    pull: float = 1.0
    """The share of the correction that is applied. Training does without this too."""


def padded_shape(shape: tuple[int, ...]) -> Shape:
    return -(-shape[0] // BLOCK) * BLOCK, -(-shape[1] // BLOCK) * BLOCK


def pad(image: Array, value: float | None = None) -> Array:
    """`image` at its padded size, extended with `value` or else with its border."""
    rows, columns = padded_shape(image.shape)
    if image.shape[:2] == (rows, columns):
        return image
    kind = cv2.BORDER_REPLICATE if value is None else cv2.BORDER_CONSTANT
    return cv2.copyMakeBorder(image, 0, rows - image.shape[0], 0, columns - image.shape[1], kind, value=value or 0)


def square(side: int) -> Array:
    return np.ones((side, side), np.uint8)


@kernel
def _pool(image: Array, mean: Array, low: Array, high: Array) -> None:
    width = image.shape[1]
    total, least, most = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(len(mean)):
        a, b, c, d = image[4 * y], image[4 * y + 1], image[4 * y + 2], image[4 * y + 3]
        for x in range(width):
            total[x] = (a[x] + b[x]) + (c[x] + d[x])
            least[x] = min(min(a[x], b[x]), min(c[x], d[x]))
            most[x] = max(max(a[x], b[x]), max(c[x], d[x]))
        for x in range(width // 4):
            mean[y, x] = (total[4 * x] + total[4 * x + 1] + total[4 * x + 2] + total[4 * x + 3]) * np.float32(1 / 16)
            low[y, x] = min(min(least[4 * x], least[4 * x + 1]), min(least[4 * x + 2], least[4 * x + 3]))
            high[y, x] = max(max(most[4 * x], most[4 * x + 1]), max(most[4 * x + 2], most[4 * x + 3]))


def pool(image: Array) -> tuple[Array, Array, Array]:
    """Each cell's mean, minimum and maximum."""
    mean, low, high = np.empty((3, image.shape[0] // CELL, image.shape[1] // CELL), np.float32)
    _pool(image, mean, low, high)
    return mean, low, high


def local_span(mean: Array, low: Array, high: Array, side: int) -> Array:
    """The depth range within `side` cells, smoothed so that neighbouring cells share nearly one scale."""
    spread = cv2.dilate(high, square(side)) - cv2.erode(low, square(side))
    return cv2.blur(spread, (side, side)) + np.float32(1e-6) * cv2.dilate(np.abs(mean), square(3))


def enlarge(cells: Array) -> Array:
    return cv2.resize(cells, None, fx=CELL, fy=CELL, interpolation=cv2.INTER_LINEAR)


@inline
def squash(value: float, knee: float) -> float:
    """About linear up to `knee`, and never past 2."""
    return np.float32(2) * value / (np.float32(knee) + abs(value))  # type: ignore[return-value]


@kernel
def _color_planes(start: int, stop: int, color: Array, planes: Array, means: Array) -> None:
    """Brightness and two colour differences: each cell's mean, and each pixel's departure from it."""
    width = color.shape[1]
    total, level = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(start, stop):
        for v in range(4 * y, 4 * y + 4):
            row, bright, warm, green = color[v].ravel(), planes[0, v], planes[1, v], planes[2, v]
            for x in range(width):
                r, g, b = np.float32(row[3 * x]), np.float32(row[3 * x + 1]), np.float32(row[3 * x + 2])
                bright[x] = (r + g + b) * np.float32(1 / 3)
                warm[x] = (r - b) * np.float32(0.7)
                green[x] = (g + g - r - b) * np.float32(0.4)
        for channel in range(3):
            plane, mean = planes[channel], means[channel, y]
            for x in range(width):
                total[x] = plane[4 * y, x] + plane[4 * y + 1, x] + plane[4 * y + 2, x] + plane[4 * y + 3, x]
            for x in range(width // 4):
                mean[x] = (total[4 * x] + total[4 * x + 1] + total[4 * x + 2] + total[4 * x + 3]) * np.float32(1 / 16)
                level[4 * x] = level[4 * x + 1] = level[4 * x + 2] = level[4 * x + 3] = mean[x]
            for v in range(4 * y, 4 * y + 4):
                line = plane[v]
                for x in range(width):
                    line[x] = squash(line[x] - level[x], 16.0)


@kernel
def _steps(image: Array, unit: Array, knee: float, right: Array, down: Array) -> None:
    """The step to the next cell along each axis, in `unit`s."""
    rows, columns = image.shape
    for y in range(rows):
        row, below = image[y], image[min(y + 1, rows - 1)]
        for x in range(columns - 1):
            right[y, x] = squash((row[x + 1] - row[x]) / unit[y, x], knee)
        right[y, columns - 1] = 0
        for x in range(columns):
            down[y, x] = squash((below[x] - row[x]) / unit[y, x], knee)


@kernel
def _relief(start: int, stop: int, depth: Array, reference: Array, span: Array, plane: Array) -> None:
    """`depth` less `reference` as a network input; 0 where `depth` is NaN."""
    for y in range(start, stop):
        for x in range(plane.shape[1]):
            value = np.float32(4) * (depth[y, x] - reference[y, x]) / span[y, x]
            plane[y, x] = np.float32(0) if np.isnan(value) else min(max(value, np.float32(-8)), np.float32(8))


def reliefs(start: int, stop: int, pairs: Sequence[tuple[Array, Array]], span: Array, planes: Array) -> None:
    """Fill a band of the first `planes`, one from each pair of depth and reference."""
    for plane, (depth, reference) in zip(planes, pairs, strict=False):
        _relief(start, stop, depth, reference, span, plane)


def describe(planes: Array, color: Array | None, mean: Array, span: Array, extras: Sequence[Array | float]) -> Array:
    """Fill the last three `planes` from `color`, and return the cell channels, ending with four `extras`."""
    cells = np.empty((CELL_CHANNELS, *mean.shape), np.float32)
    _steps(mean, span, 0.5, cells[0], cells[1])
    _steps(span, span, 0.5, cells[2], cells[3])
    cells[4] = np.log(np.clip(span / np.abs(mean), 1e-4, 3.0)) * np.float32(0.4) + np.float32(1.2)
    if color is None:
        planes[-3:], cells[5:12] = 0, 0
    else:
        means = np.empty((3, *mean.shape), np.float32)
        in_bands(_color_planes, len(mean), pad(color), planes[-3:], means)
        one = np.ones_like(mean)
        for channel in range(3):
            _steps(means[channel], one, 16.0, cells[5 + 2 * channel], cells[6 + 2 * channel])
        cells[11] = means[0] * np.float32(1 / 128)
    for channel, extra in zip(cells[12:], extras, strict=True):
        channel[...] = extra
    return cells
