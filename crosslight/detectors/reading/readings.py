"""Readings as a list, whatever the layout of their file."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosslight.errors import InputError
from crosslight.sheets import Column
from crosslight.words import clock


class Readings(NamedTuple):
    station: Column  # it also has each reading's line
    seconds: NDArray[np.int64]  # on the local clock, since 1970 or, without dates, since midnight
    values: dict[str, NDArray[np.float64]]  # by measure, and NAME_imputed for marks
    dated: bool
    ends: bool  # whether times are the ends of slots
    per_vehicle: bool
    period: int | None  # s over which flows are said to be counted
    doubt: str  # why they may be hourly rates, if nothing says so outright
    units: dict[str, str]
    unused: list[str]  # headings of columns that could tell stations apart

    def when(self, index: int) -> str:
        second = int(self.seconds[index])
        return str(np.datetime64(second, "s")).replace("T", " ") if self.dated else clock(second)


def merged(parts: list[Readings]) -> Readings:
    first = parts[0]
    if len(parts) == 1:
        return first
    for name, what in (("dated", "dates"), ("ends", "times that end slots"), ("per_vehicle", "a row per vehicle")):
        if len({getattr(part, name) for part in parts}) > 1:
            raise InputError(f"only some of them have {what}")
    if any((part.period, part.units) != (first.period, first.units) for part in parts):
        raise InputError("their headings name different units")
    columns = [part.station for part in parts]
    firsts = np.cumsum([0, *(len(column.texts) for column in columns)])
    codes = np.concatenate([column.codes + start for column, start in zip(columns, firsts, strict=False)])
    texts, lines = (np.concatenate([getattr(column, name) for column in columns]) for name in ("texts", "lines"))
    values = {
        name: np.concatenate([part.values.get(name, np.full(len(part.seconds), np.nan)) for part in parts])
        for name in {name: None for part in parts for name in part.values}
    }
    seconds = np.concatenate([part.seconds for part in parts])
    return first._replace(
        station=Column.of("", texts, codes, lines),
        seconds=seconds,
        values=values,
        doubt=max(part.doubt for part in parts),
    )
