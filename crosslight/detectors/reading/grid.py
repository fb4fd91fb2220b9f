"""Puts readings into slots."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from crosslight.detectors.reading.options import TableOptions
from crosslight.detectors.reading.readings import Readings
from crosslight.detectors.reading.repeats import how_to_settle, mean_by_cell, settled
from crosslight.detectors.reading.slots import Whole, find_slots
from crosslight.detectors.table import Cube, Table
from crosslight.errors import InputError, require_memory
from crosslight.units import DAY, HOUR
from crosslight.words import duration

MAX_SLOTS = 100_000_000  # over all stations and days
SILENCE = 25  # vehicles that should have come, at the rate of the hours before and after, in an outage
IMPOSSIBLE = 25_000  # vehicles per hour at one station


def _silences(flow: NDArray[np.float64], hour: int) -> Iterator[slice]:
    """In one station's slots: before its first vehicle, after its last, and between two that are too far apart."""
    seen, totals = np.flatnonzero(flow), np.r_[0, flow.cumsum()]
    yield from (slice(seen[0]), slice(seen[-1] + 1, None))
    starts, ends = seen[:-1] + 1, seen[1:]
    before = totals[starts] - totals[np.maximum(starts - hour, 0)]
    after = totals[np.minimum(ends + hour, len(flow))] - totals[ends]
    missed = (ends - starts) * np.maximum(np.minimum(before, after) - 3, 0) / hour
    yield from map(slice, starts[missed > SILENCE], ends[missed > SILENCE])


def _counted_vehicles(readings: Readings, cells: Whole, shape: tuple[int, ...]) -> dict[str, Cube]:
    """A slot without a vehicle is 0 only where the station seems to have been recording."""
    flow = np.bincount(cells, minlength=math.prod(shape)).reshape(shape).astype(float)
    idle = ~flow.any(axis=2)
    for series in flow.reshape(len(flow), -1):
        for silence in list(_silences(series, max(shape[2] // 24, 1))):
            series[silence] = np.nan
    flow[idle] = np.nan
    means = {
        name: mean_by_cell(cells, np.where(each > 0, each, np.nan), flow.size) for name, each in readings.values.items()
    }
    return {"flow": flow} | {name: each.reshape(shape) for name, each in means.items()}


def _per_slot(flow: Cube, readings: Readings, interval: int, unit: str | None, notes: list[str]) -> Cube:
    period = {"per-slot": interval, "per-hour": HOUR, None: readings.period}[unit]
    if period is None and interval != HOUR:
        known, doubt = flow[np.isfinite(flow) & (flow > 0)], readings.doubt
        if len(known) and np.percentile(known, 90) * HOUR / interval > IMPOSSIBLE:
            doubt = f"as counts, they would come to over {IMPOSSIBLE:,} vehicles an hour"
        elif HOUR // interval >= 4 and not (known % (HOUR // interval)).any() and len(np.unique(known)) >= 20:
            doubt = f"all of them are multiples of {HOUR // interval}"
        if doubt:
            raise InputError(
                f"the flows could be vehicles per {duration(interval)} or per hour ({doubt}): "
                "say which with --unit per-slot or --unit per-hour"
            )
    if period in (None, interval):
        return flow
    notes.append(f"Flows were per {duration(period)}, and are now per slot.")
    return flow * interval / period


def to_table(readings: Readings, options: TableOptions, notes: list[str]) -> Table:
    slots, interval, offset = find_slots(readings, options)
    per_day = DAY // interval
    days, day = np.unique(slots // per_day * readings.dated, return_inverse=True)
    shape = (len(readings.station.texts), len(days), per_day)
    if (size := math.prod(shape)) > MAX_SLOTS:
        raise InputError(
            f"{shape[0]:,} stations, {shape[1]:,} days and slots of {duration(interval)} make {size:,} slots, "
            f"and a table may have {MAX_SLOTS:,}: check --station and the times, or choose a part with --where"
        )
    require_memory("the table", 8 * size * (len(readings.values) + 4), "choose a part with --where")
    cells = np.ravel_multi_index((readings.station.codes, day, slots % per_day), shape).astype(np.int64)
    if readings.per_vehicle:
        values = _counted_vehicles(readings, cells, shape)
    else:
        how = how_to_settle(readings, cells, size, interval, options.repeated, notes)
        values = {name: settled(name, cells, each, size, how).reshape(shape) for name, each in readings.values.items()}
        if "flow" in values:
            values["flow"] = _per_slot(values["flow"], readings, interval, options.unit, notes)
        if readings.ends and options.stamps is None:
            notes.append("Each time is the end of its slot.")
    marks = [name for name in values if name.endswith("_imputed")]
    imputed = {name.removesuffix("_imputed"): values.pop(name) > 0 for name in marks}
    stations = readings.station.texts.tolist()
    return Table(
        stations, days.astype("datetime64[D]"), values, imputed, offset, readings.dated, readings.units, tuple(notes)
    )
