"""Reads an arrivals file: a row per vehicle, with the columns `time`, `approach` and, optionally, `turn`."""

import re

import numpy as np

from crosslight.detectors.reading.headings import measured
from crosslight.errors import InputError, look_up, number
from crosslight.files import about
from crosslight.generators.demand import MAX_SECONDS
from crosslight.generators.listed import VehicleList
from crosslight.junction import APPROACHES, TURNS
from crosslight.junction.arrivals import ANY_TURN
from crosslight.junction.parts import TURN_NAMES
from crosslight.sheets import Column, Sheet, read_numbers
from crosslight.sheets.times import has_clock

SECONDS = ("", "s", "sec", "secs", "second", "seconds")

_APPROACHES = {key: index for index, name in enumerate(APPROACHES) for key in (name, name[0])}
_TURNS = {key: TURNS.index(turn) for key, turn in TURN_NAMES.items()} | {"": ANY_TURN}
_HEADING = re.compile(r"(time|approach|turn)(?:\s*[(\[](.*)[)\]]|_(s))?")


def _headings(sheet: Sheet) -> list[tuple[re.Match[str], Column]]:
    return [(match, column) for column in sheet.columns if (match := _HEADING.fullmatch(column.heading.lower()))]


def lists_arrivals(sheet: Sheet) -> bool:
    """A table of counts has times of day, or dates."""
    columns = {match[1]: column for match, column in _headings(sheet)}
    if not {"time", "approach"} <= columns.keys():
        return False
    counts = any((found := measured(each.heading)) and found.measure == "flow" for each in sheet.columns)
    return not counts and not columns["time"].mostly(has_clock)


def to_vehicles(sheet: Sheet) -> VehicleList:
    headings = _headings(sheet)
    columns = {match[1]: column for match, column in headings}
    if len(columns) < len(headings):
        raise InputError("the header names a column twice")
    for match, _ in headings:
        if match[1] == "time" and (match[2] or "") not in SECONDS:
            raise InputError(f"the column {match[0]!r} must be in seconds")
    time = columns["time"]
    if not len(time.codes):
        raise InputError("the file lists no vehicles")
    approaches = columns["approach"].each(lambda text: look_up("approach", text.lower(), _APPROACHES))
    turns = columns["turn"].each(lambda text: look_up("turn", text.lower(), _TURNS)) if "turn" in columns else ANY_TURN
    for code, text in enumerate(time.texts):
        if ":" in text or not re.search(r"\d", text):
            raise time.fault(code, f"the time {text!r} is not a number of seconds from the start")
    (seconds,) = read_numbers([time], sheet.separator)
    for row in np.flatnonzero(~((seconds >= 0) & (seconds <= MAX_SECONDS - 1)))[:1]:
        with about(f"line {time.lines[row]}"):
            number("the time (s)", float(seconds[row]), 0, MAX_SECONDS - 1)
    return VehicleList(seconds, approaches, turns)
