"""Removes noise with a median."""

import cv2

from depth_sr_ros.core.holes import fill_nearest
from depth_sr_ros.core.settings import Settings
from depth_sr_ros.core.types import Estimate, Scene


def denoise(scene: Scene, settings: Settings) -> Estimate:
    return Estimate(cv2.medianBlur(fill_nearest(scene.depth) if scene.has_holes else scene.depth, 5))
