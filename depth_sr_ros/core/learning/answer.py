"""Turns a network's answer, given per cell, into depth and confidence in one pass over the pixels.

The correction to the base, in quarter spans, is a residual per pixel, plus a gate per pixel on the first input plane,
plus a gain per cell on each other plane. The gains let a colour edge cut the depth at full resolution.
"""

import numpy as np

from depth_sr_ros.core.confidence import from_error
from depth_sr_ros.core.learning.features import Features
from depth_sr_ros.core.parallel import in_bands, kernel
from depth_sr_ros.core.types import Array, Estimate, Shape

# Where each part of the answer starts. ERROR is the logarithm of the expected error in spans, per 2x2 pixels.
RESIDUAL, GATE, ERROR, GAINS = 0, 16, 32, 36


def channels(planes: int) -> int:
    return GAINS + planes - 1


@kernel
def _interleave(a: Array, b: Array, c: Array, d: Array, row: Array) -> None:
    for x in range(len(a)):
        row[4 * x], row[4 * x + 1], row[4 * x + 2], row[4 * x + 3] = a[x], b[x], c[x], d[x]


@kernel
def _decode(
    start: int,
    stop: int,
    answer: Array,
    planes: Array,
    base: Array,
    span: Array,
    limits: tuple[Array, Array, float],
    out: tuple[Array, Array],
) -> None:
    (floor, ceiling, pull), (depth, confidence) = limits, out
    rows = np.empty((5 + len(planes), base.shape[1]), np.float32)
    change, gate, error, lowest, highest, gains = rows[0], rows[1], rows[2], rows[3], rows[4], rows[5:]
    for y in range(start, stop):
        _interleave(floor[y], floor[y], floor[y], floor[y], lowest)
        _interleave(ceiling[y], ceiling[y], ceiling[y], ceiling[y], highest)
        for plane in range(1, len(planes)):
            gain = answer[GAINS + plane - 1, y]
            _interleave(gain, gain, gain, gain, gains[plane])
        for v in range(4 * y, min(4 * y + 4, len(depth))):
            r, g, e = RESIDUAL + 4 * (v % 4), GATE + 4 * (v % 4), ERROR + 2 * (v % 4 // 2)
            _interleave(answer[r, y], answer[r + 1, y], answer[r + 2, y], answer[r + 3, y], change)
            _interleave(answer[g, y], answer[g + 1, y], answer[g + 2, y], answer[g + 3, y], gate)
            _interleave(answer[e, y], answer[e, y], answer[e + 1, y], answer[e + 1, y], error)
            for plane in range(len(planes)):
                weight, line = gains[plane] if plane else gate, planes[plane, v]
                for x in range(len(change)):
                    change[x] += weight[x] * line[x]
            for x in range(depth.shape[1]):
                value = min(max(base[v, x] + np.float32(0.25) * span[v, x] * change[x], lowest[x]), highest[x])
                value += (np.float32(1) - pull) * (base[v, x] - value)
                depth[v, x], confidence[v, x] = value, from_error(error[x] * span[v, x], value)


def decode(answer: Array, found: Features, shape: Shape) -> Estimate:
    """The estimate of size `shape` that `answer`, channels by cells, stands for. `answer` is used up."""
    np.exp(np.minimum(answer[ERROR:GAINS], 5), out=answer[ERROR:GAINS])
    out = np.empty(shape, np.float32), np.empty(shape, np.float32)
    limits = found.floor, found.ceiling, np.float32(found.pull)
    in_bands(_decode, answer.shape[1], answer, found.planes, found.base, found.span, limits, out)
    return Estimate(*out)
