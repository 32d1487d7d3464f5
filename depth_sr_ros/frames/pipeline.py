"""One stream of frames through one task. Nodes and bags both use it, so both give the same pixels."""

from time import perf_counter

import numpy as np

from depth_sr_ros.core import tasks
from depth_sr_ros.core.parallel import use_threads
from depth_sr_ros.core.types import Enhanced
from depth_sr_ros.frames import transforms
from depth_sr_ros.frames.alignment import View, align, calibrate, guide, require
from depth_sr_ros.frames.camera import Camera
from depth_sr_ros.frames.clouds import read_cloud
from depth_sr_ros.frames.config import Config
from depth_sr_ros.frames.messages import Frame, origin
from depth_sr_ros.frames.output import Output
from depth_sr_ros.frames.projection import project, scatter
from depth_sr_ros.frames.transforms import Lookup, no_transforms

_CHECK_EVERY = 15


class Pipeline:
    """Keeps a stream's history. `config` may be replaced between frames. Use it from one thread at a time."""

    def __init__(self, config: Config, lookup: Lookup = no_transforms) -> None:
        self.config, self._lookup = config, lookup
        self.reset()

    def reset(self) -> None:
        """Forget every earlier frame."""
        self._frames, self._score = 0, (np.nan, np.nan)

    def process(self, frame: Frame) -> Output:
        """Raises `InputError` for a frame that cannot be used, after which the next one works as usual."""
        config = self.config
        with use_threads(config["threads"]):
            view = align(frame, config, self._lookup) if frame.points is None else self._scan_view(frame, config)
            start = perf_counter()
            result = _run(view, config)
            elapsed = perf_counter() - start
        self._frames += 1
        return Output(result.depth, result.confidence, view, config, elapsed)

    def _scan_view(self, frame: Frame, config: Config) -> View:
        cloud, color = read_cloud(frame.points), guide(frame, config)
        camera = require(calibrate("color", frame.color_info, color, config))
        frame_id = origin(frame.color)[0] or origin(frame.color_info)[0]
        transform = transforms.between(self._lookup, frame_id, cloud.frame_id, cloud.stamp)
        return View(
            scatter(project(cloud.points, transform, camera), camera.shape), color, None, camera, frame_id, cloud.stamp
        )


def _run(view: View, config: Config) -> Enhanced:
    scale = {"scale": config["scale"]} if config.task == "upsample" and view.color is None else {}
    return getattr(tasks, config.task)(view.depth, view.color, confidence=view.confidence, **scale, **config.keywords)


def warm_up(config: Config) -> None:
    """Load the method and compile every kernel that a stream under `config` may need."""
    depth = np.random.default_rng(0).uniform(1, 1.1, (48, 64)).astype(np.float32)
    depth[10:14, 10:14] = 0
    Pipeline(config).process(
        Frame(depth, np.zeros((96, 128, 3), np.uint8), depth_info=Camera.pinhole((48, 64), 60, 60, 32, 24))
    ).points()
