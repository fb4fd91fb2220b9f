"""A run's folder. docs/training.md describes its files."""

import hashlib
import importlib.metadata
import json
import platform
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

import crosslight
from crosslight import plugins, writing
from crosslight.errors import InputError, look_up
from crosslight.experiments.config import PRETRAINED_PREFIX, Config, load_config
from crosslight.files import MAX_TABLE_BYTES, read_bytes
from crosslight.junction import PRESETS, Junction, make_junction

FORMAT_VERSION = 1
PRETRAINED = Path(__file__).parents[1] / "pretrained"


def versions() -> dict[str, str]:
    libraries = {name: importlib.metadata.version(name) for name in ("numpy", "numba", "torch", "gymnasium")}
    return {"crosslight": crosslight.__version__, "python": platform.python_version(), **libraries}


def refuse_code(run: Path, specs: object) -> None:
    """A run may come from anybody, so the code that it names runs only if the user says so."""
    if code := sorted(set(plugins.references(specs))):
        raise InputError(
            f"the run {run} uses its author's code ({', '.join(code)}); "
            "if you trust that code, pass --trust-code (in Python, trust_code=True)"
        )


def _differences(stored: Any, given: Any, key: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(given, dict):
        for name in stored | given:
            yield from _differences(stored.get(name), given.get(name), f"{key}.{name}")
    elif stored != given:
        yield f"{key[1:]} is {stored!r} there, not {given!r}"


def _digests(config: Config) -> dict[str, str]:
    return {path: hashlib.sha256(read_bytes(Path(path), MAX_TABLE_BYTES)).hexdigest() for path in config.data_files()}


class Run:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.name = self.folder.resolve().name
        self.manifest_file = self.folder / "run.json"
        self.config_file = self.folder / "config.yaml"
        self.weights_file = self.folder / "weights.safetensors"
        self.checkpoint_file = self.folder / "checkpoint.safetensors"
        self.junction_folder = self.folder / "junction"
        self.curve_file = self.folder / "validation.csv"
        self.tensorboard_folder = self.folder / "tensorboard"

    def exists(self) -> bool:
        return self.manifest_file.exists()

    def manifest(self) -> dict[str, Any]:
        if not self.exists():
            cause = "it has no run.json" if self.folder.is_dir() else "there is no such folder"
            raise InputError(f"{self.folder} is not a run: {cause}")
        try:
            manifest = json.loads(self.manifest_file.read_bytes())
            newer = manifest["format_version"] > FORMAT_VERSION
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.manifest_file} is damaged: {error!r}") from error
        if newer:
            raise InputError(f"{self.folder} has format {manifest['format_version']}: it needs a newer Crosslight")
        return manifest

    def config(self) -> Config:
        self.manifest()
        return load_config(self.config_file)

    def config_to_resume(self, overrides: Iterable[str], trust_code: bool) -> Config:
        stored = self.config()
        if not trust_code:
            refuse_code(self.folder, stored.model_dump(exclude={"training"}))
            if not isinstance(stored.env.backend, str):  # its settings can name files to write
                raise InputError(
                    f"the run {self.folder} sets up its own backend, {stored.env.backend}: pass --trust-code"
                )
        return load_config(self.config_file, overrides)

    def junction(self) -> Junction:
        """The one that it was trained on, whatever has happened to the original file since."""
        named = self.config().env.junction
        return make_junction(named if named in PRESETS else self.junction_folder / Path(named).name)

    def require_same(self, config: Config) -> None:
        differences = list(_differences(self.config().model_dump(), config.model_dump()))
        if not differences:
            stored = self.manifest().get("files", {})
            differences = [
                f"{path} has changed" for path, digest in _digests(config).items() if stored.get(path) != digest
            ]
        if differences:
            raise InputError(f"{self.folder} was started with another config: {'; '.join(differences)}")

    def curve(self) -> pd.DataFrame | None:
        """The validation scores, if any were taken."""
        if not self.curve_file.exists():
            return None
        try:
            return pd.read_csv(self.curve_file, usecols=["steps", "seconds", "score"], dtype=float)
        except ValueError as error:
            raise InputError(f"{self.curve_file} is damaged: {error}") from error

    def require_unused(self, config: Config) -> None:
        """Refuse a folder that holds anything, but for what a start with `config` left when it was killed."""
        writing.require_writable(self.folder)
        if self.exists():
            raise InputError(f"{self.folder} already holds a run: continue it with --resume, or choose another --out")
        if self.folder.exists():
            names = {path.name for path in self.folder.iterdir() if not path.name.startswith(".")}
            begun = names - {"junction"} == {"config.yaml"}
            if names and not (begun and self.config_file.read_bytes() == config.to_yaml().encode()):
                raise InputError(f"{self.folder} is not empty: choose another --out")

    def create(self, config: Config) -> None:
        self.require_unused(config)
        writing.write_text(self.config_file, config.to_yaml())
        if config.env.junction not in PRESETS:
            self.junction_folder.mkdir(exist_ok=True)
            shutil.copyfile(config.env.junction, self.junction_folder / Path(config.env.junction).name)
        manifest = {"format_version": FORMAT_VERSION, "versions": versions(), "files": _digests(config)}
        writing.write_text(self.manifest_file, json.dumps(manifest, indent=2) + "\n")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other trainers out. The lock goes when the process does, however that happens."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.folder / ".lock", blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InputError(f"another process is training in {self.folder}") from None
        try:
            yield
        finally:
            lock.release()


def find_run(name: str | Path) -> Run:
    """A folder to read, or `pretrained:NAME` for an agent that comes with Crosslight."""
    if not str(name).startswith(PRETRAINED_PREFIX):
        return Run(name)
    shipped = {folder.name.removeprefix("pretrained-"): folder for folder in sorted(PRETRAINED.iterdir())}
    return Run(look_up("pretrained agent", str(name).removeprefix(PRETRAINED_PREFIX), shipped))
