"""From a name, a `file.py:object` reference or a mapping of settings to the thing itself."""

import functools
import hashlib
import importlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from crosslight.errors import InputError, look_up, unknown

_REFERENCE = re.compile(r"(?P<source>.+\.py|\w[\w.]*):(?P<name>[A-Za-z_]\w*)")


def is_reference(text: object) -> bool:
    return isinstance(text, str) and _REFERENCE.fullmatch(text) is not None


def references(spec: object) -> Iterator[str]:
    """Every reference to code inside a spec, however deeply nested."""
    if isinstance(spec, Mapping):
        spec = list(spec.values())
    if isinstance(spec, list | tuple):
        for part in spec:
            yield from references(part)
    elif is_reference(spec):
        yield str(spec)


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    # An edited file is a new module; an unchanged one runs only once.
    name = f"crosslight_plugin_{hashlib.sha256(bytes(path.resolve()) + path.read_bytes()).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)
        sys.path.append(str(path.resolve().parent))  # for the modules beside it
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def load(reference: str) -> Any:
    """The object that `file.py:name` or `package.module:name` stands for. This runs that code."""
    source, _, name = reference.rpartition(":")
    try:
        module = _import_file(Path(source)) if source.endswith(".py") else importlib.import_module(source)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"cannot load {reference}: {error}") from error
    if not hasattr(module, name):
        raise unknown(f"name in {source}", name, (known for known in vars(module) if known[0] != "_"))
    return getattr(module, name)


def with_settings(label: str, target: Callable[..., Any], settings: Mapping[str, Any]) -> Callable[..., Any]:
    """`target` with keyword arguments bound, each of which it must know."""
    parameters = inspect.signature(target).parameters
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in settings:
            if key not in parameters:
                raise unknown(f"setting of {label}", key, parameters)
    return functools.partial(target, **settings) if settings else target


def split(kind: str, spec: Any) -> tuple[Any, dict[str, Any]]:
    """A spec's name and its settings."""
    if not isinstance(spec, Mapping):
        return spec, {}
    if "name" not in spec:
        raise InputError(f"the {kind} {dict(spec)} needs a key 'name'")
    return spec["name"], {key: value for key, value in spec.items() if key != "name"}


def build(kind: str, spec: Any, built_in: Mapping[str, Callable[..., Any]], *arguments: Any) -> Any:
    """What a spec describes.

    Built-in factories and the user's classes are called, with `arguments` and the settings. The user's
    functions are too if there are `arguments`; otherwise they are the thing itself, as is any other object.
    """
    name, settings = split(kind, spec)
    is_built_in = isinstance(name, str) and not is_reference(name)
    target = look_up(kind, name, built_in) if is_built_in else load(name) if isinstance(name, str) else name
    if not callable(target):
        if settings:
            raise InputError(f"the {kind} {name!r} takes no settings")
        return target
    bound = with_settings(f"the {kind} {name!r}", target, settings)
    if not (is_built_in or arguments or inspect.isclass(target)):
        return bound
    try:
        inspect.signature(bound).bind(*arguments)
    except TypeError as error:
        raise InputError(f"the {kind} {name!r}: {error}") from error
    return bound(*arguments)
