"""The seam to other simulators. It is one second wide: lights and entrants in, vehicles out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosslight.envs.backends.engine import Engine
from crosslight.junction import Junction
from crosslight.sim import seam
from crosslight.sim.signal import lights, show
from crosslight.sim.state import State, per_env


class Report(NamedTuple):
    """The road after a second.

    An entrant that is listed has entered. A vehicle that is no longer listed and has not `left` was removed,
    and never counts as served. One that has `left` may be listed a last time, to give its final speed.
    """

    vehicles: NDArray[np.void]  # VEHICLE records
    left: Sequence[int] = ()  # ids that reached the end of their exit arm
    signal: tuple[NDArray[np.int8], int, int] | None = None  # from a backend that runs the lights itself; see `show`


class View(NamedTuple):
    """A square of ground, seen from above with north at the top."""

    east: float  # m from the junction's centre to its own
    south: float
    side: float  # m
    pixels: int  # along a side


class Backend(ABC):
    """Moves the vehicles of one junction. Signal, backlog, delay, observations and rewards are not its job."""

    max_envs: int | None = None  # that a batch may have
    exclusive = False  # if true, an env must be closed before the next one is reset
    picture_size = 0  # if it has cameras of its own, the default `size` of the observation `camera`
    keeps_backlog = False  # if true, `step` is given each vehicle once, as it arrives, to let in when it can

    def __init__(self, junction: Junction) -> None:
        self.junction = junction

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Clear the road. Connect to the simulator here, not in the constructor."""

    @abstractmethod
    def step(self, lights: NDArray[np.int8], entrants: NDArray[np.void]) -> Report:
        """Drive for a second under `lights` (per movement: 0 red, 1 yellow, 2 green), then let entrants in.

        `entrants` holds at most one VEHICLE per lane. One that finds no room is offered again.
        """

    def probe(self) -> None:  # noqa: B027 (optional)
        """Raise an error if the simulator is out of reach. An evaluation asks before it starts its work."""

    def mount_cameras(self, views: list[View]) -> None:
        """For a backend with a `picture_size`: called before `reset`, if pictures will be wanted."""
        raise NotImplementedError

    def pictures(self) -> list[NDArray[np.uint8]]:
        """What each of those views shows now, as [channel, row, column] in RGB."""
        raise NotImplementedError

    def close(self) -> None:  # noqa: B027 (optional)
        """Release the simulator. This may be called twice, and before `reset`."""


class Outside(Engine):
    """Runs the shared rules from Python, around one `Backend` per env."""

    def __init__(self, backends: list[Backend]) -> None:
        super().__init__()
        self.backends = backends
        self.filming = backends if backends[0].picture_size else []

    def begin(self, envs: NDArray[np.int64], keys: NDArray[np.uint64]) -> None:
        for env, key in zip(envs.tolist(), keys.tolist(), strict=True):
            self.backends[env].reset(key % 2**31)

    def second(self, state: State) -> None:
        seam.open_seconds(state)
        showing = lights(state)
        for env in np.flatnonzero(per_env(state.blocks["clock"]["running"], len(self.backends))).tolist():
            backend = self.backends[env]
            report = backend.step(showing[env], seam.wanting_in(state, env, backend.keeps_backlog))
            if report.signal is not None:
                show(state, env, *report.signal)
            vehicles = np.ascontiguousarray(report.vehicles, seam.VEHICLE)
            seam.absorb(state, env, vehicles, np.array(report.left, np.int32))
        seam.close_seconds(state)

    def probe(self) -> None:
        self.backends[0].probe()

    def close(self) -> None:
        for backend in self.backends:
            backend.close()
