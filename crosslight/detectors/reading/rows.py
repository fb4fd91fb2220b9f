"""Which rows count, and which columns say when."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crosslight.detectors.reading import headings
from crosslight.detectors.reading.options import TableOptions
from crosslight.errors import InputError
from crosslight.sheets import Column, Sheet
from crosslight.sheets.column import is_number, is_value, joined
from crosslight.sheets.sheet import matching, plain
from crosslight.sheets.times import Times, has_clock, has_date, read_times
from crosslight.units import DAY, HOUR
from crosslight.words import counted, some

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


def _joined_clock(hour: Column, minute: Column | None = None) -> Column:
    return hour if minute is None else joined([hour, minute.changed(lambda text: text.zfill(2))], ":")


def _unreadable(column: Column) -> InputError:
    code = int(np.argmax(column.texts != ""))
    return column.fault(
        code, f"cannot read {column.texts[code]!r} as a date or a time; write it as in 2024-05-13 07:15"
    )


def _bare_clock(columns: dict[str, Column], dated: bool) -> Column | None:
    """Times of day without a colon. With no date beside them, only hours can be told from seconds."""
    if {"hour", "minute"} <= columns.keys():
        return _joined_clock(columns["hour"], columns["minute"])
    named = [each for name, each in columns.items() if headings.CLOCK.search(name) and each.mostly(is_value)]
    clock = _likeliest(named)
    if clock is not None and not dated and clock.mostly(str.isdigit) and "hour" not in plain(clock.heading):
        raise InputError(f"the column {clock.heading!r} holds bare numbers: write times as 07:15, with a date or not")
    return clock


def _find_time(sheet: Sheet, options: TableOptions) -> When:
    dates, clocks = [*filter(_holds_dates, sheet.columns)], [each for each in sheet.columns if each.mostly(has_clock)]
    used = {each.heading for each in (*dates, *clocks)}
    if options.time:
        named = sheet.named(options.time)
        if len(named) > 5:
            raise InputError("--time names a timestamp, a date and a time, or a year, month, day, hour and minute")
        date, *clock_parts = [joined(named[:3], "-"), *named[3:]] if len(named) > 2 else named
        return When(date, _joined_clock(*clock_parts) if clock_parts else None, used | {each.heading for each in named})
    others = {plain(each.heading): each for each in sheet.columns if each.heading not in used}
    if not dates and {"year", "month", "day"} <= others.keys():
        dates = [joined([others[name] for name in ("year", "month", "day")], "-")]
    stamps = _likeliest([each for each in dates if each.mostly(has_clock)]) or _likeliest(dates)
    clock = _likeliest([each for each in clocks if not each.mostly(has_date)])
    if clock is None and not (
        stamps and any(re.search(r"\d:(?!00\b)|[1-9]0?:00:", text) for text in stamps.texts[:50])
    ):
        clock = _bare_clock(others, stamps is not None)
    for name, column in others.items():
        if {text.lower().replace(".", "") for text in column.texts} <= {"am", "pm"} and clock is not None:
            used, clock = used | {column.heading, clock.heading}, joined([clock, column], " ")
        elif headings.TIME.fullmatch(name) and not column.mostly(is_value) and column.mostly(re.compile(r"\d").search):
            raise _unreadable(column)
    if stamps is None and clock is None:
        known = some([repr(each.heading[:30]) for each in sheet.columns], 12)
        raise InputError(f"found no dates or times among {known}: name the column with --time")
    stamps = stamps or sheet.columns[0].changed(lambda text: "")._replace(heading="")
    return When(stamps, clock, used | {each.heading for each in (stamps, clock) if each and each.heading})


def _filtered(sheet: Sheet, where: dict[str, list[str]], note: Note) -> Sheet:
    for heading, patterns in where.items():
        column = sheet.column(heading)
        kept = [code for pattern in patterns for code in matching(f"value of {heading}:", pattern, column.texts)]
        sheet = sheet.rows(np.isin(column.codes, kept))
    if not sheet.columns or not len(sheet.columns[0].codes):
        raise InputError("the table has no rows below its header, or none that passes --where")
    if any(headings.VEHICLE_NUMBER.fullmatch(plain(each.heading)) for each in sheet.columns):
        repeats = pd.DataFrame(np.transpose([each.codes for each in sheet.columns])).duplicated().to_numpy()
        if repeats.any():
            note(f"Counted {counted(int(repeats.sum()), 'repeated vehicle')} once.")
            sheet = sheet.rows(~repeats)
    return sheet


def _past_midnight(times: Times, written: NDArray[np.bool_]) -> Times:
    """A date that is `written` once goes on through midnight, and so does that of a slot which ends at 00:00."""
    steps = np.diff(times.seconds, prepend=times.seconds[0])
    wraps = (steps <= HOUR - DAY) & (steps > -DAY)
    turned = np.cumsum(wraps & ~written)
    since_written: NDArray[np.int64] = (
        turned - turned[np.maximum.accumulate(np.where(written, np.arange(len(written)), 0))]
    )
    closing = times.ends & wraps & written & (times.seconds % DAY == 0)
    return times._replace(seconds=times.seconds + DAY * (since_written + closing))


def timed_rows(sheet: Sheet, options: TableOptions, note: Note) -> tuple[Sheet, When, Times]:
    """Those that pass the options' filters and have a time, which totals and footnotes lack."""
    sheet = _filtered(sheet, options.where, note)
    stamps, clock, used = _find_time(sheet, options)
    written, stamps = stamps.each(bool), stamps if clock is None else stamps.carried_down()
    timed = (clock or stamps).each(is_value, bool)
    if clock is not None and any(stamps.texts):
        timed &= stamps.each(is_value, bool)
    if not timed.any():
        raise _unreadable(clock or stamps)
    if not timed.all():
        note(f"Left out {counted(int((~timed).sum()), 'row')} without a time, from line {stamps.lines[~timed][0]}.")
        sheet = sheet.rows(timed)
        stamps = stamps.rows(timed)
        clock = clock and clock.rows(timed)
        written = written[timed]
    times = read_times(stamps, clock, options.date_order, options.timezone, note)
    times = times._replace(ends=times.ends or bool(headings.END.search(plain((clock or stamps).heading))))
    return sheet, When(stamps, clock, used), _past_midnight(times, written) if clock and times.dated else times
