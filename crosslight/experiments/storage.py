"""Files that are whole or absent, and arrays that load without running code."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from crosslight.errors import InputError

Arrays = dict[str, NDArray[Any]]


def require_writable(folder: Path) -> None:
    """Say so before the work, not after it."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{existing} is a file, not a folder")
    if not os.access(existing, os.W_OK):
        raise InputError(f"there is no permission to write in {existing}")


def require_free(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    """Refuse a folder that could not be written, or that already holds one of the files."""
    require_writable(folder)
    for name in names:
        if (folder / name).is_dir() or ((folder / name).exists() and not overwrite):
            raise InputError(f"{folder / name} already exists: choose another --out, or pass --overwrite")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to write. It takes the place of `path` only once it is whole and on disk."""
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)  # it could be a link to some other file
    try:
        yield partial
        with partial.open("ab") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def _checksum(arrays: Mapping[str, NDArray[Any]]) -> str:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(f"{name}{arrays[name].dtype}{arrays[name].shape}".encode(), checksum)
        checksum = zlib.crc32(arrays[name].ravel().data, checksum)
    return str(checksum)


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    dense = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    try:
        with replacing(path) as partial:
            safetensors.numpy.save_file(dense, partial, {"crc32": _checksum(dense)})
    except safetensors.SafetensorError as error:
        raise OSError(f"cannot write {path}: {error}") from error


def read_arrays(path: Path) -> Arrays:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
            stated = (file.metadata() or {}).get("crc32")
    except (safetensors.SafetensorError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if stated != _checksum(arrays):
        raise InputError(f"{path} is damaged: its contents do not match its checksum")
    return arrays


def nest(**groups: Mapping[str, NDArray[Any]]) -> Arrays:
    return {f"{group}.{name}": array for group, arrays in groups.items() for name, array in arrays.items()}


def group(arrays: Arrays, name: str) -> Arrays:
    return {key.removeprefix(f"{name}."): array for key, array in arrays.items() if key.startswith(f"{name}.")}


def from_json(value: Any) -> NDArray[np.uint8]:
    """Plain values as an array, so that the checksum covers them too."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def to_json(array: NDArray[np.uint8]) -> Any:
    return json.loads(array.tobytes())
