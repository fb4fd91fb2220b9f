"""Writing files so that nothing is lost: each is whole or absent, and none is replaced unasked."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from crosslight.errors import InputError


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


def require_file(path: Path, endings: Collection[str], overwrite: bool) -> None:
    """The same for one file, whose format its ending must tell."""
    if path.suffix.lower() not in endings:
        raise InputError(f"cannot tell the format of {path}: end it in {', '.join(endings)}")
    require_free(path.parent, [path.name], overwrite)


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
