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
from crosslight.generators.demand import HOUR
from crosslight.sim.sensors import COUNT_RANGE


def _best(values: NDArray[Any], phase: PerEnv) -> PerEnv:
    """The phase with the highest of `values` [env, phase]; a tie keeps the current one."""
    current = values[np.arange(len(phase)), phase]
    return np.where(current >= values.max(axis=1), phase, values.argmax(axis=1))


def _phase_max(traffic: Traffic, values: PerLane) -> NDArray[Any]:
    """[env, phase]: the largest value among each phase's lanes."""
    return (values[:, None, :] * traffic.green_lanes).max(axis=2)


def _cycle_order(traffic: Traffic) -> NDArray[np.int64]:
    """[phase, n]: the phases of the cycle, starting with the one that follows each phase."""
    cycle = traffic.junction.cycle
    places = [cycle.index(phase) if phase in cycle else -1 for phase in range(len(traffic.green_lanes))]
    return np.array([np.roll(cycle, -place - 1) for place in places])


class Fixed(Controller):
    """Runs through the cycle on a timetable: `green` seconds for all phases, or for each phase of the cycle."""

    decision_interval = 1

    def __init__(self, green: ArrayLike = 30) -> None:
        self.green = green

    def reset(self, traffic: Traffic) -> None:
        self._following, self._envs = _cycle_order(traffic)[:, 0], np.arange(traffic.num_envs)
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
        self.saturation_flow, self.max_cycle = saturation_flow, max_cycle  # vehicles per hour and lane; s

    def reset(self, traffic: Traffic) -> None:
        super().reset(traffic)
        self._counts, self._seconds = [traffic.entered], 0

    def plan(self, traffic: Traffic, flows: PerLane) -> NDArray[np.float64]:
        """[env, place in the cycle]: seconds of green, for flows in vehicles per hour."""
        junction = traffic.junction
        ratios = _phase_max(traffic, flows)[:, junction.cycle] / self.saturation_flow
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
        return _best(traffic.approaching(COUNT_RANGE) @ traffic.green_lanes.T, traffic.phase)


class LongestWait(Controller):
    """Serves whoever has stood longest. It does badly when the roads differ."""

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        return _best(_phase_max(traffic, traffic.longest_wait()), traffic.phase)


class MaxPressure(Controller):
    """The phase with the most vehicles coming in, less those queued on its exits (Varaiya, 2013)."""

    def __init__(self, hold: float = 20) -> None:
        self.hold = hold  # s of green at least

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        pressure = (traffic.approaching() - traffic.leaving(halted=True)) @ traffic.green_lanes.T
        phase = traffic.phase
        return np.where(traffic.green_seconds >= self.hold, _best(pressure, phase), phase)


class Actuated(Controller):
    """Gap-out: green ends once nobody is within `gap` m of a green stop line and somebody within `call` m
    of a red one. The next phase of the cycle that has such a call follows.
    """

    def __init__(self, gap: ArrayLike = 30, call: ArrayLike = 60) -> None:
        self.gap, self.call = np.reshape(gap, (-1, 1)), np.reshape(call, (-1, 1))

    def reset(self, traffic: Traffic) -> None:
        self._order, self._envs = _cycle_order(traffic), np.arange(traffic.num_envs)

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        phase, nearest = traffic.phase, traffic.nearest()
        green, order = traffic.green_lanes[phase], self._order[phase]
        extended = ((nearest <= self.gap) & green).any(axis=1)
        called = (((nearest <= self.call) & ~green) @ traffic.green_lanes.T)[self._envs[:, None], order]
        return np.where(called.any(axis=1) & ~extended, order[self._envs, called.argmax(axis=1)], phase)


class Sotl(Controller):
    """Self-organising lights (Gershenson, 2005): vehicles at red add up, second by second, to `threshold`.
    Green then ends, unless it is younger than `hold` s or a platoon of up to `platoon` is about to cross.
    """

    RED_RANGE = 80  # m
    PLATOON_RANGE = 25  # m

    def __init__(self, threshold: float = 10, hold: float = 5, platoon: int = 3) -> None:
        self.threshold, self.hold, self.platoon = threshold, hold, platoon

    def reset(self, traffic: Traffic) -> None:
        self._sums, self._time = np.zeros((traffic.num_envs, len(traffic.lanes))), traffic.time

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        phase, now = traffic.phase, traffic.time
        green = traffic.green_lanes[phase]
        self._sums = (self._sums + traffic.approaching(self.RED_RANGE) * (now - self._time)[:, None]) * ~green
        self._time = now
        urgency = self._sums @ traffic.green_lanes.T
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
