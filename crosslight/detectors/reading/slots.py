"""Finds the length of a table's slots, and each reading's slot."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crosslight.detectors.reading.options import TableOptions
from crosslight.detectors.reading.readings import Readings
from crosslight.errors import InputError
from crosslight.units import DAY
from crosslight.words import duration

USUAL = np.array([1, 5, 10, 15, 20, 30, *(60 * each for each in (1, 2, 3, 5, 6, 10, 15, 20, 30, 60, 120, 1440))])
VEHICLE_SLOT = 300  # s
JITTER = 0.1  # of a slot, by which a time may be off
STRAY_DAYS = 366

Whole = NDArray[np.int64]


def _commonest(values: Whole) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def _refuse_strays(readings: Readings) -> None:
    """A few readings that lie over a year from all others are mistyped, or a logger's default date."""
    stamps = np.unique(readings.seconds)
    groups = np.split(stamps, np.flatnonzero(np.diff(stamps) > STRAY_DAYS * DAY) + 1)
    if len(smallest := min(groups, key=len)) <= 2 < len(stamps) / 2:
        index = int(np.argmax(readings.seconds == smallest[0]))
        raise InputError(
            f"line {readings.station.lines[index]}: the time {readings.when(index)} lies over a year from all "
            "others, which would stretch the time grid; correct or delete it"
        )


def _refuse_longer_slots(readings: Readings, rows: NDArray[np.intp], steps: Whole, interval: int) -> None:
    """A station's day of hourly counts, among quarters of an hour, would pass for a day with gaps."""
    frame = pd.DataFrame({"step": np.round(steps / interval), "row": rows})
    keys = [readings.station.codes[rows], readings.seconds[rows] // DAY]
    days = frame.groupby(keys).agg(step=("step", "median"), row=("row", "last"), size=("step", "size"))
    days["alike"] = (frame["step"] == frame.groupby(keys)["step"].transform("median")).groupby(keys).sum()
    for day in days.query("step > 1 and alike >= 11 and alike >= size - 2")[:1].to_dict("records"):
        name = readings.station.texts[readings.station.codes[day["row"]]]
        raise InputError(
            f"{name} has slots of {duration(int(day['step']) * interval)} at {readings.when(day['row'])}, "
            f"and others are of {duration(interval)}: read them apart"
        )


def _interval(readings: Readings) -> int:
    stations = readings.station
    order = np.lexsort((readings.seconds, stations.codes))
    steps, owners = np.diff(readings.seconds[order]), stations.codes[order]
    within = (np.diff(owners) == 0) & (steps > 0)
    steps = steps[within]
    if not len(steps):
        raise InputError("no station has two times, so the length of a slot is unknown: give it with --interval")
    exact, interval = int(np.gcd.reduce(steps)), _commonest(steps)
    if exact >= 60 and np.mean(steps == exact) >= 0.1:
        interval = exact
    nearest = int(USUAL[np.abs(USUAL - interval).argmin()])
    if abs(nearest - interval) < JITTER / 2 * nearest:
        interval = nearest
    _refuse_longer_slots(readings, order[1:][within], steps, interval)
    return math.gcd(interval, DAY) if interval > DAY else interval


def find_slots(readings: Readings, options: TableOptions) -> tuple[Whole, int, int]:
    """Each reading's slot since 1970, the slots' length, and their offset from midnight."""
    _refuse_strays(readings)
    given = options.interval and round(60 * options.interval)
    interval = int(given or (VEHICLE_SLOT if readings.per_vehicle else _interval(readings)))
    if DAY % interval:
        raise InputError(f"slots of {duration(interval)} do not make a whole day: give their length with --interval")
    if readings.per_vehicle:
        return readings.seconds // interval, interval, 0
    offset = _commonest(readings.seconds % interval)
    offset *= min(offset, interval - offset) > JITTER * interval
    slots, beyond = np.divmod(readings.seconds - offset + interval // 2, interval)
    for index in np.flatnonzero(np.abs(beyond - interval // 2) > JITTER * interval)[:1]:
        raise InputError(
            f"line {readings.station.lines[index]}: the time {readings.when(index)} falls between slots of "
            f"{duration(interval)}; correct it, or set --interval to the file's own, or pass --per-vehicle"
        )
    return slots - (options.stamps == "end" or (options.stamps is None and readings.ends)), interval, offset
