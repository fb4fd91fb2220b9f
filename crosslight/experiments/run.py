"""A run's folder. docs/training.md describes its files."""

import importlib.metadata
import json
import platform
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

import crosslight
from crosslight import plugins
from crosslight.errors import InputError
from crosslight.experiments import storage
from crosslight.experiments.config import Config, load_config

FORMAT_VERSION = 1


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


class Run:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.name = self.folder.resolve().name
        self.manifest_file = self.folder / "run.json"
        self.config_file = self.folder / "config.yaml"
        self.weights_file = self.folder / "weights.safetensors"
        self.checkpoint_file = self.folder / "checkpoint.safetensors"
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
            refuse_code(self.folder, stored.model_dump())
        return load_config(self.config_file, overrides)

    def curve(self) -> pd.DataFrame | None:
        """The validation scores, if any were taken."""
        if not self.curve_file.exists():
            return None
        try:
            return pd.read_csv(self.curve_file, usecols=["steps", "seconds", "score"], dtype=float)
        except ValueError as error:
            raise InputError(f"{self.curve_file} is damaged: {error}") from error

    def require_unused(self, config: Config | None = None) -> None:
        """Refuse a folder that holds anything, but for what a start with `config` left when it was killed."""
        storage.require_writable(self.folder)
        if self.exists():
            raise InputError(f"{self.folder} already holds a run: continue it with --resume, or choose another --out")
        if self.folder.exists():
            names = {path.name for path in self.folder.iterdir() if not path.name.startswith(".")}
            if config and names == {"config.yaml"} and self.config_file.read_bytes() == config.to_yaml().encode():
                return
            if names:
                raise InputError(f"{self.folder} is not empty: choose another --out")

    def create(self, config: Config) -> None:
        self.require_unused(config)
        storage.write_text(self.config_file, config.to_yaml())
        manifest = {"format_version": FORMAT_VERSION, "versions": versions()}
        storage.write_text(self.manifest_file, json.dumps(manifest, indent=2) + "\n")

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
