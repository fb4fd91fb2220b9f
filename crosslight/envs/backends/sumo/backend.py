"""SUMO moves the vehicles. It gets the same junction and arrivals as the emulator, and the shared signal's lights."""

import functools
import os
import tempfile
import weakref
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np
from numpy.typing import NDArray

from crosslight.envs.backends.markup import add
from crosslight.envs.backends.outside import Backend, Report
from crosslight.envs.backends.remote import Remote
from crosslight.envs.backends.sumo import check_program, network, require_sumo
from crosslight.junction import Junction
from crosslight.junction.geometry import course
from crosslight.sim.seam import VEHICLE

# Nobody is ever teleported or dropped, and nobody grows impatient enough to take another's right of way.
OPTIONS = {"time-to-teleport": "-1", "collision.action": "warn", "time-to-impatience": "0", "xml-validation": "never"}
BASE_TYPE = {"id": "base", "speedDev": 0}
EMERGENCY = 2  # times a driver's deceleration


def routes_xml(junction: Junction) -> Element:
    routes = Element("routes")
    for movement in junction.movements:
        add(routes, "route", id="_".join(movement), edges=" ".join(network.edges_of(movement)))
    return routes


class _RemoteSession(Remote):
    def __init__(self) -> None:
        super().__init__(Path(__file__).with_name("session.py"), "Session")
        self.start, self.step = (functools.partial(self.call, method) for method in ("start", "step"))


def _release(session: Any, folder: tempfile.TemporaryDirectory[str], owner: int) -> None:
    if os.getpid() == owner:  # a forked child has no business with its parent's simulation
        session.stop()
        folder.cleanup()


class Sumo(Backend):
    """With a `program`, SUMO runs the lights itself. `tripinfo` is a file for SUMO's record of the latest episode."""

    max_envs = 64  # each but the first is a process
    keeps_backlog = True  # so that SUMO's own departDelay is whole

    def __init__(self, junction: Junction, program: str | None = None, tripinfo: str | None = None) -> None:
        require_sumo()
        if program is not None:
            check_program(program)
        super().__init__(junction)
        self._program, self._tripinfo, self._stages = program, tripinfo, list(network.stages(junction))
        self._ways = {
            (link.lane, junction.movements.index(link.movement)): (
                "_".join(link.movement),
                network.entry_lane(junction, link),
                course(junction, link.movement).end,
            )
            for link in junction.links
        }
        self._states: dict[bytes, str] = {}
        self._release: Any = None

    def _connect(self) -> None:
        from crosslight.envs.backends.sumo import session

        self._session: Any = _RemoteSession() if session.libsumo.simulation.isLoaded() else session.Session()
        self._folder = tempfile.TemporaryDirectory(prefix="crosslight-sumo-")
        self._release = weakref.finalize(self, _release, self._session, self._folder, os.getpid())
        routes = routes_xml(self.junction)
        add(routes, "vType", **BASE_TYPE)
        Path(self._folder.name, "net.xml").write_bytes(network.network_xml(self.junction, self._program or "static"))
        Path(self._folder.name, "routes.xml").write_bytes(tostring(routes))

    def reset(self, seed: int) -> None:
        if self._release is None:
            self._connect()
        folder = Path(self._folder.name)
        options = OPTIONS | {"net-file": folder / "net.xml", "additional-files": folder / "routes.xml", "seed": seed}
        if self._tripinfo:
            options |= {"tripinfo-output": self._tripinfo, "precision": 6}
        arguments = [f"--{name}={value}" for name, value in options.items()]
        self._session.start([*arguments, "--no-step-log", "--no-warnings"], network.CENTRE)
        self._known: dict[int, tuple[Any, ...]] = {}  # each vehicle's fields before and after those that change
        self._phase, self._switches = self.junction.cycle[0], 0

    def _own_signal(self, stage: int) -> tuple[NDArray[np.int8], int, int]:
        lights, phase, _ = self._stages[stage]
        self._phase, self._switches = phase, self._switches + (phase != self._phase)
        return np.array(lights, np.int8), phase, self._switches

    def step(self, lights: NDArray[np.int8], entrants: NDArray[np.void]) -> Report:
        newcomers, known = [], self._known
        for number, lane, movement, _, _, _, *build in entrants.tolist():
            known[number] = (number, lane, movement), tuple(build)
            factor, *driver = build
            newcomers.append((number, *self._ways[lane, movement], factor, (*driver, EMERGENCY * driver[1])))
        if (key := lights.tobytes()) not in self._states:
            self._states[key] = network.signal_state(self.junction, lights.tolist())
        rows, left, stage = self._session.step(None if self._program else self._states[key], newcomers)
        vehicles = np.array([known[row[0]][0] + row[1:] + known[row[0]][1] for row in rows], VEHICLE)
        for number in left:
            del known[number]
        return Report(vehicles, left, self._own_signal(stage) if self._program else None)

    def close(self) -> None:
        if self._release is not None:
            self._release()
            self._release = None
