"""A job travels with every file that it needs, and its run comes back as bytes, so workers share no disk."""

import hashlib
import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import crosslight
from crosslight import plugins
from crosslight.errors import InputError
from crosslight.experiments.config import Config, anchored, map_files
from crosslight.experiments.run import Run, find_run
from crosslight.experiments.training import train
from crosslight.files import MAX_TABLE_BYTES, read_bytes

DIGEST_FILE = "inputs.sha256"

Files = dict[str, bytes]  # by relative path


class Parcel(NamedTuple):
    version: str
    values: dict[str, Any]  # a config's, with its files named as in `files`
    files: Files
    digest: str  # of the files that the config names


def _write(files: Files, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def pack(config: Config) -> Parcel:
    """Files from one folder stay together. Python files bring those beside them, which they may import."""
    files, folders, digest = Files(), dict[Path, int](), hashlib.sha256()

    def include(path: Path, named: bool = True) -> str:
        name = f"{folders.setdefault(path.parent, len(folders))}/{path.name}"
        files[name] = read_bytes(path, MAX_TABLE_BYTES)
        digest.update(files[name] * named)
        return name

    def moved(text: str) -> str:
        if not plugins.is_reference(text):
            return include(Path(text))
        source, _, name = text.rpartition(":")
        for path in Path(source).parent.glob("*.py"):
            include(path, named=False)
        return f"{include(Path(source))}:{name}"

    values = map_files(config.model_dump(), moved)
    if config.training.start_from is not None:
        start = find_run(config.training.start_from)
        include(start.manifest_file)
        values["training"]["start_from"] = include(start.weights_file).partition("/")[0]
    return Parcel(crosslight.__version__, values, files, digest.hexdigest())


def pack_unchanged(config: Config, digest: str) -> Parcel:
    """`digest` is that of the config's files when the sweep began."""
    if (parcel := pack(config)).digest != digest:
        raise InputError("a file that its config names changed during the sweep")
    return parcel


def work(parcel: Parcel) -> Files:
    """On a worker: train, and return the run but for the files that name paths."""
    if parcel.version != crosslight.__version__:
        raise InputError(f"a worker has Crosslight {crosslight.__version__}, and this machine {parcel.version}")
    with tempfile.TemporaryDirectory() as scratch:
        _write(parcel.files, Path(scratch))
        values = {key: anchored(value, Path(scratch)) for key, value in parcel.values.items()}
        run = train(Config.parse(values), Path(scratch, "run"), progress_bar=False)
        paths = [run.weights_file, run.curve_file, *run.tensorboard_folder.rglob("*")]
        return {path.relative_to(run.folder).as_posix(): path.read_bytes() for path in paths if path.is_file()}


def unpack(files: Files, digest: str, config: Config, run: Run) -> None:
    """The run's folder appears whole, or not at all."""
    pack_unchanged(config, digest)
    partial = Run(run.folder.with_name(f".{run.name}.partial"))
    shutil.rmtree(partial.folder, ignore_errors=True)
    partial.folder.mkdir(parents=True)
    partial.create(config)
    _write(files | {DIGEST_FILE: digest.encode()}, partial.folder)
    partial.folder.rename(run.folder)
