"""What a simulated day leaves behind."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crosslight.network.roads import Floats, Network
from crosslight.units import DAY, HOUR

AT_CAPACITY, CONGESTED = 0.25, 0.5  # of a road's storage; the first is about what it holds when it flows best

Series = NDArray[np.float32]  # [slot, road]


@dataclass(frozen=True)
class Day:
    network: Network
    congestion: Series  # load over storage
    flow: Series  # vehicles an hour that leave each road
    turning: Series  # [slot, turn]: vehicles an hour
    wanted: float  # trips
    made: float  # those that found room to start

    @property
    def interval(self) -> int:
        return DAY // len(self.flow)

    def slot(self, second: int) -> int:
        return second % DAY // self.interval

    @property
    def jams(self) -> Floats:
        """[slot, road]: kilometre-hours of congestion."""
        return (self.congestion > CONGESTED) * self.network["length"] / 1000 * self.interval / HOUR

    def totals(self) -> dict[str, float]:
        hours = self.interval / HOUR
        return {
            "trips made": self.made,
            "trips not made": max(self.wanted - self.made, 0),
            "vehicle-kilometres": float(self.flow.sum(axis=0) @ self.network["length"] / 1000 * hours),
            "vehicle-hours": float(self.congestion.sum(axis=0) @ self.network.storage * hours),
            "kilometre-hours of congestion": float(self.jams.sum()),
        }
