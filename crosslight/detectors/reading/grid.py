"""Puts readings into slots."""

import math

import numpy as np
from numpy.typing import NDArray

from crosslight.detectors.reading.options import TableOptions
from crosslight.detectors.reading.readings import Readings
from crosslight.detectors.table import Cube, Table, clock, counted, duration, some
from crosslight.errors import InputError, require_memory
from crosslight.sheets.dates import DAY, HOUR

MAX_SLOTS = 100_000_000  # over all stations and days
USUAL = np.array([1, 5, 10, 15, 20, 30, *(60 * each for each in (1, 2, 3, 5, 6, 10, 15, 20, 30, 60, 120, 1440))])
VEHICLE_SLOT = 300  # s
JITTER = 0.1  # of a slot, by which a time may be off
STRAY_DAYS = 366
IMPOSSIBLE = 25_000  # vehicles per hour at one station
CLOCK_CHANGE_MONTHS = (3, 4, 9, 10, 11)

Whole = NDArray[np.int64]


def _commonest(values: Whole) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def _when(readings: Readings, index: int) -> str:
    second = int(readings.seconds[index])
    return str(np.datetime64(second, "s")).replace("T", " ") if readings.dated else clock(second)


def _refuse_strays(readings: Readings) -> None:
    """A few readings that lie over a year from all others are mistyped, or a logger's default date."""
    stamps = np.unique(readings.seconds)
    groups = np.split(stamps, np.flatnonzero(np.diff(stamps) > STRAY_DAYS * DAY) + 1)
    if len(smallest := min(groups, key=len)) <= 2 < len(stamps) / 2:
        index = int(np.argmax(readings.seconds == smallest[0]))
        raise InputError(
            f"line {readings.station.lines[index]}: the time {_when(readings, index)} lies over a year from all "
            "others, which would stretch the time grid; correct or delete it"
        )


def _interval(readings: Readings) -> int:
    stations = readings.station
    order = np.lexsort((readings.seconds, stations.codes))
    steps, owners = np.diff(readings.seconds[order]), stations.codes[order]
    within = (np.diff(owners) == 0) & (steps > 0)
    steps, owners = steps[within], owners[1:][within]
    if not len(steps):
        raise InputError("no station has two times, so the length of a slot is unknown: give it with --interval")
    exact, interval = int(np.gcd.reduce(steps)), _commonest(steps)
    if exact >= 60 and np.mean(steps == exact) >= 0.1:
        interval = exact
    nearest = int(USUAL[np.abs(USUAL - interval).argmin()])
    interval = (
        nearest
        if abs(nearest - interval) < JITTER / 2 * nearest
        else math.gcd(interval, DAY)
        if interval > DAY
        else interval
    )
    single = np.bincount(owners, steps < (1 + 2 * JITTER) * interval)
    for code in np.flatnonzero((single == 0) & (np.bincount(owners, steps < DAY / 4) >= 20))[:1]:
        raise InputError(
            f"{stations.texts[code]} has slots of {duration(_commonest(steps[owners == code]))}, and others of "
            f"{duration(interval)}: read them apart, with --where"
        )
    return interval


def _slots(readings: Readings, options: TableOptions) -> tuple[Whole, int, int]:
    """Each reading's slot since 1970, the slots' length, and their offset from midnight."""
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
            f"line {readings.station.lines[index]}: the time {_when(readings, index)} falls between slots of "
            f"{duration(interval)}; correct it, give their length with --interval, or pass --per-vehicle"
        )
    return slots - (options.stamps == "end" or (options.stamps is None and readings.ends)), interval, offset


def _mean(cells: Whole, values: NDArray[np.float64], size: int) -> NDArray[np.float64]:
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


def _repeated(readings: Readings, cells: Whole, size: int, interval: int, how: str | None, notes: list[str]) -> str:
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
            f"The clocks went back at {_when(readings, index)[:-6]}:00; the hour that came twice has the mean of both."
        )
        return "mean"
    lines = readings.station.lines[cells == cells[index]]
    name = readings.station.texts[readings.station.codes[index]]
    hint = f" ({some(readings.unused)} could)" if readings.unused else ""
    raise InputError(
        f"lines {lines[0]} and {lines[-1]} give different readings for {name!r} at {_when(readings, index)}. "
        f"Tell the rows apart with --station{hint}, name the counts with --flow, leave some out with --where, "
        "or pass --repeated sum, mean or last"
    )


def _settled(name: str, cells: Whole, values: NDArray[np.float64], size: int, how: str) -> NDArray[np.float64]:
    if how == "sum" and name == "flow":
        return np.where(
            np.bincount(cells, minlength=size) > 0,
            np.bincount(cells, np.where(values < 0, -np.inf, values), size),
            np.nan,
        )
    settled, known = np.full(size, np.nan), ~np.isnan(values)
    settled[cells[known]] = values[known]
    if how == "last":
        return settled
    mean = _mean(cells, np.where(values >= 0, values, np.nan), size)
    return np.where(np.isnan(mean) | np.isclose(mean, settled, rtol=1e-12), settled, mean)


def _counted_vehicles(readings: Readings, cells: Whole, shape: tuple[int, ...]) -> dict[str, Cube]:
    """A slot without a vehicle is 0 between a station's first and last vehicle, on days on which it has any."""
    flow = np.bincount(cells, minlength=math.prod(shape)).reshape(shape).astype(float)
    seen = flow.reshape(len(flow), -1) > 0
    between = np.maximum.accumulate(seen, axis=1) & np.maximum.accumulate(seen[:, ::-1], axis=1)[:, ::-1]
    flow[~(between.reshape(shape) & flow.any(axis=2, keepdims=True))] = np.nan
    means = {name: _mean(cells, np.where(each > 0, each, np.nan), flow.size) for name, each in readings.values.items()}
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
    _refuse_strays(readings)
    slots, interval, offset = _slots(readings, options)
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
        how = _repeated(readings, cells, size, interval, options.repeated, notes)
        values = {name: _settled(name, cells, each, size, how).reshape(shape) for name, each in readings.values.items()}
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
