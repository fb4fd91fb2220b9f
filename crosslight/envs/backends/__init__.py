"""What moves the vehicles: the emulator, or an outside simulator behind `Backend`."""

from collections.abc import Callable
from typing import Any

from crosslight import plugins
from crosslight.envs.backends.carla.backend import Carla
from crosslight.envs.backends.emulator import Emulator
from crosslight.envs.backends.engine import Engine
from crosslight.envs.backends.outside import Backend, Outside, Report, View
from crosslight.envs.backends.sumo.backend import Sumo
from crosslight.errors import InputError, whole_number
from crosslight.junction import Junction
from crosslight.sim.seam import VEHICLE

__all__ = ["VEHICLE", "Backend", "Report", "View", "is_emulator", "make_engine", "traits"]

BACKENDS: dict[str, Callable[..., Any]] = {"emulator": lambda junction: None, "sumo": Sumo, "carla": Carla}


def is_emulator(spec: Any) -> bool:
    return bool(plugins.split("backend", spec)[0] == "emulator")


def traits(spec: Any) -> type[Backend]:
    """A backend's class, as far as it can be told without running a user's code."""
    name = plugins.split("backend", spec)[0]
    known = BACKENDS.get(name) if isinstance(name, str) else name
    return known if isinstance(known, type) and issubclass(known, Backend) else Backend


def make_engine(spec: Any, junction: Junction, num_envs: int, threads: int) -> Engine:
    """`spec` names the emulator, or a class that is built once for each env, from the junction."""
    first = plugins.build("backend", spec, BACKENDS, junction)
    if is_emulator(spec):
        return Emulator(threads)
    if not isinstance(first, Backend):
        raise InputError(f"a backend is a name or a subclass of Backend, not {spec!r}")
    whole_number("num_envs on this backend", num_envs, 1, first.max_envs or num_envs)
    return Outside([first, *(plugins.build("backend", spec, BACKENDS, junction) for _ in range(num_envs - 1))])
