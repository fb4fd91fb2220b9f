"""Demand: rates over time, turned into seeded arrivals. Nothing here knows how anybody drives."""

import math
from collections.abc import Callable, Mapping, Sequence

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from crosslight.compiled import ThreadedKernel, inline, u64
from crosslight.errors import InputError, number, unknown
from crosslight.junction import APPROACHES, TURNS, Junction
from crosslight.junction.arrivals import ANY_TURN, TURN_CODES, Arrivals
from crosslight.randomness import chances, child, mix64
from crosslight.units import HOUR

MAX_RATE = 50_000  # vehicles per hour on an approach; eight lanes carry under a third of that
MAX_SECONDS = 31 * 24 * HOUR

Times = NDArray[np.float64]
Keys = NDArray[np.uint64]
Rate = float | Sequence[float] | Mapping[str, float] | NDArray[np.float64]


class Demand:
    """A traffic generator. Override `rates` for Poisson traffic, or `draw` for traffic that is random itself."""

    seconds: int | None = None  # the episode's natural length, if it has one
    lists_vehicles = False  # whether some vehicles are the same whatever the seed
    notes: tuple[str, ...] = ()  # what its user should know

    def rates(self, times: Times) -> ArrayLike:
        """Vehicles per hour at each of `times` (s): a row of north, east, south, west for each, or for all.

        A third axis splits each rate into through, left and right.
        """
        raise InputError(f"the demand {type(self).__name__} defines neither `rates` nor `draw`")

    def draw(self, rng: np.random.Generator, seconds: int) -> "Demand":
        """The demand of one episode. All randomness must come from `rng`."""
        return self

    @property
    def is_random(self) -> bool:
        """Whether `draw` has to be called for each episode."""
        return type(self).draw is not Demand.draw

    def on(self, junction: Junction) -> "Demand":
        """This demand, fitted to a junction and checked against it."""
        return self

    def redrawn(self) -> "Demand":
        """Like this demand, but with other vehicles for every seed: fit for training and tuning on."""
        return self

    def held_out(self) -> "Demand":
        """The part of this demand that evaluations play. `redrawn` gives none of it."""
        return self

    def arrivals(self, keys: Keys, start: int, stop: int, threads: int = 1) -> Arrivals:
        """The arrivals in [start, stop), once for each key."""
        rates = _checked_rates(self, np.arange(start + 0.5, stop, dtype=np.float64))
        per_second = np.ascontiguousarray((rates.sum(axis=2) if rates.ndim == 3 else rates).T) / HOUR
        expected = per_second.sum()
        room = int(expected + 4 * math.sqrt(expected)) + 1
        while True:
            arrivals = Arrivals(np.empty(len(keys), np.int64), *np.empty((2, len(keys), room), np.int32))
            _sample.on(threads if len(keys) > 1 else 1)(per_second, per_second.max(axis=1), keys, start, *arrivals[:3])
            if arrivals.counts.max() < room:
                break
            room = arrivals.counts.max() + 1
        return arrivals.turned(rates, chances(child(keys, -1), room), start) if rates.ndim == 3 else arrivals


class RateFunction(Demand):
    """A user's function in the place of `Demand.rates`."""

    def __init__(self, function: Callable[[Times], ArrayLike]) -> None:
        self.function = function

    def rates(self, times: Times) -> ArrayLike:
        return self.function(times)


def arrival_seconds(demand: Demand, episode_seconds: int | None) -> int:
    """For how long vehicles arrive in an episode."""
    return episode_seconds or demand.seconds or HOUR


def realise(demand: Demand, rng: np.random.Generator, seconds: int) -> Demand:
    """Draw until nothing is left to draw: one random demand may pick another."""
    while demand.is_random:
        drawn = demand.draw(rng, seconds)
        if not isinstance(drawn, Demand):
            raise InputError(f"{type(demand).__name__}.draw must return a Demand, not {type(drawn).__name__}")
        if type(drawn) is type(demand):
            return drawn
        demand = drawn
    return demand


def per_approach(name: str, rate: Rate, limit: float = MAX_RATE) -> NDArray[np.float64]:
    """One number, four, or a mapping from approaches (the others get 0), as four checked numbers."""
    if isinstance(rate, Mapping):
        for approach in rate:
            if approach not in APPROACHES:
                raise unknown("approach", approach, APPROACHES)
        rate = [rate.get(approach, 0) for approach in APPROACHES]
    if not isinstance(rate, list | tuple | np.ndarray):
        return np.full(len(APPROACHES), number(name, rate, 0, limit))
    if len(rate) != len(APPROACHES):
        raise InputError(f"{name} must be one number, or one each for {', '.join(APPROACHES)}, not {rate!r}")
    return np.array([number(f"{name} ({arm})", each, 0, limit) for arm, each in zip(APPROACHES, rate, strict=True)])


def _checked_rates(demand: Demand, times: Times) -> NDArray[np.float64]:
    """[time, approach], and perhaps [..., turn]"""
    given = np.asarray(demand.rates(times), float)
    shape = (len(times), len(APPROACHES))
    if given.shape not in ((), shape[1:], (len(times), 1), shape, (*shape, len(TURNS)), (*shape, TURN_CODES)):
        raise InputError(f"a demand must give rates of shape (times, 4), (4,) or (times, 4, 3), not {given.shape}")
    rates = given if given.ndim == 3 else np.broadcast_to(given, shape)
    if not (given.min() >= 0 and given.max() <= MAX_RATE):
        place = tuple(np.argwhere(~((rates >= 0) & (rates <= MAX_RATE)))[0])
        number(f"the rate on {APPROACHES[place[1]]} at {int(times[place[0]])} s", float(rates[place]), 0, MAX_RATE)
    return rates


@inline
def _thin(
    rates: NDArray[np.float64], peak: float, stream: int, start: int, times: NDArray[np.int32], count: int
) -> int:
    """Poisson times by thinning (Lewis and Shedler, 1979), stored from `count` on; past the end, only counted."""
    moment, draws, headway = 0.0, 0, 1 / peak
    while True:
        bits = mix64(stream, draws)
        draws += 1
        moment -= headway * math.log((np.int64(bits >> u64(32)) + 0.5) * 2.0**-32)
        if moment >= len(rates):
            return count
        times[min(count, len(times) - 1)] = start + int(moment)
        count += np.int64(bits & u64(2**32 - 1)) * 2.0**-32 * peak < rates[int(moment)]


@ThreadedKernel
def _sample(
    rates: NDArray[np.float64],
    peaks: NDArray[np.float64],
    keys: Keys,
    start: int,
    counts: NDArray[np.int64],
    times: NDArray[np.int32],
    routes: NDArray[np.int32],
) -> None:
    for episode in numba.prange(len(keys)):
        count = 0
        for approach in range(len(peaks)):
            first, stream = count, mix64(keys[episode], approach)
            count = _thin(rates[approach], peaks[approach], stream, start, times[episode], first)
            routes[episode, first:count] = approach * TURN_CODES + ANY_TURN
        counts[episode] = count
