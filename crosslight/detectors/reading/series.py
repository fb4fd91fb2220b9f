"""Which columns hold readings, and of what."""

import re

import numpy as np
from numpy.typing import NDArray

from crosslight.detectors.reading import headings
from crosslight.detectors.reading.options import TableOptions
from crosslight.detectors.routes import route_in
from crosslight.detectors.table import some
from crosslight.errors import InputError
from crosslight.sheets import Column, Sheet, read_numbers
from crosslight.sheets.column import is_number
from crosslight.sheets.sheet import plain

Series = dict[str, dict[str, list[Column]]]  # what a heading adds to the station's name → measure → columns to sum
ORDER = ("flow", "speed", "occupancy", "congestion", "jam_factor")


def _holds_readings(column: Column) -> bool:
    """Or would, if its detector had worked."""
    return column.share(is_number) > 0.1 or all(headings.NO_READING.fullmatch(text) for text in column.texts)


def _by_heading(columns: list[Column], has_station: bool) -> Series:
    """A total stands for lanes and for classes of vehicle, and gives way to other parts."""
    series: Series = {}
    for column in filter(_holds_readings, columns):
        if found := headings.measured(column.heading):
            series.setdefault(found.station, {}).setdefault(found.measure, []).append(column)
    parts = {name: each for name, each in series.items() if name and "flow" in each}
    if "flow" not in series.get("", {}):
        return series
    if all(headings.LANE.search(plain(name)) or (has_station and not route_in(name)) for name in parts):
        return {"": series[""]}
    return parts


def headed_series(columns: list[Column], has_station: bool, options: TableOptions, sheet: Sheet) -> Series:
    """Those that the options or the headings name."""
    series = _by_heading(columns, has_station)
    for measure in ORDER:
        chosen = sheet.named(getattr(options, measure, []))
        for each in series.values():
            if chosen:
                each.pop(measure, None)
            elif len(each.get(measure, [])) > 1:
                first, second, *_ = (repr(column.heading) for column in each[measure])
                raise InputError(f"both {first} and {second} look like {measure}: choose with --{measure}")
        for column in chosen:
            found = headings.measured(column.heading)
            name = "" if has_station or len(chosen) == 1 else found.station if found else column.heading
            series.setdefault(name, {}).setdefault(measure, []).append(column)
    return {name: each for name, each in series.items() if ("flow" in each if options.flow else each)}


def unheaded_series(columns: list[Column], has_station: bool, measure: str) -> Series:
    """Where headings name stations, and not what is measured."""
    named = [each for each in columns if each.heading and _holds_readings(each) and not headings.is_aside(each.heading)]
    parts = [each for each in named if not headings.TOTAL.search(plain(each.heading))] or named
    names = [each.heading for each in parts]
    if len(set(names)) < len(names):
        raise InputError("the header names a column twice")
    if has_station and len(parts) == 1:
        return {"": {measure: parts}}
    if has_station and not all(route_in(name) or headings.LANE.search(plain(name)) for name in names):
        raise InputError(f"any of {some(names, 12)} could hold the counts: name them with --flow")
    return {each.heading: {measure: [each]} for each in parts}


def sources(series: Series) -> dict[str, list[str]]:
    """The headings of each measure that there is."""
    found = {name: [column.heading for each in series.values() for column in each.get(name, [])] for name in ORDER}
    return {name: names for name, names in found.items() if names}


def read_values(sheet: Sheet, series: Series, decimal: str | None) -> dict[str, NDArray[np.float64]]:
    """By measure, one series after the other. A sum is missing if a part is, unless that part is never filled in."""
    used = {each.heading: each for measures in series.values() for columns in measures.values() for each in columns}
    remedy = "say which mark is the decimal one with --decimal point or --decimal comma"
    mark = {"point": ".", "comma": ",", None: None}[decimal]
    numbers = dict(zip(used, read_numbers([*used.values()], sheet.separator, mark, remedy), strict=True))

    def total(columns: list[Column]) -> NDArray[np.float64]:
        parts = [numbers[each.heading] for each in columns if not np.isnan(numbers[each.heading]).all()]
        if not parts:
            return np.full(len(sheet.columns[0].codes), np.nan)
        return np.where((lowest := np.min(parts, axis=0)) < 0, lowest, np.sum(parts, axis=0))

    values = {name: np.concatenate([total(each.get(name, [])) for each in series.values()]) for name in sources(series)}
    for column in sheet.columns:
        if values and len(series) == 1 and (match := re.fullmatch(r"(?:(\w+) )?imputed", plain(column.heading))):
            marked = column.each(lambda text: text.lower() in ("true", "1", "yes", "wahr", "vrai"), float)
            values[f"{match[1] or next(iter(values))}_imputed"] = marked
    return values


def flow_unit(names: list[str], title: str) -> tuple[int | None, str]:
    """The seconds that these headings of flow name, and any reason to suspect hourly rates."""
    periods = {headings.period(name) for name in names} or {None}
    if len(periods) > 1:
        raise InputError(f"the columns {some(names)} name different units")
    if rates := [name for name in names if re.search(r"rate\b|intensi", plain(name))]:
        return periods.pop(), f"the column {rates[0]!r} sounds like a rate"
    return periods.pop(), "the title speaks of hours" * (headings.period(re.sub(r"(?i)km ?/ ?h", "", title)) == 3600)
