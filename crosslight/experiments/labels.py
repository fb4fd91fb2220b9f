"""What demands and controllers are called in results."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from crosslight import plugins
from crosslight.errors import InputError
from crosslight.files import names_file
from crosslight.generators import DEMANDS, Fleet

REFERENCE = "actuated-tuned"
FORESIGHT = "foresight"


def label(spec: Any, folders: int = 0) -> str:
    """A file is called by its name, after so many of its `folders`."""
    name, settings = plugins.split("entry", spec)
    if names_file(name, DEMANDS) and not folders:  # a table's settings would make a long name
        settings = {key: value for key, value in settings.items() if key in ("days", "window", *Fleet.SETTINGS)}
    if settings:
        return f"{label(name, folders)} ({', '.join(f'{key} {value}' for key, value in settings.items())})"
    if plugins.is_reference(name):
        return name if folders else name.rpartition(":")[2]
    if isinstance(name, str | Path):
        return "/".join(Path(name).absolute().parts[-1 - folders :]) if names_file(name, DEMANDS) else str(name)
    return getattr(name, "__name__", type(name).__name__)


def labelled(kind: str, specs: Mapping[str, Any] | Iterable[Any]) -> dict[str, Any]:
    """Files with the same name are told apart by their folders."""
    if isinstance(specs, Mapping):
        return dict(specs)
    listed = [specs] if isinstance(specs, str | Path) or not isinstance(specs, Iterable) else list(specs)
    for folders in range(4):
        named = {label(spec, folders): spec for spec in listed}
        if not (clashing := [spec for spec in listed if named[label(spec, folders)] != spec]):
            return named
    raise InputError(f"two {kind}s would both be called {label(clashing[0])!r}: rename one")


def reference_among(names: list[str]) -> str:
    """What scores are relative to: `actuated-tuned` if it plays, and otherwise the last real controller."""
    return REFERENCE if REFERENCE in names else [names[0], *(each for each in names if each != FORESIGHT)][-1]
