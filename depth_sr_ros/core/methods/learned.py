"""Small colour-guided networks: `dense` enlarges and denoises, and `sparse` completes and inpaints."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from depth_sr_ros.core.learning import answer, dense, runtime, sparse
from depth_sr_ros.core.learning.features import Features
from depth_sr_ros.core.settings import Settings, setting
from depth_sr_ros.core.types import Estimate, Scene


@dataclass(frozen=True)
class LearnedSettings(Settings):
    model: str = setting("default", "default, kitti (complete only; non-commercial), or a path from `depth-sr train`")
    providers: str = setting("cpu", "ONNX Runtime providers in order of preference, such as tensorrt,cuda")


def _estimate(network: str, extract: Callable[[Scene], Features], scene: Scene, settings: LearnedSettings) -> Estimate:
    found = extract(scene)
    return answer.decode(runtime.infer(found, network, settings.model, settings.providers), found, scene.shape)


def upsample(scene: Scene, settings: LearnedSettings) -> Estimate:
    return _estimate("dense", dense.extract, scene, settings)


def complete(scene: Scene, settings: LearnedSettings) -> Estimate:
    return _estimate("sparse", sparse.extract, scene, settings)


def inpaint(scene: Scene, settings: LearnedSettings) -> Estimate:
    return complete(scene, settings) if scene.has_holes else Estimate(scene.depth, np.ones_like(scene.depth))


denoise = upsample
