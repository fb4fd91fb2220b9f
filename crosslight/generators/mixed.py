"""The demand that agents train on by default."""

import copy
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crosslight.errors import InputError, number
from crosslight.generators.demand import MAX_RATE, Demand
from crosslight.generators.fleet import Fleet
from crosslight.generators.patterns import Bursts, Constant, Platoons, Sinusoidal
from crosslight.junction import APPROACHES, CROSS, TURNS, Junction

CROSS_RATE = 900  # vehicles per hour on every approach, which is somewhat more than `cross` can carry
TURN_EVENNESS = 8  # of the Dirichlet distribution round the usual shares; higher is closer


def _load(junction: Junction) -> float:
    """Seconds of green that one vehicle from every approach takes, over a cycle."""
    driver, lanes = junction.driver, np.zeros(junction.links[-1].lane + 1)
    for link in junction.links:
        approach, turn = link.movement
        share = junction.usual_shares(approach)[TURNS.index(turn)]
        headway = driver.tau + (driver.length + driver.gap) / min(junction.arm(approach).speed, driver.top_speed)
        lanes[link.lane] += headway * share / sum(other.movement == link.movement for other in junction.links)
    total = 0.0
    for phase in junction.cycle:
        served = [link.lane for link in junction.links if link.movement in junction.phases[phase].movements]
        total += lanes[served].max()
        lanes[served] = 0
    return total


class Mixed(Demand):
    """A new demand each episode, from empty to oversaturated: steady, in waves, in platoons or in bursts.

    `max_rate` follows the junction's capacity unless it is given.
    """

    def __init__(self, max_rate: float | None = None, load: Sequence[float] = (0, 1), vary_turns: bool = True) -> None:
        self.max_rate = None if max_rate is None else number("max_rate", max_rate, 0, MAX_RATE // 20)
        if not isinstance(load, list | tuple) or len(load) != 2:
            raise InputError(f"load must be two shares of max_rate, such as [0, 1], not {load!r}")
        self.load = number("the lowest load", load[0], 0, 2), number("the highest load", load[1], load[0], 2)
        self.vary_turns = vary_turns
        self._shares: NDArray[np.float64] | None = None  # round which turns vary, if they do

    def on(self, junction: Junction) -> Demand:
        fitted = copy.copy(self)
        if self.max_rate is None:
            fitted.max_rate = min(CROSS_RATE * (_load(CROSS) / _load(junction)), MAX_RATE // 20)
        varies = self.vary_turns and junction.has_choices
        fitted._shares = np.array([junction.usual_shares(approach) for approach in APPROACHES]) if varies else None
        return fitted

    def _pattern(self, rng: np.random.Generator) -> Demand:
        max_rate = CROSS_RATE if self.max_rate is None else self.max_rate
        lowest, highest = self.load
        rate = np.tile(rng.uniform(lowest * max_rate, highest * max_rate, 2) * (rng.random(2) > 0.05), 2)
        if rng.random() < 0.3:  # tidal: one direction of each road is quieter
            rate[np.arange(2) + 2 * rng.integers(2, size=2)] *= rng.random(2)
        shape = rng.random()
        if shape < 0.6:
            return Constant(rate)
        if shape < 0.8:
            return Sinusoidal(0.7 * rate, rng.random(), rng.uniform(300, 1800), np.tile(rng.random(2), 2))
        if shape < 0.9:
            return Platoons(rate, rng.uniform(60, 120), rng.uniform(0.3, 0.7))
        return Bursts(0.7 * rate, rng.uniform(0.5, 1.5) * max_rate)

    def draw(self, rng: np.random.Generator, seconds: int) -> Demand:
        pattern = self._pattern(rng)
        return pattern if self._shares is None else Fleet(pattern, rng.gamma(TURN_EVENNESS * self._shares))
