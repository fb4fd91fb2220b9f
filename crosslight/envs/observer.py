"""What every observation has to provide."""

from collections.abc import Mapping
from typing import Any

from gymnasium import spaces
from numpy.typing import NDArray

from crosslight.envs.traffic import Traffic
from crosslight.junction import Junction
from crosslight.sim import sensors


class Observation:
    """Turns a batch of junctions into a batch of observations. Each batch works on its own shallow copy."""

    reading = sensors.NO_READING  # what the kernel reads for it
    stacked: Mapping[str, int] = {}  # parts that stack the latest frames on their first axis, and how many
    memory: Mapping[str, NDArray[Any]] = {}  # what it carries from one step to the next; checkpoints hold it

    def reading_size(self, junction: Junction) -> int:
        return 0

    def attach(self, traffic: Traffic) -> spaces.Space[Any]:
        """Get ready for a batch, and return the space of one env's observation."""
        raise NotImplementedError

    def __call__(self, traffic: Traffic) -> Any:
        return traffic.outputs.reading
