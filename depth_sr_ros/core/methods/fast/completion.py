"""Makes samples dense: drops the hidden ones, blends a plane from each, and bridges the gaps that are left."""

import cv2
import numpy as np

from depth_sr_ros.core import occlusion
from depth_sr_ros.core.grids import resize_nearest
from depth_sr_ros.core.methods.fast import planes, rays
from depth_sr_ros.core.methods.fast.guide import BLIND, pack
from depth_sr_ros.core.methods.fast.inpainting import fill_holes
from depth_sr_ros.core.methods.fast.smoothing import Pass, smooth
from depth_sr_ros.core.samples import NEARNESS, gather, thumbnail
from depth_sr_ros.core.settings import Settings
from depth_sr_ros.core.types import Array, Estimate, Scene, Shape

_GUIDED_PASS = Pass(1, 2.0, 15.0, 0.1)
_BLIND_PASS = Pass(1, 2.7, np.inf, 0.1)
"""The steps of both are in half spacings."""
_BRIDGE_CELL = 1.5
_MOST_SAMPLES = 3
"""With a sample in more than one pixel of this many, the image is better seen as one with holes."""


def _reduced(shape: tuple[int, ...], factor: float) -> Shape:
    return max(1, round(shape[0] / factor)), max(1, round(shape[1] / factor))


def _bridge_gaps(depth: Array, spacing: float) -> None:
    """Fill what no sample reached, on a grid of one pixel a `spacing`."""
    gaps = np.isnan(depth)
    if gaps.any():
        coarse = resize_nearest(depth, _reduced(depth.shape, spacing))
        cv2.copyTo(cv2.resize(rays.fill(coarse, BLIND).depth, depth.shape[::-1]), gaps.view(np.uint8), depth)


def complete(scene: Scene, settings: Settings) -> Estimate:
    sparse, guide = scene.depth, pack(scene.color)
    if sparse.shape == scene.shape and _MOST_SAMPLES * scene.measured > sparse.size:
        return fill_holes(occlusion.remove_hidden(sparse, scene.measured) if scene.parallax else sparse, guide)
    samples = gather(sparse, scene.measured)
    if scene.parallax:
        samples.table[NEARNESS, occlusion.find_hidden(samples)] = np.nan
    if guide.trust:
        one_each = _reduced(sparse.shape, np.sqrt(samples.across * samples.down))
        guide = guide.checked(thumbnail(samples, sparse.shape, one_each))
    depth, doubt, confidence = planes.render(samples, sparse.shape, guide, scene.shape)
    _bridge_gaps(depth, scene.scale * _BRIDGE_CELL * max(samples.across, samples.down))
    half_spacing = max(2, round(scene.scale * min(samples.across, samples.down) / 2))
    how = _GUIDED_PASS if guide.trust > 0.2 else _BLIND_PASS
    return Estimate(smooth(depth, guide, doubt, how._replace(step=half_spacing)), confidence)
