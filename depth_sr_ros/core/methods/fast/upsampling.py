"""Enlarges depth by linear interpolation, with a median to steepen the edges."""

import cv2

from depth_sr_ros.core.holes import fill_nearest
from depth_sr_ros.core.settings import Settings
from depth_sr_ros.core.types import Estimate, Scene


def upsample(scene: Scene, settings: Settings) -> Estimate:
    depth = fill_nearest(scene.depth) if scene.has_holes else scene.depth
    return Estimate(cv2.medianBlur(cv2.resize(depth, scene.shape[::-1], interpolation=cv2.INTER_LINEAR), 3))
