"""Which columns hold readings, and of what."""

import re

import numpy as np
from numpy.typing import NDArray

from crosslight.detectors.reading import headings
from crosslight.detectors.reading.options import TableOptions
from crosslight.detectors.routes import route_in
from crosslight.errors import InputError
from crosslight.sheets import Column, Sheet, read_numbers
from crosslight.sheets.column import is_number
from crosslight.sheets.sheet import plain
from crosslight.units import HOUR
from crosslight.words import some

Series = dict[str, dict[str, list[Column]]]  # what a heading adds to the station's name → measure → columns to sum
ORDER = ("flow", "speed", "occupancy", "congestion", "jam_factor")


def _holds_readings(column: Column) -> bool:
    """Or would, if its detector had worked."""
    return column.share(is_number) > 0.1 or all(headings.NO_READING.fullmatch(text) for text in column.texts)


def _by_heading(columns: list[Column]) -> Series:
    series: Series = {}
    for column in filter(_holds_readings, columns):
        if found := headings.measured(column.heading):
            series.setdefault(found.station, {}).setdefault(found.measure, []).append(column)
    return series


def headed_series(columns: list[Column], has_station: bool, options: TableOptions, sheet: Sheet) -> Series:
    """Those that the options or the headings name."""
    series = _by_heading(columns)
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


def _unused(columns: list[Column], series: Series) -> list[Column]:
    used = {heading for names in sources(series).values() for heading in names}
    return [each for each in columns if each.heading not in used]


def with_unheaded(series: Series, columns: list[Column], has_station: bool, measure: str) -> Series:
    """Adds the columns whose headings name a station, and not what is measured.

    Beside a column of the measure, only those count that are plainly its parts, and it becomes their total.
    """
    spare = [each for each in _unused(columns, series) if _holds_readings(each)]
    parts = [each for each in spare if not headings.is_aside(each.heading) and not headings.measured(each.heading)]
    names = [each.heading for each in parts]
    headed = sources(series).get(measure, [])
    if headed and not (len(headed) == 1 and headings.is_total(headed[0]) and not has_station):
        parts = [each for each in parts if _is_part(each.heading)]
    elif has_station and series and not headed:
        parts = []
    elif has_station and len(parts) > 1 and not any(map(headings.is_total, names)) and not all(map(_is_part, names)):
        raise InputError(f"any of {some(names, 12)} could hold the counts: name them with --flow")
    if len({each.heading for each in parts}) < len(parts):
        raise InputError("the header names a column twice")
    for each in parts:
        name = "" if has_station and len(parts) == 1 and not headed else each.heading
        series.setdefault(name, {})[measure] = [each]
    if len(series) > 1 and "" in series and measure in (bare := series.pop("")):
        series["total"] = bare
    return series


def _is_part(heading: str) -> bool:
    return bool(route_in(heading) or headings.LANE.fullmatch(plain(heading)) or headings.TURN.fullmatch(plain(heading)))


def unread(columns: list[Column], series: Series) -> list[str]:
    """Columns of numbers that could have been readings."""
    spare = [each for each in _unused(columns, series) if each.mostly(is_number) and len(each.texts) > 1]
    return [each.heading for each in spare if not (each.heading and headings.is_aside(each.heading))]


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


def flow_unit(names: list[str], sheet: Sheet) -> tuple[int | None, str]:
    """The seconds that these headings of flow name, and any reason to suspect hourly rates."""
    periods = {headings.period(name) for name in names} or {None}
    for column in sheet.columns:
        if periods == {None} and headings.UNIT.fullmatch(plain(column.heading)):
            periods, names = set(map(headings.period, filter(None, column.texts))) or periods, [column.heading]
    if len(periods) > 1:
        raise InputError(f"the columns {some(names)} name different units")
    if rates := [name for name in names if re.search(r"rate\b|intensi", plain(name))]:
        return periods.pop(), f"the column {rates[0]!r} sounds like a rate"
    return periods.pop(), "the title speaks of hours" * (
        headings.period(re.sub(r"(?i)km ?/ ?h", "", sheet.title)) == HOUR
    )
