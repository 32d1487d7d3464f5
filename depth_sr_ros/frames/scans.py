"""Turns a stream of scans into sparse depth in the colour camera."""

import numpy as np

from depth_sr_ros.frames import transforms
from depth_sr_ros.frames.alignment import View, calibrate, guide, require
from depth_sr_ros.frames.camera import Camera
from depth_sr_ros.frames.clouds import read_cloud
from depth_sr_ros.frames.config import Config
from depth_sr_ros.frames.errors import MissingTransform
from depth_sr_ros.frames.messages import Cloud, Frame, origin
from depth_sr_ros.frames.projection import project, scatter
from depth_sr_ros.frames.sweeps import Sweep, SweepWindow, deskew
from depth_sr_ros.frames.transforms import Lookup
from depth_sr_ros.core.types import Array

_SAME_CLOCK = 1_000_000_000
"""Nanoseconds. An image stamped farther from its scan is on another clock, and taken to be of the same moment."""


def _is_skewed(cloud: Cloud, config: Config) -> bool:
    return bool(config["deskew"] and cloud.times is not None and cloud.times.size and np.ptp(cloud.times) > 0)


class ScanProjector:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup, self._window = lookup, SweepWindow()

    def view(self, frame: Frame, config: Config, notes: list[str]) -> View:
        """The frame's scan as its camera sees it. What had to be left undone is added to `notes`."""
        cloud, color = read_cloud(frame.points), guide(frame, config)
        camera = require(calibrate("color", frame.color_info, color, config))
        frame_id, exposure = origin(frame.color)
        frame_id = frame_id or origin(frame.color_info)[0]
        to_camera = transforms.between(self._lookup, frame_id, cloud.frame_id, cloud.stamp)
        timed = config["deskew"] and color is not None and abs(exposure - cloud.stamp) < _SAME_CLOCK
        moment, landings = exposure if timed else cloud.stamp, None
        wanted = ["sweeps"] * (config["sweeps"] > 1) + ["deskew"] * _is_skewed(cloud, config)
        if wanted or moment != cloud.stamp:
            try:
                landings = self._follow_motion(cloud, camera, frame_id, moment, config)
            except MissingTransform as error:
                notes += [f"{name} is on but has no effect: {error}" for name in wanted]
        if landings is None:
            moment, landings = cloud.stamp, [project(cloud.points, to_camera, camera)]
        return View(scatter(landings, camera.shape), color, None, camera, frame_id, cloud.stamp, moment)

    def _follow_motion(self, cloud: Cloud, camera: Camera, frame_id: str, moment: int, config: Config) -> list[Array]:
        def pose(stamp: int) -> Array:
            return transforms.pose(self._lookup, config["fixed_frame"], cloud.frame_id, stamp)

        from_fixed = np.linalg.inv(pose(moment))
        from_fixed = transforms.between(self._lookup, frame_id, cloud.frame_id, moment) @ from_fixed
        if cloud.times is not None and _is_skewed(cloud, config):
            first, last = (pose(cloud.stamp + round(time * 1e9)) for time in (cloud.times.min(), cloud.times.max()))
            sweep = Sweep(deskew(cloud.points, cloud.times, np.linalg.solve(first, last)), first)
        else:
            sweep = Sweep(cloud.points, pose(cloud.stamp))
        return self._window.accumulate(sweep, config["sweeps"], from_fixed, camera)
