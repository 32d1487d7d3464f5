"""Label images: connecting pixels into regions, finding their borders, and merging the small ones."""

from dataclasses import dataclass

import numpy as np

from depth_sr_ros.core.parallel import inline, kernel
from depth_sr_ros.core.types import Array


@dataclass(frozen=True)
class Regions:
    labels: Array
    """int32 image, from 0 to `count` - 1."""
    count: int
    totals: Array
    """For each region, its number of pixels and the sums of their three colour values."""

    def paint(self, values: Array) -> Array:
        """The image in which each pixel has its region's entry of `values`."""
        image = np.empty(self.labels.shape, values.dtype)
        _look_up(values, self.labels.ravel(), image.ravel())
        return image


@kernel
def _look_up(values: Array, labels: Array, image: Array) -> None:
    for i in range(labels.size):
        image[i] = values[np.uint32(labels[i])]


@inline
def _root(parent: Array, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _join(parent: Array, first: int, second: int) -> None:
    first, second = _root(parent, first), _root(parent, second)
    parent[max(first, second)] = min(first, second)


@kernel
def _number(parent: Array, totals: Array) -> int:
    """Replace each node by its tree's number, and gather the trees' totals at the front. Parents precede children."""
    count = 0
    for node in range(parent.size):
        is_root = parent[node] == node
        parent[node] = count if is_root else parent[parent[node]]
        for channel in range(4):
            totals[parent[node], channel] = totals[node, channel] + (0 if is_root else totals[parent[node], channel])
        count += is_root
    return count


@kernel
def _link_runs(left: Array, above: Array, color: Array, runs: Array, parent: Array, totals: Array) -> None:
    run = -1
    for y in range(runs.shape[0]):
        pixels = first = second = third = np.float32(0)
        for x in range(runs.shape[1]):
            run += not left[y, x]
            carried = np.float32(left[y, x])
            pixels, first = pixels * carried + np.float32(1), first * carried + color[0, y, x]
            second, third = second * carried + color[1, y, x], third * carried + color[2, y, x]
            runs[y, x], totals[run, 0], totals[run, 1], totals[run, 2], totals[run, 3] = (
                run,
                pixels,
                first,
                second,
                third,
            )
        for x in range(runs.shape[1] if y else 0):
            before = max(x - 1, 0)
            if above[y, x] > left[y, x] & left[y - 1, x] & above[y, before]:
                _join(parent, runs[y, x], runs[y - 1, x])


def _renumbered(regions: Regions, parent: Array) -> Regions:
    totals = regions.totals.copy()
    count = _number(parent, totals)
    return Regions(regions.paint(parent), count, totals[:count])


def connect(across: Array, down: Array, color: Array) -> Regions:
    """The regions that result when `across` joins pixels to the next in their row, and `down` in their column."""
    left, above = np.zeros((2, *color.shape[1:]), np.bool_)
    left[:, 1:], above[1:] = across, down
    count = left.size - int(np.count_nonzero(left))
    runs = Regions(np.empty(left.shape, np.int32), count, np.empty((count, 4), np.float32))
    parent = np.arange(count, dtype=np.int32)
    _link_runs(left, above, color, runs.labels, parent, runs.totals)
    return _renumbered(runs, parent)


def borders(regions: Regions, wanted: Array) -> tuple[Array, Array]:
    """Each pixel of a `wanted` region with each of its four neighbours that lies in another, as flat indices."""
    labels, inside = regions.labels.ravel(), regions.paint(wanted).ravel()
    width = regions.labels.shape[1]
    across, down = labels[1:] != labels[:-1], labels[width:] != labels[:-width]
    across[width - 1 :: width] = False
    pixels, neighbours = [], []
    for differs, step in ((across, 1), (down, width)):
        before, after = np.flatnonzero(differs & inside[:-step]), np.flatnonzero(differs & inside[step:])
        pixels += [before, after + step]
        neighbours += [before + step, after]
    return np.concatenate(pixels), np.concatenate(neighbours)


@kernel
def _join_most_alike(own: Array, other: Array, means: Array, parent: Array) -> None:
    nearest = np.full(parent.size, np.inf, np.float32)
    choice = parent.copy()
    for i in range(own.size):
        a, b = own[i], other[i]
        distance = (
            (means[a, 0] - means[b, 0]) ** 2 + (means[a, 1] - means[b, 1]) ** 2 + (means[a, 2] - means[b, 2]) ** 2
        )
        choice[a] = b if distance < nearest[a] else choice[a]
        nearest[a] = min(distance, nearest[a])
    for region in range(parent.size):
        _join(parent, np.int32(region), choice[region])


def absorb(regions: Regions, sizes: Array, smallest: float) -> Regions:
    """Merge each region whose entry of `sizes` is under `smallest` into the neighbour most like it, until none is."""
    own, other = (regions.labels.take(pixels) for pixels in borders(regions, sizes < smallest))
    merged, totals = np.arange(regions.count, dtype=np.int32), regions.totals.copy()
    while own.size:
        parent = np.arange(len(totals), dtype=np.int32)
        _join_most_alike(own, other, totals[:, 1:] / totals[:, :1], parent)
        totals = totals[: _number(parent, totals)]
        merged, own, other, sizes = (
            parent.take(merged),
            parent.take(own),
            parent.take(other),
            np.bincount(parent, sizes),
        )
        pending = np.flatnonzero((own != other) & (sizes < smallest).take(own))
        own, other = own.take(pending), other.take(pending)
    return Regions(regions.paint(merged), len(totals), totals)
