"""Reading the files that users bring, with errors that name the file."""

import io
import json
import os
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crosslight.errors import InputError
from crosslight.plugins import is_reference

MAX_DATA_BYTES = 200_000_000
MAX_TABLE_BYTES = 1_000_000_000
MAX_YAML_BYTES = 100_000
MAX_YAML_VALUES = 10_000  # after aliases are expanded


def names_file(spec: object, built_in: Container[str]) -> bool:
    if not isinstance(spec, str):
        return isinstance(spec, os.PathLike)
    if spec in built_in or is_reference(spec):
        return False
    return Path(spec).suffix != "" or Path(spec).name != spec or Path(spec).is_file()


@contextmanager
def about(origin: object) -> Iterator[None]:
    """Say where an input error comes from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None


def read_bytes(path: Path, limit: int = MAX_DATA_BYTES) -> bytes:
    try:
        if path.stat().st_size <= limit:
            with path.open("rb") as file:
                return file.read(limit)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    raise InputError(f"{path} is too large: such a file may hold {limit:,} bytes")


def read_json(path: Path) -> Any:
    source = read_bytes(path)
    try:
        return json.loads(source)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def parse_yaml(source: str | bytes, origin: str) -> Any:
    from ruamel.yaml import YAML, YAMLError

    try:
        values = YAML(typ="safe", pure=True).load(source)
    except (YAMLError, RecursionError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise InputError(f"{origin}{f', line {mark.line + 1}' if mark else ''}: {problem}") from None
    pending = [values]
    for _ in range(MAX_YAML_VALUES):
        if not pending:
            return values
        value = pending.pop()
        pending += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    raise InputError(f"{origin} holds more than {MAX_YAML_VALUES:,} values")


def read_yaml(path: Path, example_keys: str) -> dict[str, Any]:
    values = parse_yaml(read_bytes(path, MAX_YAML_BYTES), str(path))
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold keys such as {example_keys}, and holds {'none' if values else 'nothing'}")
    return values


def dump_yaml(values: Any, flow_style: bool | None = False) -> str:
    """With the `flow_style` None, each innermost list or mapping takes one line."""
    from ruamel.yaml import YAML

    yaml, text = YAML(pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = flow_style, 120
    yaml.dump(values, text)
    return text.getvalue()
