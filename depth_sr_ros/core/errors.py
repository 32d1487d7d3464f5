"""The error that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input that cannot be used. The message says what arrived, what was expected and what to change."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not one of `known`, suggesting the nearest."""
    names = list(known)
    nearest = get_close_matches(str(name), names, n=1)
    advice = f"did you mean {nearest[0]!r}?" if nearest else f"use one of {', '.join(names)}"
    return InputError(f"unknown {kind} {name!r}: {advice}")
