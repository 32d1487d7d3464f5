from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from depth_sr_ros.core.errors import InputError
from depth_sr_ros.core.settings import Settings, setting


@dataclass(frozen=True)
class Example(Settings):
    radius: int = setting(2, "Reach", unit="px", bounds=(1, 9))
    strength: float = setting(1.0, "Pull", bounds=(0.0, 10.0))
    smooth: bool = setting(False, "Finish")
    kind: str = setting("slic", "Segments", choices=("slic", "mean_shift"))
    model: str = setting("default", "Weights")


def test_values_take_the_declared_type():
    made = Example(radius=4.0, strength=np.int64(4), smooth=np.True_, model=Path("mine"))
    values = made.radius, made.strength, made.smooth, made.model
    assert [(type(value), value) for value in values] == [(int, 4), (float, 4.0), (bool, True), (str, "mine")]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"radius": 2.5}, "radius is 2.5: give a whole number from 1 to 9 px"),
        ({"radius": True}, "radius is True"),
        ({"strength": float("nan")}, "strength is nan"),
        ({"strength": "4"}, "strength is '4'"),
        ({"smooth": "false"}, "give true or false"),
        ({"kind": "meanshift"}, "did you mean 'mean_shift'"),
        ({"model": 3}, "give text"),
    ],
)
def test_a_refusal_gives_its_reason(values, message):
    with pytest.raises(InputError, match=message):
        Example(**values)


def test_pick_reads_its_own_prefix():
    assert Example.pick({"a.radius": 5, "b.radius": 7, "a.kind": None}, "a.") == Example(radius=5)


def test_a_number_needs_bounds_for_its_slider():
    with pytest.raises(TypeError, match="bounds"):
        setting(1.0, "Unbounded")
