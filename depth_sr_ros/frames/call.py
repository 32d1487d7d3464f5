"""The library call for a frame's view."""

from depth_sr_ros.core import fusion, tasks
from depth_sr_ros.core.types import Enhanced
from depth_sr_ros.frames.alignment import View
from depth_sr_ros.frames.config import Config


def run_task(view: View, config: Config, scale: float | None = None) -> Enhanced:
    """`scale` overrides the parameter, where the task has no colour to take its size from."""
    keywords = {"confidence": view.confidence, **config.keywords}
    if config.task == "fuse":
        return fusion.fuse([view.depth], scale=scale or config["scale"], **keywords)
    if config.task == "upsample" and view.color is None:
        keywords["scale"] = scale or config["scale"]
    return getattr(tasks, config.task)(view.depth, view.color, **keywords)
