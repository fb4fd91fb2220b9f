"""Observations. `counts` and `lanes` are read inside the kernel; a user's own is a function of `Traffic`."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from crosslight import plugins
from crosslight.envs.camera import Camera
from crosslight.envs.observer import Observation
from crosslight.envs.traffic import Traffic
from crosslight.errors import InputError, whole_number
from crosslight.junction import APPROACHES, Junction
from crosslight.sim import sensors


class Counts(Observation):
    """Vehicles within 60 m of the stop line on north, east, south and west (or on each lane), then the phase."""

    def __init__(self, per_lane: bool = False) -> None:
        self.reading = sensors.LANE_COUNTS if per_lane else sensors.COUNTS

    def _lanes_counted(self, junction: Junction) -> list[int]:
        """By each number."""
        lanes = dict.fromkeys(APPROACHES, 0) | {arm.name: len(arm.lanes) for arm in junction.arms}
        return [*lanes.values()] if self.reading == sensors.COUNTS else [1] * sum(lanes.values())

    def reading_size(self, junction: Junction) -> int:
        return len(self._lanes_counted(junction)) + 1

    def attach(self, traffic: Traffic) -> spaces.Box:
        junction = traffic.junction
        bumper_to_bumper = sensors.COUNT_RANGE // junction.driver.length + 2  # with a false detection
        high = [
            *(max(lanes, 1) * bumper_to_bumper for lanes in self._lanes_counted(junction)),
            len(junction.phases) - 1,
        ]
        return spaces.Box(0, np.array(high, np.float32), dtype=np.float32)


class Lanes(Observation):
    """Occupancy and speed in cells along each lane, then the phase (one-hot), its age and the change timer."""

    def __init__(self, cells: int = 15, waits: bool = False) -> None:
        self.cells = whole_number("cells", cells, 1, 200)
        self.reading = sensors.LANES_AND_WAITS if waits else sensors.LANES

    def reading_size(self, junction: Junction) -> int:
        waits = len(junction.movements) if self.reading == sensors.LANES_AND_WAITS else 0
        return 2 * self.cells * sum(len(arm.lanes) for arm in junction.arms) + len(junction.phases) + 2 + waits

    def attach(self, traffic: Traffic) -> spaces.Box:
        return spaces.Box(0, 1, (self.reading_size(traffic.junction),), np.float32)


class FromFunction(Observation):
    """A user's function that gives an array of numbers for each env."""

    def __init__(self, function: Callable[[Traffic], ArrayLike]) -> None:
        self.function = function

    def attach(self, traffic: Traffic) -> spaces.Box:
        return spaces.Box(-np.inf, np.inf, self(traffic).shape[1:], np.float32)

    def __call__(self, traffic: Traffic) -> Any:
        values = np.array(self.function(traffic), np.float32)
        if values.ndim < 2 or len(values) != traffic.num_envs:
            raise InputError(f"an observation needs the shape ({traffic.num_envs} envs, features), not {values.shape}")
        if not np.isfinite(values).all():
            raise InputError("the observation holds NaN or infinity")
        return values


OBSERVATIONS: dict[str, Callable[..., Observation]] = {"counts": Counts, "lanes": Lanes, "camera": Camera}


def make_observation(spec: Any) -> Observation:
    if isinstance(spec, Observation):
        return copy.copy(spec)
    observation = plugins.build("observation", spec, OBSERVATIONS)
    if not callable(observation):
        raise InputError(f"an observation is a name or a function of the traffic, not {spec!r}")
    return observation if isinstance(observation, Observation) else FromFunction(observation)
