"""Demand that names every vehicle."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crosslight.errors import InputError, number, unknown
from crosslight.generators.demand import HOUR, MAX_RATE, MAX_SECONDS, Demand, Keys, RateFunction, Times
from crosslight.junction import APPROACHES, TURNS
from crosslight.junction.arrivals import Arrivals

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
    """Vehicles at given times, which are rounded down to the second. It lasts until the last one."""

    lists_vehicles = True

    def __init__(self, times: ArrayLike, approaches: ArrayLike, turns: ArrayLike = "through") -> None:
        moments = np.asarray(times, float)
        origins, ways = _indices("approach", approaches, APPROACHES), _indices("turn", turns, TURNS)
        if moments.ndim != 1 or {origins.shape, ways.shape} - {(), moments.shape}:
            raise InputError("a vehicle list needs a list of times, and one approach and turn for each or for all")
        for extreme in (moments.min(initial=0), moments.max(initial=0)):
            number("a vehicle's time (s)", float(extreme), 0, MAX_SECONDS - 1)
        routes = np.broadcast_to(origins * len(TURNS) + ways, moments.shape)
        order = np.lexsort((routes, moments))
        self.times, self.routes = moments[order].astype(np.int32), routes[order].astype(np.int32)
        self.seconds = int(moments.max(initial=0)) + 1

    def arrivals(self, keys: Keys, start: int, stop: int, threads: int = 1) -> Arrivals:
        window = slice(*self.times.searchsorted(np.array([start, stop], np.int32)))
        times, routes = self.times[window], self.routes[window]
        return Arrivals(np.full(len(keys), len(times)), *(np.tile(row, (len(keys), 1)) for row in (times, routes)))

    def redrawn(self) -> Demand:
        seconds = self.seconds or 1
        slots = max(round(seconds / RATE_SLOT), 1)
        counts = np.zeros((slots + 1, len(APPROACHES)))  # and nothing after the end
        np.add.at(counts, (self.times.astype(np.int64) * slots // seconds, self.routes // len(TURNS)), 1)
        table = np.minimum(counts * slots / seconds * HOUR, MAX_RATE)

        def rates(times: Times) -> NDArray[np.float64]:
            return table[np.minimum(times * slots // seconds, slots).astype(int)]

        demand = RateFunction(rates)
        demand.seconds = seconds
        return demand
