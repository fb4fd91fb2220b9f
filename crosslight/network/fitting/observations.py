"""Congestion and counts on some of a network's roads, on one time grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crosslight.detectors import Table
from crosslight.detectors.imputation import fill
from crosslight.detectors.imputation.nearest import mean
from crosslight.detectors.routes import site_of
from crosslight.detectors.table import Cube, Mask, weekends
from crosslight.errors import InputError, whole_number
from crosslight.network.roads import Indices, Network
from crosslight.network.stations import NOWHERE, roads_of
from crosslight.units import DAY, HOUR
from crosslight.words import counted, duration

INTERVALS = (1200, 900, 1800, 1440, HOUR, 2 * HOUR)  # s; the first that the tables' slots fit into
HELD_OUT = 0.3
FREE_SPEED = 85  # the percentile of a road's speeds
CONGESTION, FLOW = "congestion", "flow"
FULL = {"congestion": 1, "jam_factor": 10}


class Series(NamedTuple):
    roads: Indices
    values: Cube  # [those roads, day, slot]; flows are per hour


@dataclass(frozen=True)
class Observations:
    days: NDArray[np.datetime64]
    interval: int  # s
    training: int  # so many of the first days
    series: dict[str, Series]

    @property
    def slots(self) -> int:
        return DAY // self.interval

    @cached_property
    def kinds(self) -> Indices:
        """Of each day: 0 for a weekday, 1 at the weekend."""
        return weekends(self.days).astype(np.intp)

    def of_kind(self, kind: int) -> Mask:
        """The training days of a kind or, if there are none, all of them."""
        training = np.arange(len(self.days)) < self.training
        return training & (self.kinds == kind) if (self.kinds[training] == kind).any() else training

    def usual(self, values: Cube) -> Cube:
        """[road, kind of day, slot]: the mean over training days."""
        return np.concatenate([mean(values[:, self.of_kind(kind)], 1) for kind in range(2)], axis=1)


def _coarser(cube: Cube, slots: int) -> Cube:
    return mean(cube.reshape(*cube.shape[:2], slots, -1), 3)[..., 0]


def _without_hindsight(table: Table, last_training_day: np.datetime64) -> Table:
    """A table's estimates drew on all its days. Held-out days lose theirs, and the others' are made again."""
    training, values = table.days <= last_training_day, dict(table.values)
    for name, estimated in () if training.all() else table.imputed.items():
        values[name] = cube = np.where(estimated, np.nan, values[name])
        if estimated[:, training].any() and not np.isnan(early := cube[:, training]).all():
            cube[:, training] = np.where(estimated[:, training], fill(early), early)
    return replace(table, values=values)


def _measures(table: Table, slots: int, last_training_day: np.datetime64) -> dict[str, Cube]:
    found: dict[str, Cube] = {FLOW: _coarser(table.flow, slots) * HOUR / table.interval} if FLOW in table.values else {}
    for name in (each for each in FULL if each in table.values):
        if (highest := np.nanmax(table.values[name])) > FULL[name]:
            raise InputError(f"{name} runs from 0 to {FULL[name]}, and the table has {highest:g}: see --measure")
        return found | {CONGESTION: _coarser(table.values[name], slots) / FULL[name]}
    if "speed" in table.values:
        speeds = _coarser(table.values["speed"], slots)
        early = pd.DataFrame(speeds[:, table.days <= max(last_training_day, table.days[0])].reshape(len(speeds), -1))
        free = early.quantile(FREE_SPEED / 100, axis=1).to_numpy()[:, None, None]
        found[CONGESTION] = (1 - speeds / np.where(free > 0, free, np.nan)).clip(0, 1)
    return found


def _by_road(parts: list[tuple[int, str, Cube]], added: bool) -> Series:
    """Stations on one road are averaged, but counts of one site's lanes are `added`."""
    roads: dict[int, dict[str, list[Cube]]] = {}
    for road, station, values in parts:
        roads.setdefault(road, {}).setdefault(site_of(station) if added else station, []).append(values)
    means = [mean(np.array([np.sum(lanes, axis=0) for lanes in sites.values()]), 0)[0] for sites in roads.values()]
    return Series(np.array(list(roads), np.intp), np.array(means, np.float32))


def observe(
    network: Network, tables: Sequence[Table], stations: str | Path | None, held_out: int | None
) -> tuple[Observations, list[str]]:
    if len({table.dated for table in tables}) != 1:
        raise InputError("give one table or more, all with dates or all without")
    shortest = math.lcm(*(table.interval for table in tables))
    days = np.unique(np.concatenate([each.days for each in tables]))
    interval = next((each for each in INTERVALS if each % shortest == 0), None)
    if interval is None:
        raise InputError(
            f"slots of {duration(shortest)} do not fit into a step of {', '.join(map(duration, sorted(INTERVALS)))}"
        )
    held_out = (
        round(HELD_OUT * len(days)) if held_out is None else whole_number("held-out days", held_out, 0, len(days) - 1)
    )
    parts: dict[str, list[tuple[int, str, Cube]]] = {}
    notes = []
    for table in tables:
        roads, lost = roads_of(network, table.stations, stations)
        notes += lost
        last = days[-1 - held_out]
        for name, cube in _measures(_without_hindsight(table, last), DAY // interval, last).items():
            values = np.full((len(cube), len(days), DAY // interval), np.nan, np.float32)
            values[:, np.searchsorted(days, table.days)] = cube
            kept = np.flatnonzero((roads != NOWHERE) & ~np.isnan(values[:, : len(days) - held_out]).all(axis=(1, 2)))
            for station in kept:
                parts.setdefault(name, []).append((roads[station], table.stations[station], values[station]))
    if not parts:
        raise InputError("the training days have no counts, speeds, congestion or jam factors on any road")
    series = {name: _by_road(parts[name], name == FLOW) for name in (CONGESTION, FLOW) if name in parts}
    said = " and ".join(f"{name} on {counted(len(each.roads), 'road')}" for name, each in series.items())
    split = f"scored on the {held_out} after them" if held_out else "with none left to hold out, so the scores flatter"
    notes.insert(
        0,
        f"Fitted to {said} of {len(network):,}, in steps of {duration(interval)}, "
        f"on {counted(len(days) - held_out, 'day')}, {split}.",
    )
    if FLOW not in series:
        notes.append("There are no counts: congestion alone does not fix vehicles per hour, so flows are only rough.")
    if not tables[0].dated:
        days = np.array(["2001-01-01"], "datetime64[D]")  # a Monday
    return Observations(days, interval, len(days) - held_out, series), notes
