"""Which rows count, and which columns say when."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from crosslight.detectors.reading import headings
from crosslight.detectors.reading.options import TableOptions
from crosslight.detectors.table import counted, some
from crosslight.errors import InputError
from crosslight.sheets import Column, Sheet
from crosslight.sheets.column import is_number, is_value, joined
from crosslight.sheets.sheet import matching, plain
from crosslight.sheets.times import has_clock, has_date

Note = Callable[[str], None]


class When(NamedTuple):
    stamps: Column  # dates, times or both
    clock: Column | None  # the time of day, if it stands apart
    used: set[str]  # the headings of all columns of dates and times


def _likeliest(columns: list[Column]) -> Column | None:
    """The one that varies most, and a slot's start before its end."""
    varied = [each for each in columns if len(each.texts) >= 0.9 * max(len(other.texts) for other in columns)]
    return min(varied, key=lambda each: bool(headings.END.search(plain(each.heading))), default=None)


def _holds_dates(column: Column) -> bool:
    """A bare number is a date only under a heading that says so."""
    return column.mostly(has_date) and bool(headings.TIME.search(plain(column.heading)) or not column.mostly(is_number))


def _bare_clock(columns: dict[str, Column], dated: bool) -> Column | None:
    """Times of day without a colon. With no date beside them, only hours can be told from seconds."""
    if {"hour", "minute"} <= columns.keys():
        return joined([columns["hour"], columns["minute"].changed(lambda text: text.zfill(2))], ":")
    named = [each for name, each in columns.items() if headings.CLOCK.search(name) and each.mostly(is_number)]
    clock = _likeliest(named)
    if clock is not None and not dated and clock.mostly(str.isdigit) and "hour" not in plain(clock.heading):
        raise InputError(f"the column {clock.heading!r} holds bare numbers: write times as 07:15, with a date or not")
    return clock


def _find_time(sheet: Sheet, options: TableOptions) -> When:
    dates, clocks = [*filter(_holds_dates, sheet.columns)], [each for each in sheet.columns if each.mostly(has_clock)]
    used = {each.heading for each in (*dates, *clocks)}
    if options.time:
        first, *rest = named = sheet.named(options.time)
        if len(rest) > 1:
            raise InputError("--time names one column, or two: the date and the time of day")
        return When(first, rest[0] if rest else None, used | {each.heading for each in named})
    others = {plain(each.heading): each for each in sheet.columns if each.heading not in used}
    if not dates and {"year", "month", "day"} <= others.keys():
        dates = [joined([others[name] for name in ("year", "month", "day")], "-")]
    stamps = _likeliest([each for each in dates if each.mostly(has_clock)]) or _likeliest(dates)
    clock = _likeliest([each for each in clocks if not each.mostly(has_date)])
    if clock is None and not (
        stamps and any(re.search(r"\d:(?!00\b)|[1-9]0?:00:", text) for text in stamps.texts[:50])
    ):
        clock = _bare_clock(others, stamps is not None)
    if stamps is None and clock is None:
        known = some([repr(each.heading[:30]) for each in sheet.columns], 12)
        raise InputError(f"found no dates or times among {known}: name the column with --time")
    stamps = stamps or sheet.columns[0].changed(lambda text: "")._replace(heading="")
    return When(stamps, clock, used | {each.heading for each in (stamps, clock) if each and each.heading})


def chosen_rows(sheet: Sheet, options: TableOptions, note: Note) -> tuple[Sheet, When]:
    """Those that pass the options' filters and have a time, which totals and footnotes lack."""
    for heading, patterns in options.where.items():
        column = sheet.column(heading)
        kept = [code for pattern in patterns for code in matching(f"value of {heading}:", pattern, column.texts)]
        sheet = sheet.rows(np.isin(column.codes, kept))
    if not sheet.columns or not len(sheet.columns[0].codes):
        raise InputError("the table has no rows below its header, or none that passes --where")
    stamps, clock, used = _find_time(sheet, options)
    stamps = stamps if clock is None else stamps.carried_down()
    timed = (clock or stamps).each(is_value, bool)
    if clock is not None and any(stamps.texts):
        timed &= stamps.each(is_value, bool)
    if not timed.any():
        raise InputError(f"the column {(clock or stamps).heading!r} holds no times")
    if timed.all():
        return sheet, When(stamps, clock, used)
    note(f"Left out {counted(int((~timed).sum()), 'row')} without a time, from line {stamps.lines[~timed][0]}.")
    return sheet.rows(timed), When(stamps.rows(timed), clock and clock.rows(timed), used)
