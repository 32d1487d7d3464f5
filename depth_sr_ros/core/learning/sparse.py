"""Features of the sparse network, which completes and inpaints.

It chooses between two interpolations and corrects the result. One follows colour. The other does not, and for a LiDAR
works in inverse depth, where planes are linear.
"""

import cv2
import numpy as np

from depth_sr_ros.core.grids import place_samples
from depth_sr_ros.core.holes import cell_spacing
from depth_sr_ros.core.learning import features
from depth_sr_ros.core.learning.chains import interpolate
from depth_sr_ros.core.learning.features import CELL, Features
from depth_sr_ros.core.parallel import in_bands, kernel
from depth_sr_ros.core.types import Array, Scene

PLANES = 7
_HIDDEN_RATIO = 1.15
_PLANAR_BEND, _PLANAR_CHANGE = 0.03, 0.02
"""As shares of the span and of the depth."""


@kernel
def _invert(samples: Array, inverse: Array) -> None:
    for i in range(samples.size):
        inverse[i] = np.float32(0) if np.isnan(samples[i]) else np.float32(1) / samples[i]


@kernel
def _keep_in_front(inverse: Array, front: Array) -> None:
    limit = np.empty(inverse.shape[1], np.float32)
    for y in range(inverse.shape[0]):
        if y % 4 == 0:
            for x in range(len(limit)):
                limit[x] = front[y // 4, x // 4] / np.float32(_HIDDEN_RATIO)
        for x in range(len(limit)):
            inverse[y, x] = inverse[y, x] if inverse[y, x] > limit[x] else np.float32(np.nan)


def visible_inverse(samples: Array, spacing: float) -> Array:
    """Inverse depth of the samples that the camera can see: not those well behind nearer ones on all sides.

    That is a morphological closing, which spares slopes and the far side of an edge. `samples` must be padded.
    """
    inverse = np.empty_like(samples)
    _invert(samples.ravel(), inverse.ravel())
    nearest = features.pool(inverse)[2]
    height, width = min(cell_spacing(nearest > 0), 24), min(spacing / CELL, 8)
    window = np.ones((2 * round(0.6 * height) + 1, 2 * round(0.8 * width) + 1), np.uint8)
    _keep_in_front(inverse, cv2.morphologyEx(nearest, cv2.MORPH_CLOSE, window))
    return inverse


@kernel
def _closeness(start: int, stop: int, precision: Array, samples: Array, plane: Array) -> None:
    for y in range(start, stop):
        for x in range(plane.shape[1]):
            plane[y, x] = precision[y, x] / (precision[y, x] + np.float32(0.3)) + np.float32(samples[y, x] > 0)


def _interpolations(samples: Array, color: Array | None, spacing: float, parallax: bool) -> list[tuple[Array, Array]]:
    """The plain and the colour-guided interpolation with their precisions, made side by side."""
    inverse = visible_inverse(samples, spacing) if parallax else None

    def plain() -> tuple[Array, Array]:
        if inverse is None:
            return interpolate(samples)
        mean, precision = interpolate(inverse)
        return np.reciprocal(mean, out=mean), precision

    def guided() -> tuple[Array, Array]:
        return interpolate(samples if inverse is None else np.reciprocal(inverse), color)

    jobs = guided, plain
    return [result for band in in_bands(lambda start, stop: [job() for job in jobs[start:stop]], 2) for result in band]


def _planar_cells(plain: Array, guided: Array, span: Array) -> Array:
    """Where the plain interpolation does not bend and colour changes little: a wall, whose print must not show."""
    bend = np.abs(plain - cv2.blur(plain, (3, 3))) > np.float32(_PLANAR_BEND) * span
    bend[[0, -1]] = bend[:, [0, -1]] = False  # a blur is lopsided at the border
    uneven = bend | (np.abs(guided - plain) > np.float32(_PLANAR_CHANGE) * plain)
    return cv2.dilate(uneven.view(np.uint8), features.square(5)) == 0


def extract(scene: Scene) -> Features:
    samples = features.pad(place_samples(scene.depth, scene.shape), np.nan)
    color = None if scene.color is None else features.pad(scene.color)
    spacing = float(np.sqrt(scene.shape[0] * scene.shape[1] / scene.measured))
    (guided, guided_precision), (plain, precision) = _interpolations(samples, color, spacing, scene.parallax)
    base, other = (plain, guided) if scene.parallax else (guided, plain)

    mean, low, high = features.pool(base)
    other_mean, other_low, other_high = features.pool(other)
    low, high = np.minimum(low, other_low), np.maximum(high, other_high)
    side = 3 if spacing < 6 else 5
    span = features.local_span(mean, low, high, side)
    planes = np.empty((PLANES, *base.shape), np.float32)
    pixel_span, level = features.enlarge(span), features.enlarge(mean)

    def fill_planes(start: int, stop: int) -> None:
        features.reliefs(start, stop, ((other, base), (base, level), (samples, base)), pixel_span, planes)
        _closeness(start, stop, precision, samples, planes[3])

    in_bands(fill_planes, len(base))
    reach = (
        np.log(np.clip(image[2::CELL, 2::CELL], 1e-5, 10)) * np.float32(0.3) for image in (precision, guided_precision)
    )
    cells = features.describe(planes, color, mean, span, (float(scene.parallax), min(np.log(spacing), 4) - 1.5, *reach))
    around = features.square(2 * side + 3)
    planar = None if scene.parallax else (plain, _planar_cells(other_mean, mean, span))
    return Features(planes, cells, base, pixel_span, cv2.erode(low, around), cv2.dilate(high, around), planar)
