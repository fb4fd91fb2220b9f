"""Classical signal control, batched. These see only what roadside sensors would.

A setting that is an array gives each env its own value, which is how tuning tries many at once.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crosslight.agents.controller import Controller
from crosslight.envs.traffic import PerEnv, PerLane, Traffic
from crosslight.errors import InputError, number
from crosslight.junction.description import FIXED_GREEN
from crosslight.sim.sensors import COUNT_RANGE
from crosslight.units import HOUR


def _best(values: NDArray[Any], phase: PerEnv) -> PerEnv:
    """The phase with the highest of `values` [env, phase]; a tie keeps the current one."""
    current = values[np.arange(len(phase)), phase]
    return np.where(current >= values.max(axis=1), phase, values.argmax(axis=1))


def _phase_sums(serves: NDArray[np.bool_], values: PerLane) -> NDArray[Any]:
    """[env, phase]: the total over the lanes that each phase serves."""
    return np.einsum("epl,el->ep", serves, values)


def _phase_max(serves: NDArray[np.bool_], values: PerLane) -> NDArray[Any]:
    return (values[:, None, :] * serves).max(axis=2)


def _checked(name: str, value: ArrayLike) -> NDArray[np.float64]:
    values = np.asarray(value)
    if values.dtype.kind not in "iuf" or not (values >= 0).all():
        raise InputError(f"{name} must be a number, 0 or more, not {value!r}")
    return values.astype(float)


def _cycle_order(traffic: Traffic) -> NDArray[np.int64]:
    """[phase, n]: the phases of the cycle, starting with the one that follows each phase."""
    cycle = traffic.junction.cycle
    places = [cycle.index(phase) if phase in cycle else -1 for phase in range(len(traffic.green_lanes))]
    return np.array([np.roll(cycle, -place - 1) for place in places])


class Fixed(Controller):
    """Runs through the cycle on a timetable: `green` seconds for all phases, or for each phase of the cycle."""

    decision_interval = 1

    def __init__(self, green: ArrayLike = FIXED_GREEN) -> None:
        self.green = _checked("green", green)

    def reset(self, traffic: Traffic) -> None:
        self._following, self._envs = _cycle_order(traffic)[:, 0], np.arange(traffic.num_envs)
        if self.green.shape[-1:] not in ((), (len(traffic.junction.cycle),)):
            raise InputError(
                f"green must be one number, or one for each of the cycle's {len(traffic.junction.cycle)} phases"
            )
        self._greens = np.zeros((traffic.num_envs, len(traffic.green_lanes)))
        self._greens[:, traffic.junction.cycle] = self.green

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        phase = traffic.phase
        return np.where(traffic.green_seconds >= self._greens[self._envs, phase], self._following[phase], phase)


class Webster(Fixed):
    """A timetable by Webster's formula (1958), worked out afresh from the flows measured at the entries."""

    RETIME = 60  # s between plans
    WINDOWS = 2  # a plan rests on the flows of this many such periods
    START_UP = 2  # s of each green lost in getting a queue moving

    def __init__(self, saturation_flow: float = 2000, max_cycle: float = 120) -> None:
        super().__init__(green=20)
        self.saturation_flow = number("saturation_flow", saturation_flow, 100, 5000)  # vehicles per hour and lane
        self.max_cycle = number("max_cycle", max_cycle, 10, 3600)  # s

    def reset(self, traffic: Traffic) -> None:
        super().reset(traffic)
        self._counts, self._seconds = [traffic.entered], 0

    def plan(self, traffic: Traffic, flows: PerLane) -> NDArray[np.float64]:
        """[env, place in the cycle]: seconds of green, for flows in vehicles per hour."""
        junction = traffic.junction
        ratios = _phase_max(traffic.green_lanes, flows)[:, junction.cycle] / self.saturation_flow
        total, lost = ratios.sum(axis=1, keepdims=True), len(junction.cycle) * (junction.clearance + self.START_UP)
        cycle = np.minimum((1.5 * lost + 5) / np.maximum(1 - total, 1e-9), self.max_cycle)
        effective = (cycle - lost) * ratios / np.maximum(total, 1e-9)
        return np.maximum(np.round(effective + self.START_UP), junction.min_green)

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        if self._seconds and self._seconds % self.RETIME == 0:
            self._counts = [*self._counts[-self.WINDOWS :], traffic.entered]
            flows = (self._counts[-1] - self._counts[0]) * HOUR / (self.RETIME * (len(self._counts) - 1))
            self._greens[:, traffic.junction.cycle] = self.plan(traffic, flows)
        self._seconds += 1
        return super().act(observation, traffic)


