"""Fills holes from their nearest measurements."""

import cv2

from depth_sr_ros.core.holes import fill_nearest
from depth_sr_ros.core.settings import Settings
from depth_sr_ros.core.types import Estimate, Scene


def inpaint(scene: Scene, settings: Settings) -> Estimate:
    return Estimate(cv2.medianBlur(fill_nearest(scene.depth), 5))
