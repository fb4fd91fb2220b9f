"""Reads an arrivals file: a row per vehicle, with the columns `time`, `approach` and, optionally, `turn`."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import charset_normalizer

from crosslight.errors import InputError, look_up, number
from crosslight.files import about, read_bytes
from crosslight.generators.demand import MAX_SECONDS
from crosslight.generators.listed import VehicleList
from crosslight.junction import APPROACHES, TURNS
from crosslight.junction.arrivals import ANY_TURN
from crosslight.junction.parts import TURN_NAMES

TITLE_ROWS = 100  # at most, above the header
SEPARATORS = ",;\t| "
SECONDS = ("", "s", "sec", "secs", "second", "seconds")

_APPROACHES = {key: index for index, name in enumerate(APPROACHES) for key in (name, name[0])}
_TURNS = {key: TURNS.index(turn) for key, turn in TURN_NAMES.items()} | {"": ANY_TURN}
_HEADING = re.compile(r"(time|approach|turn)(?:\s*[(\[](.*)[)\]]|_(s))?")
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1,234 and 1.234: thousands or decimals?


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with its line number."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip().lower() for cell in row]
        if any(cells):
            yield reader.line_num, cells


def _columns(cells: list[str]) -> dict[str, int]:
    headings = [(index, match) for index, cell in enumerate(cells) if (match := _HEADING.fullmatch(cell))]
    columns = {match[1]: index for index, match in headings}
    if not {"time", "approach"} <= columns.keys():
        return {}
    if len(columns) < len(headings):
        raise InputError("the header names a column twice")
    for _, match in headings:
        if match[1] == "time" and (match[2] or "") not in SECONDS:
            raise InputError(f"the column {match[0]!r} must be in seconds")
    return columns


def _find_header(text: str) -> tuple[dict[str, int], int, Iterator[tuple[int, list[str]]], str]:
    """The place of each column, the header's width, the rows below it, and the separator."""
    for separator in SEPARATORS:
        rows = _rows(text, separator)
        for _, cells in itertools.islice(rows, TITLE_ROWS):
            if columns := _columns(cells):
                return columns, len(cells), rows, separator
    first_line = text.strip().partition("\n")[0][:60]
    raise InputError(f"found no header with the columns time and approach; the file begins {first_line!r}")


def _decimal_mark(times: Mapping[str, int], separator: str) -> str:
    """Whether the times, each with its line, are written 1234.5 or 1234,5."""
    marked = [time for time in times if "," in time or "." in time]
    for time in marked:
        if not _GROUPED.fullmatch(time):
            last = max(".,", key=time.rfind)
            return last if time.count(last) == 1 else ",."[last == ","]
    if marked and ("," in marked[0] or (separator != "," and len(marked) < len(times))):
        raise InputError(
            f"line {times[marked[0]]}: the time {marked[0]!r} could hold a decimal mark or a thousands "
            "separator; save the times without thousands separators, and with a decimal point"
        )
    return "."


def _seconds(time: str, mark: str) -> float:
    grouping = re.escape(",."[mark == ","])
    plain = re.sub(rf"(?<=\d)[{grouping}\s'](?=\d{{3}}(?!\d))", "", time)
    try:
        seconds = float(plain.replace(mark, ".") if mark == "." or "." not in plain else "mixed marks")
    except ValueError:
        raise InputError(f"the time {time!r} is not a number of seconds from the start") from None
    return number("the time (s)", seconds, 0, MAX_SECONDS - 1)


def _parse(text: str) -> VehicleList:
    columns, width, rows, separator = _find_header(text)
    lines, times, approaches, turns = [], [], [], []
    line = 0
    try:
        for line, cells in rows:
            if any(cells[width:]):
                raise InputError("there are more cells than the header has; is a decimal comma the cause?")
            cells += [""] * (width - len(cells))
            approaches.append(look_up("approach", cells[columns["approach"]], _APPROACHES))
            turns.append(look_up("turn", cells[columns["turn"]] if "turn" in columns else "", _TURNS))
            times.append(cells[columns["time"]])
            lines.append(line)
    except InputError as error:
        raise InputError(f"line {line}: {error}") from None
    if not lines:
        raise InputError("there are no vehicles below the header")
    first_lines = dict(zip(reversed(times), reversed(lines), strict=True))
    mark, seconds = _decimal_mark(first_lines, separator), {}
    for time in dict.fromkeys(times):
        try:
            seconds[time] = _seconds(time, mark)
        except InputError as error:
            raise InputError(f"line {first_lines[time]}: {error}") from None
    return VehicleList([seconds[time] for time in times], approaches, turns)


def read_arrivals(path: str | Path) -> VehicleList:
    decoded = charset_normalizer.from_bytes(read_bytes(Path(path))).best()
    with about(path):
        if decoded is None:
            raise InputError("this is not a text file; save it as CSV")
        try:
            return _parse(str(decoded))
        except csv.Error as error:
            raise InputError(str(error)) from None
