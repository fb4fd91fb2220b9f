"""An observation is an array or a flat dict of arrays. These let other code treat both alike."""

from collections.abc import Callable
from typing import Any

from gymnasium import spaces

WHOLE = "observation"  # the name of a plain array's only part


def parts(value: Any) -> dict[str, Any]:
    """The parts of an observation, or of its space."""
    return dict(value.items()) if isinstance(value, dict | spaces.Dict) else {WHOLE: value}


def joined(named: dict[str, Any]) -> Any:
    return named.get(WHOLE, named)


def apply(function: Callable[[Any], Any], value: Any) -> Any:
    return joined({name: function(part) for name, part in parts(value).items()})


def select(observations: Any, envs: Any) -> Any:
    """Index a batch of observations by env."""
    if isinstance(observations, dict):
        return {name: part[envs] for name, part in observations.items()}
    return observations[envs]
