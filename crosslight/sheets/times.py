"""Timestamps, whole or split into a date and a time of day. They become seconds on the local clock."""

import datetime
import re
import zoneinfo
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crosslight.errors import InputError
from crosslight.sheets.column import Column, is_value
from crosslight.sheets.dates import NUMERIC, read_dates
from crosslight.units import DAY, HOUR

_CLOCK = re.compile(
    r"(?<![\d:.])(?P<hour>\d{1,2})"
    r"(?:(?:[:h]|(?<=\d\d)\.(?=\d\d(?:\.\d\d)?$)(?<=[ t]\d\d\.)|(?<=^\d\d)\.(?=\d\d$))(?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,]\d+)?)?|(?= ?[ap]\.?m))"
    r"(?: ?(?P<half>[ap])(?:\.?m)?\b\.?)?"
    r"(?P<zone> ?(?:z|utc|gmt)?(?P<shift>[+-]\d\d(?::?\d\d)?)?(?![\d:]))?"
)
_EXCEL_EPOCH = datetime.datetime(1899, 12, 30)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[ t]?(\d\d)(\d\d)?(\d\d)?)?")


class Times(NamedTuple):
    seconds: NDArray[np.int64]  # since 1970 or, without dates, since midnight
    dated: bool
    ends: bool  # whether they are the ends of slots: there is a 24:00 and no 00:00


class _Parts(NamedTuple):
    date: str
    second: int  # of the day; -1 if there is no time
    shift: float = np.nan  # s ahead of UTC


def _spelled_out(text: str) -> str:
    """A timestamp that is one number: 20240131, seconds or milliseconds since 1970, or Excel's days."""
    if match := _COMPACT.fullmatch(text):
        date, clock = "-".join(match.groups()[:3]), [part or "00" for part in match.groups()[3:]]
        return f"{date} {':'.join(clock)}" if match[4] else date
    if re.fullmatch(r"1\d{9}(\d{3})?(\.\d+)?", text):
        return f"{datetime.datetime.fromtimestamp(int(text[:10]), datetime.UTC):%Y-%m-%d %H:%M:%S}z"
    if re.fullmatch(r"[345]\d{4}([.,]\d+)?", text):
        return str(_EXCEL_EPOCH + datetime.timedelta(seconds=round(float(text.replace(",", ".")) * DAY)))
    return text


def _split(text: str, has_ranges: bool) -> _Parts:
    """Of a range, such as 07:00-07:15, the start."""
    text = _spelled_out(text.lower())
    if (match := _CLOCK.search(text)) is None:
        return _Parts(text, -1)
    hour, minute, second = (int(match[name] or 0) for name in ("hour", "minute", "second"))
    before, after = text[: match.start()], text[match.end() :]
    end = _CLOCK.search(text, match.end() - len(match["zone"] or ""))
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"] == "p")
    elif end and end["half"] and hour <= 12:  # 4:00-4:15 PM, and 11:45-12:00 PM
        last, finish = int(end["hour"]) % 12 + 12 * (end["half"] == "p"), int(end["hour"]) % 12
        hour = (last - (finish - hour) % 12) % 24
    if max(minute, second) > 59 or (total := hour * HOUR + minute * 60 + second) > DAY:
        raise InputError(f"{text!r} is not a time of day")
    date = re.sub(r"(?<=\d)t$", "", before).strip(" ,_-") or (after.strip(" ,") if has_date(after) else "")
    zone, shift = (match["zone"] or "").strip(), match["shift"] or "+00"
    if not (zone and before) or (zone[0] == "-" and has_ranges):
        return _Parts(date, total)
    return _Parts(date, total, int(shift[:3]) * HOUR + int(shift[0] + (shift[3:].lstrip(":") or "0")) * 60)


def has_date(text: str) -> bool:
    date = _CLOCK.sub("", _spelled_out(text.lower())).strip(" ,_-t")
    return is_value(text) and bool(NUMERIC.fullmatch(date) or re.search(r"[a-z]{3}.*\d|\d.*[a-z]{3}", date))


