"""Dates in any spelling. Whether the day or the month comes first is deduced, or asked."""

import datetime
import re
from collections.abc import Callable
from functools import partial

import dateutil.parser
import numpy as np
from numpy.typing import NDArray

from crosslight.errors import InputError
from crosslight.sheets.column import Column
from crosslight.units import DAY, HOUR

EPOCH = datetime.date(1970, 1, 1)
ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}
NUMERIC = re.compile(r"(?:[a-z]+\W+)?(\d{1,4})[-./ ]+(\d{1,2})[-./ ]+(\d{1,4})\.?(?:\W+[a-z]+\W*)?")


def _day(text: str, order: str) -> int:
    """Days since 1970."""
    try:
        if (match := NUMERIC.fullmatch(text)) and not re.search("jan|feb|ma[ry]|apr|ju|aug|sep|oct|nov|dec", text):
            parts = dict(zip("ymd" if len(match[1]) == 4 else ORDERS[order], map(int, match.groups()), strict=True))
            year = parts["y"] + (0 if parts["y"] > 99 else 2000 if parts["y"] < 69 else 1900)
            return (datetime.date(year, parts["m"], parts["d"]) - EPOCH).days
        first, second = (
            dateutil.parser.parse(text, default=datetime.datetime(*default), yearfirst=order == "year-first").date()
            for default in ((2000, 1, 1), (2004, 3, 2))
        )
    except (ValueError, OverflowError):
        raise InputError(f"{text!r} is not a date, read {order}") from None
    if first != second:
        raise InputError(f"the date {text!r} lacks a year, a month or a day")
    return (first - EPOCH).days


def _runs_through_midnight(days: NDArray[np.int64], seconds: NDArray[np.int64]) -> bool:
    """Whether the days follow each other, as one recording that begins or ends in the middle of a day."""
    distinct = np.unique(days)
    if len(distinct) < 2 or np.ptp(distinct) >= len(distinct):
        return False
    first, last = seconds[days == distinct[0]], seconds[days == distinct[-1]]
    joins = first.max() >= DAY - HOUR and last.min() <= HOUR
    return bool(joins and (first.min() > last.min() + HOUR or last.max() < first.max() - HOUR))


def read_dates(
    column: Column, seconds: NDArray[np.int64], order: str | None, note: Callable[[str], None]
) -> NDArray[np.int64]:
    """Each row's day since 1970. `seconds` are the rows' times of day."""
    if order is not None:
        return column.each(partial(_day, order=order), np.int64)
    readings, errors = {}, []
    for candidate in ORDERS:
        try:
            readings[candidate] = column.each(partial(_day, order=candidate), np.int64)
        except InputError as error:
            errors.append(error)
    if not readings:
        raise max(errors, key=lambda error: int(str(error).split()[1][:-1]))  # the order that held longest
    spans = {name: np.ptp(days) for name, days in readings.items()}
    own = spans.pop("year-first", np.inf) - 0.5 * ("-" in column.texts[0])  # with dashes, it is as likely as the others
    if spans and min(spans.values()) <= own:
        readings.pop("year-first", None)  # a short year stands last, unless that would scatter the days over years
    first, *others = readings.values()
    if all(np.array_equal(first, other) for other in others):
        return first
    for name, days in readings.items():
        if _runs_through_midnight(days, seconds):
            note(f"Dates are {name}: only so does the recording run on through midnight.")
            return days
    code = column.codes[np.argmax(first != others[0])]
    raise column.fault(
        code, f"the date {column.texts[code]!r} could be {' or '.join(readings)}: say which with --date-order"
    )
