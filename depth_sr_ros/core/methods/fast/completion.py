"""Makes samples dense: drops the hidden ones, blends a plane from each, and bridges the gaps that are left."""

import cv2
import numpy as np

from depth_sr_ros.core import occlusion
from depth_sr_ros.core.grids import place_samples, resize_nearest
from depth_sr_ros.core.methods.fast import planes, rays
from depth_sr_ros.core.methods.fast.guide import BLIND, pack
from depth_sr_ros.core.methods.fast.inpainting import fill_holes
from depth_sr_ros.core.methods.fast.smoothing import Pass, smooth
from depth_sr_ros.core.samples import NEARNESS, gather
from depth_sr_ros.core.settings import Settings
from depth_sr_ros.core.types import Array, Estimate, Scene, Shape

_WIDE_PASS = Pass(1, 1.3, 7.0, 0.0046)
"""Its step is in half spacings."""
_FINE_PASS = Pass(1, 4.0, 47.0, 0.2)
_BRIDGED_CONFIDENCE = 0.2
_MOST_SAMPLES = 3
"""With a sample in more than one pixel of this many, the image is better seen as one with holes."""


def _reduced(shape: tuple[int, ...], factor: float) -> Shape:
    return max(1, round(shape[0] / factor)), max(1, round(shape[1] / factor))


def _bridge_gaps(depth: Array, confidence: Array, spacing: float) -> None:
    gaps = np.isnan(depth)
    if gaps.any():
        coarse = resize_nearest(depth, _reduced(depth.shape, spacing))
        np.copyto(depth, cv2.resize(rays.fill(coarse, BLIND)[0], depth.shape[::-1]), where=gaps)
        np.copyto(confidence, np.float32(_BRIDGED_CONFIDENCE), where=gaps)


def complete(scene: Scene, settings: Settings) -> Estimate:
    sparse, guide = scene.depth, pack(scene.color)
    if sparse.shape == scene.shape and _MOST_SAMPLES * scene.measured > sparse.size:
        return fill_holes(occlusion.remove_hidden(sparse, scene.measured) if scene.parallax else sparse, guide)
    samples = gather(sparse, scene.measured)
    if scene.parallax:
        samples.table[NEARNESS, occlusion.find_hidden(samples)] = np.nan
    if guide.trust:
        guide = guide.checked(place_samples(sparse, _reduced(sparse.shape, np.sqrt(samples.across * samples.down))))
    depth, doubt, confidence = planes.render(samples, sparse.shape, guide, scene.shape)
    _bridge_gaps(depth, confidence, scene.scale * max(samples.across, samples.down))
    half_spacing = max(2, round(scene.scale * min(samples.across, samples.down) / 2))
    depth = smooth(depth, guide, doubt, _WIDE_PASS._replace(step=half_spacing))
    return Estimate(smooth(depth, guide, doubt, _FINE_PASS), confidence)
