"""The base of every typed group of settings."""

import re
from typing import Any, Self

import pydantic

from crosslight.errors import InputError, unknown

NAMING = ("junction", "demand", "observation", "reward", "backend", "network", "device")  # keys that name a built-in


def _lowered(spec: Any) -> Any:
    """A file's name and a reference to code stay as they are."""
    if isinstance(spec, dict) and "name" in spec:
        return spec | {"name": _lowered(spec["name"])}
    return spec.lower() if isinstance(spec, str) and re.fullmatch(r"[\w-]+", spec) else spec


def in_lower_case(values: Any) -> Any:
    """A section's keys, and the names of built-ins among its values. Keys that differ only in case are left."""
    if not isinstance(values, dict) or len({str(key).lower() for key in values}) < len(values):
        return values
    return {str(key).lower(): _lowered(value) if str(key).lower() in NAMING else value for key, value in values.items()}


class Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @pydantic.field_validator("*", mode="before")
    @classmethod
    def _true_is_no_number(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation not in (bool, bool | None):
            raise ValueError("Input should not be true or false")
        return value

    @classmethod
    def parse(cls, values: Any) -> Self:
        """The settings, or an error that names the first key at fault."""
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as failure:
            error = failure.errors()[0]
        group: Any = cls
        path: list[str] = []
        for key in map(str, error["loc"]):
            if not (isinstance(group, type) and issubclass(group, Settings)):
                break
            if key not in group.model_fields:
                raise cls._unknown_key(path, key, group)
            path.append(key)
            group = group.model_fields[key].annotation
        problem = "Input should be a mapping" if error["type"] == "model_type" else error["msg"]
        problem = problem.removeprefix("Value error, ").replace("Input should", "should")
        raise InputError(f"{'.'.join(path) or 'the config'} {problem}, not {error['input']!r}")

    @classmethod
    def _unknown_key(cls, path: list[str], key: str, group: type["Settings"]) -> InputError:
        for section, field in cls.model_fields.items():
            if key in getattr(field.annotation, "model_fields", ()):
                return InputError(f"unknown key {'.'.join([*path, key])!r}: did you mean '{section}.{key}'?")
        return unknown(f"key in {'.'.join(path)}:" if path else "key", key, group.model_fields)
