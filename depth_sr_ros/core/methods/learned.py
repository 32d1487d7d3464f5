"""Small colour-guided networks: `dense` enlarges and denoises, and `sparse` completes and inpaints."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from depth_sr_ros.core.learning import answer, dense, runtime, sparse
from depth_sr_ros.core.learning.features import Features
from depth_sr_ros.core.methods.fast import inpainting, leave_one_out
from depth_sr_ros.core.methods.fast.guide import pack
from depth_sr_ros.core.samples import gather
from depth_sr_ros.core.settings import Settings, setting
from depth_sr_ros.core.types import Estimate, Scene


@dataclass(frozen=True)
class LearnedSettings(Settings):
    model: str = setting("default", "default, kitti (complete only; non-commercial), or a path from `depth-sr train`")
    providers: str = setting("cpu", "ONNX Runtime providers in order of preference, such as tensorrt,cuda")


def _estimate(network: str, extract: Callable[[Scene], Features], scene: Scene, settings: LearnedSettings) -> Estimate:
    found = extract(scene)
    return answer.decode(runtime.infer(found, network, settings.model, settings.providers), found, scene.shape)


def _color_helps(scene: Scene) -> bool:
    """Whether the colour's edges are the depth's. A network sees too little of the image to tell that itself."""
    guide = pack(scene.color)
    if scene.depth.shape == scene.shape and 3 * scene.measured > scene.depth.size:
        return inpainting.checked(guide, scene.depth).trust > 0
    return leave_one_out.checked(guide, gather(scene.depth, scene.measured), scene.depth.shape).trust > 0


def upsample(scene: Scene, settings: LearnedSettings) -> Estimate:
    return _estimate("dense", dense.extract, scene, settings)


def complete(scene: Scene, settings: LearnedSettings) -> Estimate:
    # With parallax the base ignores colour, and the network has learned that it is a little off.
    if scene.color is not None and not scene.parallax and not _color_helps(scene):
        scene = replace(scene, color=None)
    return _estimate("sparse", sparse.extract, scene, settings)


denoise, inpaint = upsample, complete
