"""Ranks methods on data that has no ground truth, by hiding some measurements and asking for them back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from depth_sr_ros.core import tasks
from depth_sr_ros.core.errors import InputError
from depth_sr_ros.core.grids import resize_color, resize_nearest
from depth_sr_ros.core.types import Array
from depth_sr_ros.evaluation.metrics import Scores, average, has_value, score
from depth_sr_ros.frames import self_check
from depth_sr_ros.frames.config import Config


@dataclass(frozen=True)
class Standing:
    method: str
    scores: Scores
    seconds: float
    """The median time of one call."""


def _trial(config: Config, depth: Array, color: Array | None, seed: int) -> tuple[Scores, float] | None:
    """One method on one frame. The same seed hides the same measurements from every method."""
    if not has_value(depth).any():
        return None
    if config.task == "upsample":
        color = None if color is None else resize_color(color, (depth.shape[0], depth.shape[1]))
        even = np.s_[: depth.shape[0] // 2 * 2, : depth.shape[1] // 2 * 2]
        depth, color = depth[even], None if color is None else color[even]
    spoilt, hidden = self_check.spoil(config.task, depth, has_value(depth), np.random.default_rng(seed))
    if not hidden.any():
        return None
    keywords: dict[str, Any] = {**config.keywords, **({"scale": 2} if config.task == "upsample" else {})}
    start = perf_counter()
    result = getattr(tasks, config.task)(spoilt, color, **keywords).depth
    seconds = perf_counter() - start
    return score(resize_nearest(result, (depth.shape[0], depth.shape[1])), depth, mask=hidden, ssim=False), seconds


def rank(frames: Iterable[tuple[Array, Array | None]], configs: Sequence[Config]) -> tuple[list[Standing], list[str]]:
    """The methods of `configs` by rising mean absolute error on `frames` of depth and colour, and why any is left out.

    A hidden pixel that a method leaves empty is scored with its nearest neighbour, so none gains by declining.
    """
    trials: dict[str, list[tuple[Scores, float]]] = {config["method"]: [] for config in configs}
    refusals: dict[str, str] = {}
    for seed, (depth, color) in enumerate(frames):
        for config in configs:
            try:
                if not seed:
                    _trial(config, depth, color, seed)  # Loads the method, which is no part of its time.
                if config["method"] not in refusals and (trial := _trial(config, depth, color, seed)):
                    trials[config["method"]].append(trial)
            except InputError as error:
                refusals[config["method"]] = f"{config['method']} is left out: {error}"
    standings = [
        Standing(method, average([scores for scores, _ in done]), float(np.median([seconds for _, seconds in done])))
        for method, done in trials.items()
        if done and method not in refusals
    ]
    return sorted(standings, key=lambda one: np.nan_to_num(one.scores.mae, nan=np.inf)), list(refusals.values())
