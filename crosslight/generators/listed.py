"""Demand that names every vehicle."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crosslight.errors import InputError, number, unknown, whole_number
from crosslight.generators.demand import MAX_RATE, MAX_SECONDS, Demand, Keys, Times
from crosslight.junction import APPROACHES, TURNS, Driver, Junction
from crosslight.junction.arrivals import (
    KIND_BITS,
    KIND_SHIFT,
    MAX_KINDS,
    ROUTE_BITS,
    ROUTES,
    TURN_CODES,
    Arrivals,
    require_routes,
)
from crosslight.randomness import chances, child
from crosslight.units import HOUR

RATE_SLOT = 300  # s over which listed vehicles are averaged into a rate


def _indices(kind: str, values: ArrayLike, names: tuple[str, ...]) -> NDArray[np.int32]:
    """Names, or positions in `names`, as positions."""
    distinct, inverse = np.unique(np.asarray(values), return_inverse=True)
    known = {key: index for index, name in enumerate(names) for key in (name, index)}
    for value in distinct.tolist():
        if value not in known:
            raise unknown(kind, value, names)
    return np.array([known[value] for value in distinct.tolist()], np.int32)[inverse]


class VehicleList(Demand):
    """Vehicles at given times, which are rounded down to the second. It lasts until the last one.

    An empty turn leaves it to the junction's usual shares. `kinds` count from 1 into `drivers`; 0 is the junction's.
    """

    lists_vehicles = True

    def __init__(
        self,
        times: ArrayLike,
        approaches: ArrayLike,
        turns: ArrayLike = "",
        kinds: ArrayLike = 0,
        drivers: Sequence[Driver] = (),
    ) -> None:
        moments = np.asarray(times, float)
        origins, ways = _indices("approach", approaches, APPROACHES), _indices("turn", turns, (*TURNS, ""))
        builds = _indices("kind", kinds, tuple(map(str, range(len(drivers) + 1))))
        if moments.ndim != 1 or {origins.shape, ways.shape, builds.shape} - {(), moments.shape}:
            raise InputError("a vehicle list needs a list of times, and one approach and turn for each or for all")
        whole_number("the number of kinds of vehicle", len(drivers), 0, MAX_KINDS - 1)
        for extreme in (moments.min(initial=0), moments.max(initial=0)):
            number("a vehicle's time (s)", float(extreme), 0, MAX_SECONDS - 1)
        codes = np.broadcast_to(origins * TURN_CODES + ways + (builds << KIND_SHIFT), moments.shape)
        order = np.lexsort((codes, moments))
        self.times, self.codes = moments[order].astype(np.int32), codes[order].astype(np.int32)
        self.drivers, self.seconds = tuple(drivers), int(moments.max(initial=0)) + 1

    def on(self, junction: Junction) -> Demand:
        require_routes(junction, np.flatnonzero(np.bincount(self.codes & ROUTE_BITS)).tolist())
        return self

    def arrivals(self, keys: Keys, start: int, stop: int, threads: int = 1) -> Arrivals:
        window = slice(*self.times.searchsorted(np.array([start, stop], np.int32)))
        times, codes = (np.tile(row[window], (len(keys), 1)) for row in (self.times, self.codes))
        return Arrivals(np.full(len(keys), times.shape[1]), times, codes, self.drivers)

    def redrawn(self) -> Demand:
        return _Redrawn(self)


class _Redrawn(Demand):
    """Poisson arrivals at a list's rates for each movement, with vehicles like its own."""

    def __init__(self, listed: VehicleList) -> None:
        self._listed, self.seconds = listed, listed.seconds
        self._length = int(listed.times.max(initial=0)) + 1
        self._slots = max(round(self._length / RATE_SLOT), 1)
        counts = np.zeros((self._slots + 1, len(ROUTES)))  # and nothing after the end
        np.add.at(counts, (listed.times.astype(np.int64) * self._slots // self._length, listed.codes & ROUTE_BITS), 1)
        hourly = np.minimum(counts * self._slots / self._length * HOUR, MAX_RATE)
        self._table = hourly.reshape(-1, len(APPROACHES), TURN_CODES)

    def rates(self, times: Times) -> NDArray[np.float64]:
        return self._table[np.minimum(times * self._slots // self._length, self._slots).astype(int)]

    def arrivals(self, keys: Keys, start: int, stop: int, threads: int = 1) -> Arrivals:
        arrivals, listed = super().arrivals(keys, start, stop, threads), self._listed
        if not listed.drivers:
            return arrivals
        picks = (chances(child(keys, -2), arrivals.codes.shape[1]) * len(listed.codes)).astype(int)
        return arrivals._replace(codes=arrivals.codes | listed.codes[picks] & KIND_BITS, drivers=listed.drivers)
