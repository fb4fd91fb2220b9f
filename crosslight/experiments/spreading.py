"""Plays slow episodes on all cores. A user's code stays in the user's process, where it may keep state."""

import io
import pickle
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, TypeVar

import joblib

from crosslight.plugins import is_reference

OURS = {"crosslight", "builtins", "collections", "copyreg", "functools", "pathlib", "numpy", "torch", "gymnasium"}

Result = TypeVar("Result")


class _OursOnly(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType) and value.__module__.partition(".")[0] not in OURS:
            raise pickle.PicklingError
        return NotImplemented

    def persistent_id(self, value: Any) -> None:
        if is_reference(value):
            raise pickle.PicklingError


def can_travel(value: object) -> bool:
    try:
        _OursOnly(io.BytesIO()).dump(value)
    except Exception:  # a user's object may refuse in any way
        return False
    return True


def spread(
    play: Callable[..., Result], jobs: Sequence[tuple[Any, ...]], progress: Callable[[float], object]
) -> list[Result]:
    """`play(*job)` for each job, which is one episode."""
    results, workers = [], min(joblib.cpu_count(), len(jobs)) if can_travel(jobs) else 1
    for result in joblib.Parallel(workers, return_as="generator", max_nbytes=None)(
        joblib.delayed(play)(*job) for job in jobs
    ):
        results.append(result)
        progress(1)
    return results
