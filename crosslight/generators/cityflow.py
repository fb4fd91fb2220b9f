"""Reads a CityFlow flow file for a single junction."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from crosslight.errors import InputError, number
from crosslight.files import about, read_json
from crosslight.generators.demand import MAX_SECONDS, Demand
from crosslight.generators.listed import VehicleList
from crosslight.junction import APPROACHES, TURNS, Driver, Junction
from crosslight.junction.cityflow import expecting, movement_between
from crosslight.units import HOUR

MAX_VEHICLES = 5_000_000
ENDLESS = 24 * HOUR  # s for which a flow without an end is listed
_DRIVER = {
    "acceleration": "maxPosAcc",
    "deceleration": "usualNegAcc",
    "length": "length",
    "gap": "minGap",
    "tau": "headwayTime",
    "top_speed": "maxSpeed",
}


class Flow(Demand):
    """Its routes name roads, so it becomes a list of vehicles only on the junction of its roadnet."""

    lists_vehicles = True

    def __init__(self, path: Path, entries: Any) -> None:
        self._path, self._routes, self._kinds = path, [], []
        self._drivers: dict[Driver, int] = {}
        spans, last = [], 0.0
        for index, entry in enumerate(entries):
            with about(f"flow {index}"):
                start = number("startTime", entry["startTime"], 0, MAX_SECONDS - 1)
                end = number("endTime", entry["endTime"], -1, MAX_SECONDS - 1)
                if 0 <= end < start or len(entry["route"]) != 2:
                    raise InputError("it must end after it starts, and its route must be a road in and a road out")
                interval = 1.0 if end == start else number("interval", entry["interval"], 0.01, MAX_SECONDS)
                count = max(math.floor(((ENDLESS if end < 0 else end) - start) / interval + 1e-9) + 1, 0)
                last = max(last, HOUR - 1 if end < 0 else start + (count - 1) * interval)
                spans.append((start, interval, count))
                self._routes.append((str(entry["route"][0]), str(entry["route"][1])))
                driver = Driver(**{name: entry["vehicle"][key] for name, key in _DRIVER.items()})
                self._kinds.append(self._drivers.setdefault(driver, len(self._drivers) + 1))
        if not 0 < sum(count for _, _, count in spans) <= MAX_VEHICLES:
            raise InputError(f"a flow file must have between 1 and {MAX_VEHICLES:,} vehicles")
        self._times = np.concatenate([start + interval * np.arange(count) + 1e-9 for start, interval, count in spans])
        self._counts, self.seconds = [count for _, _, count in spans], int(last) + 1

    def on(self, junction: Junction) -> Demand:
        with about(self._path):
            if not any(any(arm.roads) for arm in junction.arms):
                raise InputError("a CityFlow flow needs its roadnet as the junction: pass --junction roadnet.json")
            movements = {route: movement_between(junction.arms, *route) for route in dict.fromkeys(self._routes)}
            approaches = [APPROACHES.index(movements[route].approach) for route in self._routes]
            turns = [TURNS.index(movements[route].turn) for route in self._routes]
            columns = np.repeat([approaches, turns, self._kinds], self._counts, axis=1)
            listed = VehicleList(self._times, columns[0], columns[1], columns[2], list(self._drivers))
            listed.seconds = self.seconds
            return listed.on(junction)


def read_flow(path: Path) -> Flow:
    entries = read_json(path)
    with expecting("flow file", path):
        if not isinstance(entries, list):
            raise TypeError("it must be a list of flows")
        return Flow(path, entries)