def has_clock(text: str) -> bool:
    return is_value(text) and ":" in text and _CLOCK.search(text.lower()) is not None


def clock_column(column: Column) -> Column:
    """Times of day that are bare numbers, as hours, as 0715, or as Excel's fractions of a day, spelled as 7:15."""
    texts = [text.replace(",", ".") for text in column.texts]
    if all(re.fullmatch(r"\d{1,4} ?- ?\d{1,4}", text) for text in texts):
        return clock_column(column.changed(lambda text: text.partition("-")[0].strip()))
    if all(re.fullmatch(r"\d{1,4}", text) for text in texts):
        hours = max(map(int, texts)) <= 24
        return column.changed(lambda text: "{}:{:02}".format(*divmod(int(text) * (100 if hours else 1), 100)))
    if all(re.fullmatch(r"0(\.\d+)?|1", text) for text in texts):
        return column.changed(lambda text: "{}:{:02}".format(*divmod(round(float(text.replace(",", ".")) * 1440), 60)))
    if all(re.fullmatch(r"\d\d?\.\d\d", text) for text in texts) and all(text[-2] < "6" for text in texts):
        return column.changed(lambda text: re.sub("[.,]", ":", text))
    return column


def _in_zone(instants: NDArray[np.int64], zone: str) -> NDArray[np.int64]:
    try:
        local = pd.to_datetime(instants, unit="s", utc=True).tz_convert(zoneinfo.ZoneInfo(zone))
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"unknown time zone {zone!r}: name it as in Europe/Berlin") from None
    return local.tz_localize(None).to_numpy("datetime64[s]").astype(np.int64)


def read_times(
    stamps: Column, clock: Column | None, order: str | None, zone: str | None, note: Callable[[str], None]
) -> Times:
    """`stamps` holds dates, times or both. A `clock` column gives the time of day instead."""

    def parts(column: Column) -> list[_Parts]:
        distinct = column._replace(codes=np.arange(len(column.texts), dtype=np.int32))
        firsts = np.unique(column.codes, return_index=True)[1]
        endings = {
            text[-6:] for text in column.texts
        }  # an offset from UTC changes twice a year, and a range's end always
        split = partial(_split, has_ranges=len(endings) > 2 or len(column.texts) <= 2)
        return [_Parts(*row) for row in distinct._replace(lines=column.lines[firsts]).each(split, object)]

    own, timed = parts(stamps), stamps if clock is None else clock_column(clock)
    _, seconds, shifts = (
        np.array(each)[timed.codes] for each in zip(*(own if clock is None else parts(timed)), strict=True)
    )
    dates = Column.of(stamps.heading, [each.date for each in own], stamps.codes, stamps.lines)
    if (clock is not None or not any(dates.texts)) and (seconds < 0).any():
        code = timed.codes[np.argmax(seconds < 0)]
        raise timed.fault(code, f"{timed.texts[code]!r} is not a time of day")
    ends, seconds = bool(seconds.max() == DAY and seconds.min() > 0), np.maximum(seconds, 0)
    if not any(dates.texts):
        return Times(seconds, False, ends)
    seconds = read_dates(dates, seconds, order, note) * DAY + seconds
    if re.search(r"(?i)(?<![a-z])(utc|gmt)(?![a-z+-])", timed.heading):
        shifts = np.nan_to_num(shifts)
    if zone is not None and np.isnan(shifts).all():
        note("The times name no offset from UTC, so --timezone changed nothing.")
    elif zone is not None:
        seconds = np.where(np.isnan(shifts), seconds, _in_zone(seconds - np.nan_to_num(shifts).astype(np.int64), zone))
    elif (shifts == 0).all():
        note("Times are in UTC; --timezone puts them on the local clock.")
    return Times(seconds, True, ends)


def second_of_day(text: object) -> int:
    """From a time that a user typed, such as 7, 07:30 or 5 pm."""
    bare = str(text).strip()
    date, second, _ = _split(f"{bare}:00" if bare.isdigit() else bare, False)
    if date or second < 0:
        raise InputError(f"{text!r} is not a time of day, such as 07:30")
    return second
