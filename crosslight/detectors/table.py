"""Detector readings on a grid of stations, days and slots."""

import textwrap
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crosslight.errors import InputError
from crosslight.units import DAY
from crosslight.words import clock, counted, duration, some

Cube = NDArray[np.floating]  # [station, day, slot]; NaN is a gap
Mask = Any  # an array of booleans; NumPy's types lose track of those in reductions


def weekdays(days: NDArray[np.datetime64]) -> NDArray[np.int64]:
    """From 0 for Monday."""
    return (days.astype(np.int64) + 3) % 7


def weekends(days: NDArray[np.datetime64]) -> NDArray[np.bool_]:
    return weekdays(days) >= 5


@dataclass(frozen=True)
class Table:
    stations: list[str]
    days: NDArray[np.datetime64]  # only those that the table has
    values: dict[str, Cube]  # by measure; `flow` is in vehicles per slot
    imputed: dict[str, Mask] = field(default_factory=dict)  # by measure, where values are estimates
    offset: int = 0  # s from midnight to the start of the first slot
    dated: bool = True
    units: dict[str, str] = field(default_factory=dict)  # where the file names them
    notes: tuple[str, ...] = ()  # what the reader understood, and what it set aside

    @property
    def shape(self) -> tuple[int, ...]:
        return next(iter(self.values.values())).shape

    @property
    def interval(self) -> int:
        """Seconds in a slot."""
        return DAY // self.shape[2]

    @property
    def starts(self) -> NDArray[np.int64]:
        """Each slot's second of the day."""
        return self.offset + self.interval * np.arange(self.shape[2])

    @property
    def flow(self) -> Cube:
        return self.measure("flow")

    def measure(self, name: str) -> Cube:
        if name not in self.values:
            raise InputError(f"the table has no {name}, only {', '.join(self.values)}: name its column with --{name}")
        return self.values[name]

    def observed(self, name: str) -> Mask:
        return ~np.isnan(self.measure(name)) & ~self.imputed.get(name, np.False_)

    def only(self, stations: list[int] | NDArray[np.intp]) -> "Table":
        values, imputed = (
            {name: cube[stations] for name, cube in each.items()} for each in (self.values, self.imputed)
        )
        return replace(self, stations=[self.stations[each] for each in stations], values=values, imputed=imputed)

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def to_frame(self) -> pd.DataFrame:
        """The canonical long table: a row for each station and slot."""
        stations, days, slots = self.shape
        stamps = (self.days[:, None] + self.starts.astype("timedelta64[s]")).ravel()
        columns: dict[str, object] = {
            "timestamp": np.tile(stamps if self.dated else [clock(each) for each in self.starts], stations),
            "station": pd.Categorical.from_codes(np.repeat(np.arange(stations), days * slots), pd.Index(self.stations)),
        }
        columns |= {name: cube.ravel() for name, cube in self.values.items()}
        for name, mask in self.imputed.items():
            columns["imputed" if name == next(iter(self.values)) else f"{name}_imputed"] = mask.ravel()
        return pd.DataFrame(columns)

    def summary(self) -> str:
        period = (
            f"{counted(len(self.days), 'day')} from {self.days[0]} to {self.days[-1]}"
            if self.dated
            else "one day, without a date"
        )
        lines = [
            f"{counted(len(self.stations), 'station')}: {some(self.stations)}",
            f"Slots of {duration(self.interval)}; {period}",
        ]
        for name, cube in self.values.items():
            unit = "vehicles per slot" if name == "flow" else self.units.get(name, "unit not named")
            amount = f"{np.nansum(cube):,.0f} in all" if name == "flow" else f"mean {np.nanmean(cube):.3g}"
            lines.append(f"{name} ({unit}): {amount}, {np.isnan(cube).mean():.1%} missing")
        return "\n".join(textwrap.fill(line, 118, subsequent_indent="  ") for line in (*lines, *self.notes))
