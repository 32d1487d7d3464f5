"""What goes into a method and what comes out of a task."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, int]
"""Rows, then columns."""


@dataclass(frozen=True)
class Enhanced:
    """A task's result: two float32 images of one size."""

    depth: Array
    """Metres along the optical axis. NaN is a hole, +Inf is nothing in range and -Inf is too close."""
    confidence: Array
    """0 to 1, ranking pixels by expected error. 0 on holes, and 1 only where the sensor measured."""


@dataclass(frozen=True)
class Scene:
    """Checked input for a method, which must leave these arrays as they are."""

    depth: Array
    """C-contiguous float32, positive or NaN, with at least one measurement."""
    color: Array | None
    """C-contiguous uint8 RGB of the output's size."""
    shape: Shape
    """The output's size, never smaller than the depth's."""
    measured: int
    """How many pixels of `depth` are not NaN."""
    parallax: bool = False
    """Whether some samples may lie hidden behind what the camera sees."""

    @property
    def scale(self) -> float:
        """Output pixels per input pixel, along a row."""
        return self.shape[1] / self.depth.shape[1]

    @property
    def has_holes(self) -> bool:
        return self.measured < self.depth.size


@dataclass(frozen=True)
class Estimate:
    """A method's answer, before the safety rules. The task takes over these arrays and edits them in place."""

    depth: Array
    """float32 of the output's size, NaN where the method has no answer."""
    confidence: Array | None = None
    """float32, on the scale of `confidence.from_error`. Left out, it is judged from the depth's edges."""
