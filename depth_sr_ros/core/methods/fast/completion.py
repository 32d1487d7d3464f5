"""Makes samples dense from their nearest neighbours."""

import cv2

from depth_sr_ros.core.grids import place_samples
from depth_sr_ros.core.holes import fill_nearest
from depth_sr_ros.core.settings import Settings
from depth_sr_ros.core.types import Estimate, Scene


def complete(scene: Scene, settings: Settings) -> Estimate:
    return Estimate(cv2.medianBlur(fill_nearest(place_samples(scene.depth, scene.shape)), 5))
