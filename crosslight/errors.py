"""The one error that bad input raises, and the checks that many modules share."""

import difflib
import numbers
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import psutil

T = TypeVar("T")


class InputError(ValueError):
    """Something that the user supplied is wrong. The message names the cause and needs no traceback."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest correction."""
    choices = list(known)
    close = difflib.get_close_matches(str(name).lower(), choices, n=1)
    hint = f"; did you mean {close[0]!r}?" if close else "."
    return InputError(f"unknown {kind} {name!r}{hint} Choices: {', '.join(filter(None, choices)) or 'none'}")


def look_up(kind: str, name: object, known: Mapping[str, T]) -> T:
    if not isinstance(name, str) or name not in known:
        raise unknown(kind, name, known)
    return known[name]


def number(name: str, value: Any, low: float, high: float) -> float:
    """`value` as a float, provided that it lies in [low, high]. NaN never does."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:,} to {high:,}, not {value!r}")
    return float(value)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and value == int(value)):
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def require_memory(what: str, size: int, remedy: str) -> None:
    """Refuse an allocation of `size` bytes that the machine cannot hold."""
    free = psutil.virtual_memory().available
    if size > free:
        raise InputError(f"{what} needs {size / 1e9:,.1f} GB and {free / 1e9:,.1f} GB is free: {remedy}")
