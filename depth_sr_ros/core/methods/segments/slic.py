"""SLIC superpixels (Achanta et al. 2012; thesis 4.2, equation 4.2).

Each pixel chooses among the centres seeded in its own grid cell and the eight around it, where the paper lets each
centre search a window. The candidates are nearly the same, and whole rows can be compared at once.
"""

import cv2
import numpy as np

from depth_sr_ros.core.methods.segments.regions import Regions, absorb, connect
from depth_sr_ros.core.parallel import in_bands, kernel
from depth_sr_ros.core.types import Array

_ROUNDS = 3
_NOWHERE = 1e9


@kernel
def _compare(
    lab: Array, y: int, centres: Array, shift: int, code: int, weight: float, best: Array, choice: Array
) -> None:
    """Let row `y` try one candidate per pixel: the one `shift` columns along in `centres`."""
    light, green, blue = lab[0, y], lab[1, y], lab[2, y]
    lights, greens, blues = centres[0, shift:], centres[1, shift:], centres[2, shift:]
    ys, xs = centres[3, shift:], centres[4, shift:]
    for x in range(best.size):
        color = (
            (np.float32(0.392) * (light[x] - lights[x])) ** 2 + (green[x] - greens[x]) ** 2 + (blue[x] - blues[x]) ** 2
        )
        distance = color + weight * ((np.float32(y) - ys[x]) ** 2 + (np.float32(np.int32(x)) - xs[x]) ** 2)
        choice[x] = np.int32(code) if distance < best[x] else choice[x]
        best[x] = min(distance, best[x])


@kernel
def _assign(
    start: int, stop: int, lab: Array, centres: Array, size: int, weight: float, step: int, labels: Array
) -> None:
    """Label every `step`th row. `centres` holds, for each row of cells, each column's centre, with a rim of cells."""
    width, cells = labels.shape[1], centres.shape[2] // size
    best = np.empty(width, np.float32)
    for y in range(start * step, stop * step, step):
        row = labels[y]
        best[:] = np.inf
        for down in range(y // size, y // size + 3):
            for right in range(3):
                _compare(lab, y, centres[down], right * size, down * cells + right, weight, best, row)
        for cell in range(cells - 2):
            for x in range(cell * size, min(cell * size + size, width)):
                row[x] += cell


@kernel
def _add_up(lab: Array, labels: Array, step: int, sums: Array) -> None:
    for y in range(0, labels.shape[0], step):
        for x in range(y // step % step, labels.shape[1], step):
            total = sums[labels[y, x]]
            total[0] += lab[0, y, x]
            total[1] += lab[1, y, x]
            total[2] += lab[2, y, x]
            total[3] += y
            total[4] += x
            total[5] += 1


def _seeds(lab: Array, size: int) -> Array:
    """Colour and position at the middle of each cell, inside a rim of centres that no pixel will choose."""
    ys, xs = (np.minimum(np.arange(0, length, size) + size // 2, length - 1) for length in lab.shape[1:])
    centres = np.full((ys.size + 2, xs.size + 2, 5), _NOWHERE, np.float32)
    centres[1:-1, 1:-1] = np.dstack([*lab[:, ys[:, None], xs], *np.meshgrid(ys, xs, indexing="ij")])
    return centres


def slic(color: Array, size: int, compactness: float) -> Regions:
    """Connected superpixels about `size` pixels wide."""
    lab = np.stack(cv2.split(cv2.cvtColor(color, cv2.COLOR_RGB2Lab)))
    centres, labels = _seeds(lab, size), np.empty(color.shape[:2], np.int32)
    weight = np.float32((compactness / size) ** 2)

    def assign(step: int) -> None:
        by_column = np.repeat(centres.transpose(0, 2, 1), size, axis=2)
        in_bands(_assign, -(-len(labels) // step), lab, by_column, size, weight, step, labels)

    step = 2 if size > 4 else 1  # A quarter of the pixels is enough to place a centre.
    for _ in range(_ROUNDS):
        assign(step)
        sums = np.zeros((*centres.shape[:2], 6), np.float32)
        _add_up(lab, labels, step, sums.reshape(-1, 6))
        np.divide(sums[..., :5], sums[..., 5:], out=centres, where=sums[..., 5:] > 0)
    assign(1)
    pieces = connect(labels[:, 1:] == labels[:, :-1], labels[1:] == labels[:-1], lab)
    return absorb(pieces, pieces.totals[:, 0], size * size / 4)
