"""Declare-once settings. Validation, ROS descriptors, command line options and reference tables derive from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from os import PathLike, fspath
from typing import Any, TypeVar

import numpy as np

from depth_sr_ros.core.errors import InputError, unknown_name

Value = bool | int | float | str
S = TypeVar("S", bound="Settings")


@dataclass(frozen=True)
class Spec:
    """One setting's declaration. Its type is its default's."""

    default: Value
    help: str
    unit: str = ""
    bounds: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if type(self.default) in (int, float) and self.bounds is None:
            raise TypeError(f"a numeric setting needs finite bounds for its slider: {self.help}")

    @property
    def description(self) -> str:
        """The help line with the unit or the choices."""
        detail = f"one of {', '.join(self.choices)}" if self.choices else self.unit
        return f"{self.help} ({detail})" if detail else self.help

    def check(self, name: str, value: Any) -> Value:
        """`value` in the setting's own type, so that 4 serves for 4.0 and the reverse."""
        if self.bounds is not None:
            return self._check_number(name, value, *self.bounds)
        if isinstance(self.default, bool):
            if not isinstance(value, bool | np.bool_):
                raise InputError(f"{name} is {value!r}: give true or false")
            return bool(value)
        if not isinstance(value, str | PathLike):
            raise InputError(f"{name} is {value!r}: give text, such as {self.default!r}")
        if self.choices and value not in self.choices:
            raise unknown_name(name, value, self.choices)
        return str(fspath(value))

    def _check_number(self, name: str, value: Any, low: float, high: float) -> float:
        whole = isinstance(self.default, int)
        if isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high:
            if not whole:
                return float(value)
            if isinstance(value, Integral) or float(value).is_integer():
                return int(float(value))
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} is {value!r}: give {kind} from {low:g} to {high:g} {self.unit}".rstrip())


def setting(
    default: Value,
    help: str,
    *,
    unit: str = "",
    bounds: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
) -> Any:
    """Declare a field of a `Settings` class."""
    return field(default=default, metadata={"spec": Spec(default, help, unit, bounds, choices)})


@dataclass(frozen=True)
class Settings:
    """Base of every settings class. An instance always holds valid values."""

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            object.__setattr__(self, name, spec.check(name, getattr(self, name)))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {declared.name: declared.metadata["spec"] for declared in fields(cls)}

    @classmethod
    def pick(cls: type[S], values: Mapping[str, Any], prefix: str = "") -> S:
        """An instance from those of `values` that this class declares, under `prefix`. None means the default."""
        return cls(**{name: values[prefix + name] for name in cls.specs() if values.get(prefix + name) is not None})
