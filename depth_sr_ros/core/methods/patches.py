"""What the two example-based methods share: their model files, and arithmetic on a row of overlapping patches."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from depth_sr_ros.core.errors import InputError
from depth_sr_ros.core.parallel import in_bands, inline, kernel
from depth_sr_ros.core.types import Array

MODELS = Path(__file__).parents[1] / "models"


@cache
def read_arrays(method: str, folder: str, name: str, keys: tuple[str, ...]) -> tuple[Array, ...]:
    """The arrays `keys` of a model file, as float32. An empty `folder` means the shipped model."""
    path = (Path(folder).expanduser() if folder else MODELS / method) / f"{name}.npz"
    try:
        with np.load(path, allow_pickle=False) as file:
            return tuple(file[key].astype(np.float32) for key in keys)
    except (OSError, EOFError, ValueError, KeyError, BadZipFile) as error:
        raise InputError(
            f"cannot read the {method} model {path} ({error}): give the folder that `depth-sr train {method}` wrote"
        ) from error


@inline
def add_eight(factors: Array, i: int, j: int, matrices: Array, k: int, sums: Array, row: int) -> None:
    """Add `factors[i, j : j + 8] @ matrices[k, j : j + 8]` to `sums[row]`."""
    a, b, c, d = factors[i, j], factors[i, j + 1], factors[i, j + 2], factors[i, j + 3]
    e, f, g, h = factors[i, j + 4], factors[i, j + 5], factors[i, j + 6], factors[i, j + 7]
    m = matrices
    for x in range(sums.shape[1]):
        first = a * m[k, j, x] + b * m[k, j + 1, x] + c * m[k, j + 2, x] + d * m[k, j + 3, x]
        second = e * m[k, j + 4, x] + f * m[k, j + 5, x] + g * m[k, j + 6, x] + h * m[k, j + 7, x]
        sums[row, x] += first + second


@kernel
def multiply(left: Array, right: Array, product: Array) -> None:
    """`left @ right`, whose inner length is a multiple of eight. BLAS would start threads of its own."""
    product[:] = 0
    stacked = right.reshape((1, *right.shape))
    for block in range(len(right) // 8):
        for i in range(len(left)):
            add_eight(left, i, 8 * block, stacked, 0, product, i)


@kernel
def greatest(scores: Array, choice: Array) -> None:
    """`scores.argmax(axis=0)`. The first row is overwritten."""
    choice[:] = 0
    for k in range(1, scores.shape[0]):
        for x in range(scores.shape[1]):
            choice[x] = np.int32(k) if scores[k, x] > scores[0, x] else choice[x]
            scores[0, x] = max(scores[k, x], scores[0, x])


@kernel
def centred_patches(
    image: Array, top: int, side: int, stride: int, patches: Array, means: Array, energies: Array
) -> None:
    """A row of patches, one in each column of `patches`, less their `means`, with their sums of squares."""
    means[:], energies[:] = 0, 0
    for i in range(side * side):
        row = image[top + i // side, i % side :]
        for x in range(means.size):
            patches[i, x] = row[np.uint32(x * stride)]
        for x in range(means.size):
            means[x] += patches[i, x] / np.float32(side * side)
    for i in range(side * side):
        for x in range(means.size):
            patches[i, x] -= means[x]
            energies[x] += patches[i, x] ** 2


@inline
def add_patch(canvas: Array, top: int, left: int, side: int, patch: Array) -> None:
    for y in range(side):
        for x in range(side):
            canvas[np.uint32(top + y), np.uint32(left + x)] += patch[np.uint32(y * side + x)]


def overlap(paint: Callable[..., Array], rows: int, stride: int, *arguments: Any) -> Array:
    """The sum of overlapping patches. `paint(start, stop, *arguments)` paints those of some `rows`."""
    first, *others = in_bands(lambda start, stop: (start * stride, paint(start, stop, *arguments)), rows)
    top, last = (others or [first])[-1]
    total = np.zeros((top + len(last), last.shape[1]), np.float32)
    for top, canvas in (first, *others):
        total[top : top + len(canvas)] += canvas
    return total
