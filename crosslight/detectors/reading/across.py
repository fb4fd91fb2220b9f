"""Layouts in which time runs across a row: a column for each slot of the day, or for each date."""

import re

import numpy as np

from crosslight.detectors.reading.options import TableOptions
from crosslight.detectors.reading.rows import Note
from crosslight.errors import InputError
from crosslight.sheets import Column
from crosslight.sheets.dates import DAY
from crosslight.sheets.times import Times, clock_column, has_clock, has_date, read_times

FEWEST_SLOTS = 6


def _header(columns: list[Column]) -> Column:
    lines = np.full(len(columns), columns[0].lines[0] - 1)
    return Column.of("", [each.heading for each in columns], np.arange(len(columns)), lines)


def _numbered(slots: list[Column], minutes: float | None, note: Note) -> Times:
    """V00 to V95 and 1 to 24 number a whole day's slots. 6 to 19 are hours, and 0715 is a time."""
    digits = _header(slots).changed(lambda text: re.sub(r"\D", "", text))
    numbers = digits.each(int)
    if (np.diff(numbers) != 1).any() or (len(slots) < 24 and numbers.max() <= 24 and minutes is None):
        return read_times(clock_column(digits), None, None, None, note)
    interval = round(60 * minutes) if minutes else DAY / len(slots)
    if interval % 60:
        raise InputError(f"{len(slots)} slots from {slots[0].heading} make no day: give their length with --interval")
    return Times((numbers - (numbers[0] == 1)) * int(interval), False, False)


def find_across(
    columns: list[Column], times: Times, options: TableOptions, note: Note
) -> tuple[list[Column], Times] | None:
    """Those columns, and what each adds to the `times` of the rows."""
    if not times.dated:
        dates = [each for each in columns if has_date(each.heading) and not each.heading.isdigit()]
        return (dates, read_times(_header(dates), None, options.date_order, None, note)) if dates else None
    if (times.seconds % DAY).any():
        return None
    slots = [each for each in columns if has_clock(each.heading) or re.fullmatch(r"(?i)\d\d? ?[ap]m", each.heading)]
    if len(slots) >= FEWEST_SLOTS:
        return slots, read_times(_header(slots), None, None, None, note)
    slots = [each for each in columns if re.fullmatch(r"(?i)([a-z]{1,8}[ _]?)?([01]?\d{1,3}|2[0-4]\d\d)", each.heading)]
    return (slots, _numbered(slots, options.interval, note)) if len(slots) >= FEWEST_SLOTS else None
