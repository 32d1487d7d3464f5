"""Colour-guided fast marching (Telea 2004, as guided by Liu, Gong and Liu 2012; the survey, 1.3.2).

A front moves into each hole, and a pixel that it reaches takes a weighted mean of the known ones around it. Pixels
of its own colour count most. The front slows on colour edges, so they are filled last. A guided filter finishes.
"""

import heapq
from dataclasses import dataclass

import cv2
import numpy as np

from depth_sr_ros.core.methods.needs import guide
from depth_sr_ros.core.parallel import inline, kernel
from depth_sr_ros.core.settings import Settings, setting
from depth_sr_ros.core.types import Array, Estimate, Scene

_GUIDE_VARIANCE = 10.0


@dataclass(frozen=True)
class MarchingSettings(Settings):
    radius: int = setting(4, "How far around a pixel the known ones count", unit="pixels", bounds=(1, 20))
    color_sigma: float = setting(4.0, "Less trusts colour more", unit="colour levels", bounds=(0.5, 255.0))
    edge_delay: float = setting(
        0.6, "How much a colour gradient slows the front", unit="per colour level", bounds=(0.0, 10.0)
    )
    guided_filter: bool = setting(True, "Finish with a guided filter")


@inline
def _arrival(across: float, down: float, slowness: float) -> float:
    """The eikonal equation's upwind solution, from the earliest neighbour on each axis."""
    if abs(across - down) < slowness:
        return (across + down + np.sqrt(2 * slowness**2 - (across - down) ** 2)) / 2
    return min(across, down) + slowness


@kernel
def fill_order(state: Array, slowness: Array, rim: Array, width: int) -> Array:
    """The holes in the order that the front reaches them. `state` is 0 if known, 1 on holes and 2 beyond the image."""
    time = np.empty(state.size, np.float32)
    for i in range(state.size):
        time[i] = np.inf if state[i] else 0
    # One integer holds both the time, whose bits sort as it does, and the pixel.
    bits, front = time.view(np.int32), [np.int64(pixel) for pixel in rim]
    order, count = np.empty(state.size, np.int32), 0
    while front:
        pixel = heapq.heappop(front) & 0xFFFFFFFF
        order[count] = pixel
        count += state[pixel]
        state[pixel] = 0
        for near in (pixel - 1, pixel + 1, pixel - width, pixel + width):
            if state[near] == 1 and time[near] == np.inf:
                across, down = min(time[near - 1], time[near + 1]), min(time[near - width], time[near + width])
                time[near] = _arrival(across, down, slowness[near])
                heapq.heappush(front, np.int64(bits[near]) << 32 | near)
    return order[:count]


@kernel
def _fill(
    order: Array, color: Array, offsets: Array, nearness: Array, falloff: float, depth: Array, trust: Array
) -> None:
    """Fill the pixels of `order` in turn. `trust` is 0 where depth is unknown, and fades from one guess to the next."""
    for pixel in order:
        red, green, blue = np.float32(color[pixel, 0]), np.float32(color[pixel, 1]), np.float32(color[pixel, 2])
        total = weighted = alike = 0.0
        for i in range(offsets.size):
            near = np.uint32(pixel + offsets[i])
            apart = (color[near, 0] - red) ** 2 + (color[near, 1] - green) ** 2 + (color[near, 2] - blue) ** 2
            likeness = np.float32(1) / (np.float32(1) + falloff * apart)
            weight = nearness[i] * trust[near] * likeness * likeness
            total, weighted, alike = (
                total + weight,
                weighted + weight * depth[near],
                alike + weight * likeness * trust[near],
            )
        depth[pixel], trust[pixel] = weighted / total, max(0.9 * alike / total, 1e-3)


def guided_filter(depth: Array, grey: Array) -> Array:
    """He, Sun and Tang's filter, in 3x3 windows."""

    def mean(image: Array) -> Array:
        return cv2.blur(image, (3, 3))

    mean_grey, mean_depth = mean(grey), mean(depth)
    slope = (mean(grey * depth) - mean_grey * mean_depth) / (mean(grey * grey) - mean_grey**2 + _GUIDE_VARIANCE)
    return mean(slope) * grey + mean(mean_depth - slope * mean_grey)


def inpaint(scene: Scene, settings: MarchingSettings) -> Estimate:
    color, radius = guide(scene, "marching"), settings.radius
    padded = cv2.copyMakeBorder(color, *[radius] * 4, cv2.BORDER_REPLICATE)
    depth = np.pad(scene.depth, radius, constant_values=np.nan)
    state = np.pad(np.isnan(scene.depth).view(np.uint8), radius, constant_values=2)
    known = state == 0
    depth[~known] = 0
    rim = np.flatnonzero(known & cv2.dilate((state == 1).view(np.uint8), None).view(np.bool_))
    red, green, blue = cv2.split(cv2.morphologyEx(padded, cv2.MORPH_GRADIENT, None))
    slowness = 1 + np.float32(settings.edge_delay) * np.maximum(np.maximum(red, green), blue)
    order = fill_order(state.ravel(), slowness.ravel(), rim, depth.shape[1])

    dy, dx = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    distance2 = dy**2 + dx**2
    window = (distance2 > 0) & (distance2 <= radius**2)
    offsets, nearness = (dy * depth.shape[1] + dx)[window], (1 / distance2[window]).astype(np.float32)
    falloff = np.float32(1 / (3 * settings.color_sigma**2))
    _fill(order, padded.reshape(-1, 3), offsets, nearness, falloff, depth.ravel(), known.astype(np.float32).ravel())
    depth = depth[radius:-radius, radius:-radius]
    if settings.guided_filter:
        depth = guided_filter(depth, cv2.cvtColor(color, cv2.COLOR_RGB2GRAY).astype(np.float32))
    return Estimate(depth)
