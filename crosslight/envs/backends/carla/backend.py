"""CARLA moves the vehicles. It gets the same arrivals as the emulator, and the shared signal's lights."""

import hashlib
import importlib.util
import os
import tempfile
import warnings
import weakref
from dataclasses import replace
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from numpy.typing import NDArray

from crosslight.envs.backends.carla.options import PROBE_SECONDS, UNREACHABLE, Before, Options
from crosslight.envs.backends.outside import Backend, Report, View
from crosslight.envs.backends.remote import ProcessEndedError, Remote
from crosslight.errors import InputError
from crosslight.junction import Junction
from crosslight.sim.sensors import COUNT_RANGE

SESSION = Path(__file__).with_name("session.py")


class _Hold:
    """One env's exclusive use of a server, through a `Session` in another process."""

    def __init__(self, options: Options, source: Path) -> None:
        self._options, self._source, self._owner = options, source, os.getpid()
        self.before: Before | None = None  # how the server was found, once it may have been changed
        address = f"{options.host.replace('localhost', '127.0.0.1')}:{options.port}:{Path.home()}"
        name = f"crosslight-carla-{hashlib.sha256(address.encode()).hexdigest()[:16]}.lock"
        self._lock = filelock.FileLock(Path(tempfile.gettempdir(), name), blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise InputError(f"another env is using {options.server}: close it, or start a second server") from None
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (closed on release)
        self._remote = Remote(source, "Session", self._output)

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            return self._remote.call(method, *arguments)
        except RuntimeError as error:  # the client's only kind
            cause = str(error)
        except ProcessEndedError as error:
            self._output.seek(0)
            last_words = self._output.read().decode(errors="replace").strip().splitlines()[-1:]
            cause = ", after printing: ".join([str(error), *last_words])
        if "time-out" in cause:
            raise ConnectionError(f"{self._options.server} stopped answering; for a slow one, raise its timeout")
        raise ConnectionError(f"CARLA's client failed in its work with {self._options.server}: {cause}")

    def release(self) -> None:
        """A client that crashed has put nothing back, so a new one does."""
        if os.getpid() != self._owner:  # a forked child has no business with its parent's server
            return
        status = self._remote.stop()
        try:
            if status == UNREACHABLE:
                raise ConnectionError
            if status != 0 and self.before is not None:
                self._remote = Remote(self._source, "Session", self._output)
                self.call("connect", replace(self._options, timeout=min(self._options.timeout, PROBE_SECONDS)))
                self.call("restore", self.before)
        except OSError:
            warnings.warn(f"could not tidy up {self._options.server}: if it still runs, restart it", stacklevel=1)
        finally:
            self._remote.stop()
            self._output.close()
            self._lock.release()


class Carla(Backend):
    """docs/carla.md describes the settings."""

    max_envs = 1
    exclusive = True
    picture_size = 256
    session_file = SESSION

    def __init__(
        self,
        junction: Junction,
        host: str = "127.0.0.1",
        port: int = 2000,
        town: str | None = None,
        junction_id: int | None = None,
        rendering: bool | None = None,
        timeout: float = 10,
        traffic_manager_port: int | None = None,
    ) -> None:
        if importlib.util.find_spec("carla") is None:
            raise InputError("CARLA's client is not installed. In Crosslight's folder, run: pip install '.[carla]'")
        super().__init__(junction)
        self.options = Options(host, port, town, junction_id, rendering, timeout, traffic_manager_port)
        self._views: list[View] = []
        self._release: Any = None

    def mount_cameras(self, views: list[View]) -> None:
        if self.options.rendering is False:
            raise InputError(
                "cameras need rendering: leave out the backend's rendering: false, or observe counts or lanes"
            )
        self._views = views

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call the session. Whatever goes wrong, the server is handed back before the error goes on."""
        if self._release is None:
            raise ConnectionError(f"there is no connection to {self.options.server}: call reset()")
        try:
            return self._hold.call(method, *arguments)
        except BaseException:
            self.close()
            raise

    def connect(self) -> str:
        """Returns the server's version."""
        self._hold = _Hold(self.options, self.session_file)
        self._release = weakref.finalize(self, self._hold.release)
        return str(self.ask("connect", self.options))

    def take_over(self) -> None:
        self._hold.before = before = self.ask("load", self.junction, self._views)
        if before.vehicles:
            others = f"{self.options.server} has {before.vehicles} vehicles of other clients"
            warnings.warn(f"{others}, which can block lanes and are not counted", stacklevel=1)
        self.ask("take_over", before)
        if (shortest := self.ask("shortest_approach")) < min(
            COUNT_RANGE, *(arm.length - 1 for arm in self.junction.arms)
        ):
            warnings.warn(
                f"an approach is only {shortest:.0f} m long here: a longer queue is out of sight", stacklevel=1
            )

    def probe(self) -> None:
        self.connect()
        self.close()

    def reset(self, seed: int) -> None:
        if self._release is None:
            self.connect()
            self.take_over()
        self.ask("reset", seed)

    def step(self, lights: NDArray[np.int8], entrants: NDArray[np.void]) -> Report:
        return self.ask("step", lights.tolist(), entrants)

    def pictures(self) -> list[NDArray[np.uint8]]:
        return self.ask("pictures")

    def close(self) -> None:
        if self._release is not None:
            release, self._release = self._release, None
            release()
