"""Slots that have several readings: exact repeats, the hour that autumn repeats, and rows that disagree."""

import numpy as np
from numpy.typing import NDArray

from crosslight.detectors.reading.readings import Readings
from crosslight.detectors.reading.slots import Whole
from crosslight.errors import InputError
from crosslight.units import DAY, HOUR
from crosslight.words import counted, some

CLOCK_CHANGE_MONTHS = (3, 4, 9, 10, 11)


def mean_by_cell(cells: Whole, values: NDArray[np.float64], size: int) -> NDArray[np.float64]:
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(cells[known], values[known], size) / np.bincount(cells[known], minlength=size)


def _is_clock_change(seconds: Whole, interval: int) -> bool:
    """Whether these times, which are repeated, fill most of one night's hour in spring or autumn, once a year."""
    stamps = np.unique(seconds)
    for hour in np.split(stamps, np.flatnonzero(np.diff(stamps) > 100 * DAY) + 1):
        month = np.datetime64(int(hour[0]), "s").astype("datetime64[M]").astype(int) % 12 + 1
        at_night = (hour[0] + HOUR) % DAY <= 4 * HOUR
        if not (month in CLOCK_CHANGE_MONTHS and at_night and np.ptp(hour) < HOUR <= 2 * len(hour) * interval):
            return False
    return True


def how_to_settle(readings: Readings, cells: Whole, size: int, interval: int, how: str | None, notes: list[str]) -> str:
    """How to settle slots that have several readings. Rows that agree count once."""
    repeats = np.bincount(cells, minlength=size)[cells] > 1
    if not repeats.any() or how is not None:
        return how or "last"
    differing = np.zeros(len(cells), bool)
    for values in readings.values.values():
        low, high = np.full((2, size), np.nan)
        np.fmin.at(low, cells[repeats], values[repeats])
        np.fmax.at(high, cells[repeats], values[repeats])
        differing |= (low < high)[cells]
    if not differing.any():
        notes.append(f"Counted {counted(len(cells) - len(np.unique(cells)), 'repeated reading')} once.")
        return "last"
    night = repeats & np.isin(readings.seconds // HOUR, readings.seconds[differing] // HOUR)
    index = int(differing.argmax())
    if readings.dated and _is_clock_change(readings.seconds[night], interval):
        notes.append(
            f"The clocks went back at {readings.when(index)[:-6]}:00; the hour that came twice has the mean of both."
        )
        return "mean"
    lines = readings.station.lines[cells == cells[index]]
    name = readings.station.texts[readings.station.codes[index]]
    hint = f" ({some(readings.unused)} could)" if readings.unused else ""
    raise InputError(
        f"lines {lines[0]} and {lines[-1]} give different readings for {name!r} at {readings.when(index)}. "
        f"Tell the rows apart with --station{hint}, name the counts with --flow, leave some out with --where, "
        "or pass --repeated sum, mean or last"
    )


def settled(name: str, cells: Whole, values: NDArray[np.float64], size: int, how: str) -> NDArray[np.float64]:
    if how == "sum" and name == "flow":
        return np.where(
            np.bincount(cells, minlength=size) > 0,
            np.bincount(cells, np.where(values < 0, -np.inf, values), size),
            np.nan,
        )
    latest, known = np.full(size, np.nan), ~np.isnan(values)
    latest[cells[known]] = values[known]
    if how == "last":
        return latest
    mean = mean_by_cell(cells, np.where(values >= 0, values, np.nan), size)
    return np.where(np.isnan(mean) | np.isclose(mean, latest, rtol=1e-12), latest, mean)
