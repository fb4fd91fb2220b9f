"""Arrays on disk, which load without running code."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from crosslight.errors import InputError
from crosslight.writing import replacing

Arrays = dict[str, NDArray[Any]]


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
