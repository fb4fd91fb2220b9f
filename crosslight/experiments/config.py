"""An experiment's config: read from YAML, overridden from the command line, and checked."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator
from ruamel.yaml import YAMLError

from crosslight import plugins
from crosslight.agents.settings import DqnSettings
from crosslight.envs.backends import is_emulator, traits
from crosslight.envs.batch import MAX_ENVS, MAX_INTERVAL
from crosslight.errors import InputError
from crosslight.files import dump_yaml, names_file, parse_yaml, read_yaml
from crosslight.generators import DEMANDS
from crosslight.generators.demand import MAX_SECONDS
from crosslight.junction import PRESETS
from crosslight.settings import Settings, in_lower_case

PRETRAINED_PREFIX = "pretrained:"
SLOW_ENVS = 4  # by default, where each is a simulator of its own


def films(backend: Any, observation: Any) -> bool:
    """Whether the observation comes from the backend's own cameras."""
    return traits(backend).picture_size > 0 and plugins.split("observation", observation)[0] == "camera"


class EnvSettings(Settings):
    """Keywords of the env."""

    junction: str = "cross"
    demand: Any = "mixed"
    observation: Any = "counts"
    reward: Any = "delay"
    backend: Any = "emulator"
    decision_interval: int = Field(default=2, ge=1, le=MAX_INTERVAL)
    episode_seconds: int | None = Field(default=None, ge=1, le=MAX_SECONDS)
    missed_detections: float = Field(default=0, ge=0, le=1)
    false_detections: float = Field(default=0, ge=0, le=1)


class TrainingSettings(Settings):
    steps: int = Field(default=3_000_000, ge=1, le=10**12)
    num_envs: int = Field(default=256, ge=1, le=MAX_ENVS)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: int = Field(default=1, ge=1, le=256)
    redraw: bool = True
    start_from: str | None = None
    checkpoint_seconds: float = Field(default=30, ge=0)


class ValidationSettings(Settings):
    count: int = Field(default=10, ge=0, le=10_000)
    episodes: int = Field(default=4, ge=1, le=1000)
    demands: list[Any] | None = Field(default=None, min_length=1)


class Config(Settings):
    seed: int = Field(default=0, ge=0, lt=2**63)
    env: EnvSettings = EnvSettings()
    agent: DqnSettings = DqnSettings()
    training: TrainingSettings = TrainingSettings()
    validation: ValidationSettings = ValidationSettings()

    @model_validator(mode="before")
    @classmethod
    def _defaults_for_the_backend(cls, values: Any) -> Any:
        keys = ("env", "training", "validation")
        sections: list[Any] = [values.get(key, {}) if isinstance(values, dict) else None for key in keys]
        env, training, validation = sections
        if not all(isinstance(each, dict) for each in sections) or is_emulator(env.get("backend", "emulator")):
            return values
        training = {"num_envs": min(SLOW_ENVS, traits(env["backend"]).max_envs or SLOW_ENVS)} | training
        if films(env["backend"], env.get("observation")):  # validation is in the emulator, whose pictures differ
            validation = {"count": 0} | validation
        return values | {"training": training, "validation": validation}

    def data_files(self) -> list[str]:
        """The junction and demand files that training reads."""
        found: list[str] = []
        map_files(self.env.model_dump(), found.append)
        return [path for path in found if not plugins.is_reference(path)]

    def to_yaml(self) -> str:
        try:
            return dump_yaml(self.model_dump())
        except YAMLError as error:
            raise InputError(f"a config holds only text and numbers; name code as file.py:name ({error})") from None


def map_files(value: Any, change: Callable[[str], Any], key: object = None) -> Any:
    """`value`, with `change` applied to each file and each reference to a Python file in it."""
    if isinstance(value, dict):
        return {name: map_files(part, change, key if name == "name" else name) for name, part in value.items()}
    if isinstance(value, list):
        return [map_files(part, change, key) for part in value]
    is_data = key in ("junction", "demand", "demands", "parts") and names_file(value, DEMANDS.keys() | PRESETS)
    return change(value) if is_data or (plugins.is_reference(value) and ".py:" in value) else value


def anchored(value: Any, folder: Path, key: object = None) -> Any:
    """`value` with the files that it names made absolute, starting from `folder`."""

    def absolute(text: str) -> str:
        if text.startswith(PRETRAINED_PREFIX):
            return text
        path, colon, name = text.rpartition(":") if plugins.is_reference(text) else (text, "", "")
        return f"{(folder / Path(path).expanduser()).resolve()}{colon}{name}"

    if isinstance(value, dict) and isinstance(value.get("start_from"), str):
        value = value | {"start_from": absolute(value["start_from"])}
    return absolute(value) if key == "start_from" and isinstance(value, str) else map_files(value, absolute, key)


def read_values(path: Path) -> dict[str, Any]:
    values = in_lower_case(read_yaml(path, "env and agent"))
    return {key: anchored(in_lower_case(value), path.parent) for key, value in values.items() if value is not None}


def assignments(values: Mapping[str, Any]) -> list[str]:
    """Values by their dotted keys, as `--set` takes them."""
    return [f"{key}={json.dumps(value, ensure_ascii=False, default=str)}" for key, value in values.items()]


def _override(values: dict[str, Any], assignment: str) -> None:
    dotted, equals, text = assignment.partition("=")
    if not equals:
        raise InputError(f"--set takes key=value, as in training.steps=1000, not {assignment!r}")
    *sections, key = dotted.strip().split(".")
    defaults: Any = Config().model_dump()
    for section in sections:
        defaults = defaults.get(section) if isinstance(defaults, dict) else None
        current = values.get(section, defaults if isinstance(defaults, str) else {})
        values[section] = dict(current) if isinstance(current, dict) else {"name": current}
        values = values[section]
    values[key] = anchored(
        parse_yaml(text, f"--set {dotted}"), Path.cwd(), sections[-1] if sections and key == "name" else key
    )


def load_config(path: str | Path | None = None, overrides: Iterable[str] = ()) -> Config:
    """The defaults, then the file, then each `section.key=value`. Paths in a file start from its folder."""
    values = {} if path is None else read_values(Path(path))
    for assignment in overrides:
        _override(values, assignment)
    return Config.parse(values)
