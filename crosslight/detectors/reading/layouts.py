"""From a sheet in any layout to a list of readings."""

import numpy as np

from crosslight.detectors.reading import headings
from crosslight.detectors.reading.across import find_across
from crosslight.detectors.reading.options import TableOptions
from crosslight.detectors.reading.readings import Readings
from crosslight.detectors.reading.rows import Note, timed_rows
from crosslight.detectors.reading.series import (
    Series,
    flow_unit,
    headed_series,
    read_values,
    sources,
    unread,
    with_unheaded,
)
from crosslight.detectors.reading.stations import SEPARATOR, find_station, station_names
from crosslight.errors import InputError
from crosslight.presenting.spreadsheets import as_written
from crosslight.sheets import Column, Sheet
from crosslight.sheets.sheet import plain
from crosslight.sheets.times import Times
from crosslight.words import some


def _lists_vehicles(columns: list[Column], times: Times, series: Series, options: TableOptions) -> bool:
    """Rows are vehicles if nothing counts them, and they are numbered as such or come at irregular seconds."""
    if options.per_vehicle is not None:
        return options.per_vehicle
    if "flow" in sources(series) or options.measure != "flow":
        return False
    steps = np.diff(np.unique(times.seconds))
    irregular = len(steps) and np.gcd.reduce(steps) < 10 and np.mean(np.abs(steps / np.median(steps) - 1) < 0.1) < 0.5
    return bool(irregular) or any(headings.VEHICLE_NUMBER.fullmatch(plain(each.heading)) for each in columns)


def _stations(places: list[Column], suffixes: list[str], stem: str, rows: Column) -> Column:
    """Each reading's station: the row's, and what its column adds."""
    own = station_names(places) if places else rows.changed(lambda text: "")
    names = [
        SEPARATOR.join(filter(None, (name, as_written(suffix)))) or stem for suffix in suffixes for name in own.texts
    ]
    codes = np.add.outer(np.arange(len(suffixes)) * len(own.texts), own.codes).ravel()
    return Column.of("", names, codes, np.tile(own.lines, len(suffixes)))


def read_layout(sheet: Sheet, stem: str, options: TableOptions, note: Note) -> Readings:
    """A file that names no station is one, called `stem`."""
    sheet, (stamps, clock, used), times = timed_rows(sheet, options, note)
    seconds, dated, ends = times
    others = [each for each in sheet.columns if each.heading not in used]
    places = sheet.named(options.station) or find_station(others, len(np.unique(seconds)) < 0.9 * len(seconds))
    others = [each for each in others if not any(each is place for place in places)]

    per_vehicle, across = False, find_across(others, times, options, note)
    if across is not None:
        series: Series = {each.heading: {options.measure: [each]} for each in across[0]}
        seconds, dated, ends = np.add.outer(across[1].seconds, seconds).ravel(), True, ends or across[1].ends
    else:
        series = headed_series(others, bool(places), options, sheet)
        if per_vehicle := _lists_vehicles(others, times, series, options):
            series = {"": {name: each for name, each in series.get("", {}).items() if name == "speed"}}
        elif not getattr(options, options.measure, None):
            series = with_unheaded(series, others, bool(places), options.measure)
        if not series:
            known = some([repr(each.heading) for each in others], 12) or "the columns"
            raise InputError(f"found no counts among {known}: name the column with --flow, or pass --per-vehicle")
        seconds = np.tile(seconds, len(series))

    read = sources(series)
    roles = {"time": [each.heading for each in (stamps, clock) if each and each.heading]}
    roles |= {"station": [each.heading for each in places], **read}
    said = "; ".join(f"{role} from {some([*map(repr, names)], 4)}" for role, names in roles.items() if names)
    note(f"Read {said}{'; each row is a vehicle' * per_vehicle}.")
    if not per_vehicle and (left := unread(others, series)):
        note(f"Did not read {some([*map(repr, left)])}.")
    spare = [each for each in others if not any(each.heading in names for names in read.values())]
    return Readings(
        _stations(places, [""] * len(series) if across else list(series), stem, stamps),
        seconds,
        read_values(sheet, series, options.decimal),
        dated,
        ends,
        per_vehicle,
        *flow_unit(read.get("flow", []), sheet),
        units={name: unit for name, names in read.items() if name != "flow" and (unit := headings.unit(names[0]))},
        unused=[each.heading for each in spare if 1 < len(each.texts) <= len(each.codes) / 2],
    )
