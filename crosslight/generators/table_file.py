"""A demand from a table, which lists either vehicles or counts."""

import functools
import json
from pathlib import Path
from typing import Any

from crosslight.detectors.reading import from_sheets
from crosslight.detectors.reading.headings import is_known
from crosslight.detectors.reading.options import TableOptions
from crosslight.errors import InputError, unknown
from crosslight.files import about
from crosslight.generators.arrivals_file import lists_arrivals, to_vehicles
from crosslight.generators.counted import Counted
from crosslight.generators.demand import Demand
from crosslight.generators.fleet import Fleet
from crosslight.sheets import read_sheet

ARRIVAL_COLUMNS = 3  # that a list of arrivals usually has at most


@functools.lru_cache(maxsize=4)
def _read(path: Path, version: object, settings_text: str) -> Demand:
    settings = json.loads(settings_text)
    own = {key: settings.pop(key) for key in Counted.SETTINGS if key in settings}
    options = TableOptions.parse(settings)
    sheet = read_sheet(path, is_known, options.sheet)
    if lists_arrivals(sheet) and not (own or settings.keys() - {"sheet"}):
        with about(path):
            return to_vehicles(sheet)
    try:
        table = from_sheets({path: sheet}, options)
    except InputError as error:
        hint = ". If this is a list of arrivals, it needs the columns time, in seconds from the start, and approach"
        raise InputError(f"{error}{hint * (len(sheet.columns) <= ARRIVAL_COLUMNS)}") from None
    with about(path):
        return Counted(table, **own)


def read_demand(path: Path, settings: dict[str, Any]) -> Demand:
    """A run asks for its demand several times, and filling a table's gaps takes seconds, so the latest are kept."""
    for key in settings:
        if key not in (known := (*Counted.SETTINGS, *TableOptions.model_fields, *Fleet.SETTINGS)):
            raise unknown("setting of a demand file", key, known)
    status = path.stat() if path.exists() else None
    version = status and (status.st_ino, status.st_size, status.st_ctime_ns)
    return _read(path, version, json.dumps(settings, default=str))
