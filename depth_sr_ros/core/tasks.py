"""The four single-frame tasks: check the input, run the method, apply the safety rules.

Depth is float metres. NaN, zero and negative values are holes; infinities are measurements and pass through. Colour
is uint8, RGB or grey, and shows the same view as the depth. `confidence` is the previous task's, which is never
raised. `**settings` takes the task's options (`core.options`) and the chosen method's. Inputs are never modified.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from numpy.typing import ArrayLike

from depth_sr_ros.core import inputs, memory, methods, safety
from depth_sr_ros.core.errors import InputError
from depth_sr_ros.core.grids import place_samples, resize_color, resize_nearest
from depth_sr_ros.core.options import CompleteOptions, InpaintOptions, TaskOptions
from depth_sr_ros.core.parallel import use_threads
from depth_sr_ros.core.types import Array, Enhanced, Scene, Shape

T = TypeVar("T", bound=TaskOptions)


@dataclass
class _Call(Generic[T]):
    """One call's checked arguments."""

    method: methods.Method
    settings: Any
    options: T
    readings: inputs.Readings
    color: Array | None
    prior: Array | None

    @property
    def depth_shape(self) -> Shape:
        return self.readings.values.shape[0], self.readings.values.shape[1]

    @property
    def color_shape(self) -> Shape:
        return self.depth_shape if self.color is None else (self.color.shape[0], self.color.shape[1])

    def is_larger_than(self, shape: Shape) -> bool:
        return self.depth_shape[0] > shape[0] or self.depth_shape[1] > shape[1]

    def run(self, shape: Shape, ceiling: float = safety.ESTIMATED, parallax: bool = False) -> Enhanced:
        if not self.readings.measured:
            return safety.blank(shape)
        memory.keep_for(shape[0] * shape[1])
        color = None if self.color is None else resize_color(self.color, shape)
        scene = Scene(self.readings.finite, color, shape, self.readings.measured, parallax)
        with use_threads(self.options.threads):
            return safety.accept(self.method.run(scene, self.settings), self.readings, ceiling)


def _check(
    task: str, kind: type[T], name: str | None, settings: Mapping[str, Any], depth: Any, color: Any, confidence: Any
) -> _Call[T]:
    method = methods.find(task, name)
    options, own_settings = method.split(settings, kind)
    readings = inputs.read_depth(depth, options)
    shape = readings.values.shape
    guide, prior = inputs.read_color(color, shape), inputs.read_confidence(confidence, shape)
    return _Call(method, own_settings, options, readings, guide, prior)


def upsample(
    depth: ArrayLike,
    color: ArrayLike | None = None,
    *,
    scale: float | None = None,
    method: str | None = None,
    confidence: ArrayLike | None = None,
    **settings: Any,
) -> Enhanced:
    """Enlarge depth to the colour image's size, or by `scale` (1 to 16) if given. Holes stay holes."""
    call = _check("upsample", TaskOptions, method, settings, depth, color, confidence)
    if color is None and scale is None:
        raise InputError("upsample got neither color nor scale: pass a colour image, or a factor such as scale=4")
    shape = call.color_shape if scale is None else inputs.scaled_shape(call.depth_shape, scale)
    if call.is_larger_than(shape):
        call.readings = inputs.read_depth(resize_nearest(call.readings.values, shape), call.options)
    result = call.run(shape)
    safety.keep_holes(result, call.readings)
    safety.inherit(result, call.readings, call.prior)
    return result


def complete(
    sparse: ArrayLike,
    color: ArrayLike | None = None,
    *,
    method: str | None = None,
    confidence: ArrayLike | None = None,
    **settings: Any,
) -> Enhanced:
    """Make sparse samples dense, at the colour image's size. Gaps wider than `max_gap` sample spacings stay open."""
    call = _check("complete", CompleteOptions, method, settings, sparse, color, confidence)
    given, shape = call.readings, call.color_shape
    if call.is_larger_than(shape):
        call.readings = inputs.read_depth(place_samples(given.values, shape), call.options)
    result = call.run(shape, parallax=call.options.parallax)
    if call.readings.measured and not call.options.fill_all:
        safety.keep_gaps(result, call.readings, call.options.max_gap)
        safety.keep_out_of_range(result, call.readings)
    safety.pass_infinite_samples(result, call.readings)
    safety.inherit(result, given, call.prior, fills=True)
    return result


def denoise(
    depth: ArrayLike,
    color: ArrayLike | None = None,
    *,
    method: str | None = None,
    confidence: ArrayLike | None = None,
    **settings: Any,
) -> Enhanced:
    """Remove noise, whose level is measured from the depth itself. No hole is filled."""
    call = _check("denoise", TaskOptions, method, settings, depth, color, confidence)
    result = call.run(call.depth_shape)
    if call.readings.measured < result.depth.size:
        safety.restore(result, call.readings.values, holes=True)
    safety.inherit(result, call.readings, call.prior)
    return result


def inpaint(
    depth: ArrayLike,
    color: ArrayLike | None = None,
    *,
    method: str | None = None,
    confidence: ArrayLike | None = None,
    **settings: Any,
) -> Enhanced:
    """Fill holes up to `max_hole` of the image's width. Measured pixels are kept bit for bit."""
    call = _check("inpaint", InpaintOptions, method, settings, depth, color, confidence)
    result = call.run(call.depth_shape, safety.GUESSED)
    if not call.options.fill_all:
        safety.keep_wide_holes(result, call.readings, call.options.max_hole)
        safety.keep_out_of_range(result, call.readings)
    safety.restore(result, call.readings.values, finite=True)
    safety.inherit(result, call.readings, call.prior, fills=True)
    return result
