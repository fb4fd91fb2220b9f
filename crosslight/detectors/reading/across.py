"""Layouts in which time runs across a row: a column for each slot of the day, or for each date."""

import re

import numpy as np

from crosslight.detectors.reading import headings
from crosslight.detectors.reading.options import TableOptions
from crosslight.detectors.reading.rows import Note
from crosslight.errors import InputError
from crosslight.sheets import Column
from crosslight.sheets.sheet import plain
from crosslight.sheets.times import Times, clock_column, has_clock, has_date, read_times
from crosslight.units import DAY

FEWEST_SLOTS = 6
_NUMBERED = re.compile(r"(?i)([a-z]{1,8}[ _]?)?\d{1,4}")


def _header(columns: list[Column]) -> Column:
    lines = np.full(len(columns), columns[0].lines[0] - 1)
    return Column.of("", [each.heading for each in columns], np.arange(len(columns)), lines)


def _numbered(slots: list[Column], minutes: float | None, note: Note) -> Times | None:
    """V00 to V95 and 1 to 24 number a whole day's slots, 6 to 19 are hours, and 0715 is a time. Others are stations."""
    digits = _header(slots).changed(lambda text: re.sub(r"\D", "", text))
    numbers, prefix = digits.each(int), plain(re.sub(r"\d", "", slots[0].heading))
    in_turn, interval = (np.diff(numbers) == 1).all(), round(60 * minutes) if minutes else DAY / len(slots)
    if headings.PLACE.search(prefix) or prefix in ("det", "s", "d"):
        return None
    if in_turn and numbers[0] <= 1 and (len(slots) >= 24 or minutes) and interval * len(slots) <= DAY:
        if interval % 60:
            raise InputError(
                f"{len(slots)} slots from {slots[0].heading} make no day: give their length with --interval"
            )
        return Times((numbers - numbers[0]) * int(interval), False, False)
    are_hours = in_turn and numbers.max() <= 24 and prefix in ("", "h", "hr", "hour")
    are_times = numbers.max() <= 2400 and np.isin(numbers % 100, range(0, 60, 5)).all() and (numbers % 100 == 0).any()
    return read_times(clock_column(digits), None, None, None, note) if are_hours or are_times else None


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
    slots = [each for each in columns if _NUMBERED.fullmatch(each.heading)]
    found = _numbered(slots, options.interval, note) if len(slots) >= FEWEST_SLOTS else None
    return found and (slots, found)