class Greedy(Controller):
    """Gives green to the busier road. It thrashes when the roads are equally busy."""

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        return _best(_phase_sums(traffic.serves(), traffic.approaching(COUNT_RANGE)), traffic.phase)


class LongestWait(Controller):
    """Serves whoever has stood longest. It does badly when the roads differ."""

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        return _best(_phase_max(traffic.serves(), traffic.longest_wait()), traffic.phase)


class MaxPressure(Controller):
    """The phase with the most vehicles coming in, less those queued on its exits (Varaiya, 2013)."""

    def __init__(self, hold: float = 20) -> None:
        self.hold = _checked("hold", hold)  # s of green at least

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        pressure = _phase_sums(traffic.serves(), traffic.approaching() - traffic.leaving(halted=True))
        phase = traffic.phase
        return np.where(traffic.green_seconds >= self.hold, _best(pressure, phase), phase)


class Actuated(Controller):
    """Gap-out: green ends once nobody is within `gap` m of a green stop line and somebody within `call` m
    of a red one. The next phase of the cycle that has such a call follows.
    """

    def __init__(self, gap: ArrayLike = 30, call: ArrayLike = 60) -> None:
        self.gap, self.call = _checked("gap", gap).reshape(-1, 1), _checked("call", call).reshape(-1, 1)

    def reset(self, traffic: Traffic) -> None:
        self._order, self._envs = _cycle_order(traffic), np.arange(traffic.num_envs)

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        phase, nearest, serves = traffic.phase, traffic.nearest(), traffic.serves()
        green, order = serves[self._envs, phase], self._order[phase]
        extended = ((nearest <= self.gap) & green).any(axis=1)
        called = _phase_sums(serves, (nearest <= self.call) & ~green)[self._envs[:, None], order]
        return np.where(called.any(axis=1) & ~extended, order[self._envs, called.argmax(axis=1)], phase)


class Sotl(Controller):
    """Self-organising lights (Gershenson, 2005): vehicles at red add up, second by second, to `threshold`.
    Green then ends, unless it is younger than `hold` s or a platoon of up to `platoon` is about to cross.
    """

    RED_RANGE = 80  # m
    PLATOON_RANGE = 25  # m

    def __init__(self, threshold: float = 10, hold: float = 5, platoon: int = 3) -> None:
        self.threshold, self.hold, self.platoon = map(
            _checked, ("threshold", "hold", "platoon"), (threshold, hold, platoon)
        )

    def reset(self, traffic: Traffic) -> None:
        self._sums, self._time = np.zeros((traffic.num_envs, len(traffic.lanes))), traffic.time

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        phase, now, serves = traffic.phase, traffic.time, traffic.serves()
        green = serves[np.arange(len(phase)), phase]
        self._sums = (self._sums + traffic.approaching(self.RED_RANGE) * (now - self._time)[:, None]) * ~green
        self._time = now
        urgency = _phase_sums(serves, self._sums)
        crossing = (traffic.approaching(self.PLATOON_RANGE) * green).max(axis=1)
        protected = (traffic.green_seconds < self.hold) | ((crossing > 0) & (crossing <= self.platoon))
        return np.where((urgency.max(axis=1) >= self.threshold) & ~protected, urgency.argmax(axis=1), phase)


class SumoProgram(Controller):
    """Leaves the lights to one of SUMO's own programs."""

    def __init__(self, program: str) -> None:
        self.backend = {"name": "sumo", "program": program}

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        return traffic.phase


SUMO_PROGRAMS: dict[str, Callable[..., Controller]] = {
    "sumo-actuated": partial(SumoProgram, "actuated"),
    "sumo-delay-based": partial(SumoProgram, "delay_based"),
}
BASELINES: dict[str, Callable[..., Controller]] = {
    "fixed": Fixed,
    "greedy": Greedy,
    "longest-wait": LongestWait,
    "webster": Webster,
    "max-pressure": MaxPressure,
    "sotl": Sotl,
    "actuated": Actuated,
}
