"""Which days of a detector table are for training, and which are held out."""

import datetime
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosslight.detectors.reading.options import listed
from crosslight.detectors.table import Mask, Table, weekdays, weekends
from crosslight.errors import InputError

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
KINDS = {"all": range(7), "weekdays": range(5), "weekends": (5, 6)} | {
    spelling: (index,) for index, name in enumerate(WEEKDAYS) for spelling in (name, name[:3], f"{name}s")
}
HELD_OUT = 0.2


def _named(table: Table, entries: Any) -> tuple[Mask, bool]:
    """The days that some entry names, and whether any entry is a date."""
    chosen, dates = np.zeros(len(table.days), bool), False
    for entry in re.findall(r"[^\s,]+", re.sub(r" *\.\. *", "..", " ".join(map(str, listed(entries))).lower())):
        if not table.dated:
            raise InputError("the table has no dates, so there are no days to choose from")
        if entry in KINDS:
            chosen |= np.isin(weekdays(table.days), KINDS[entry])
            continue
        try:
            ends = np.array(
                [datetime.date.fromisoformat(each.strip()) for each in entry.split("..", 1)], "datetime64[D]"
            )
        except ValueError:
            raise InputError(
                f"a day is a date such as 2024-03-01, a range such as 2024-03-01..2024-03-08, "
                f"weekdays, weekends or a day of the week, not {entry!r}"
            ) from None
        if not (within := (table.days >= ends[0]) & (table.days <= ends[-1])).any():
            raise InputError(f"the table lacks {entry}: its days run from {table.days[0]} to {table.days[-1]}")
        chosen, dates = chosen | within, True
    return chosen, dates


def _latest(table: Table, present: Mask) -> Mask:
    """The last fifth of the weekdays, and of the weekend days. It does not depend on the window or on `days`."""
    held = np.zeros(len(present), bool)
    for group in (~weekends(table.days), weekends(table.days)):
        if len(days := np.flatnonzero(present & group)) > 1:
            held[days[-max(round(HELD_OUT * len(days)), 1) :]] = True
    if not held.any() and present.sum() > 1:
        held[np.flatnonzero(present)[-1]] = True
    return held


def split_days(
    table: Table, present: Mask, usable: Mask, days: Any, held_out: Any
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The days for training and those for evaluation, which are the same if none can be held out.

    Days that are `present` have data at every station, and `usable` ones have enough of it in the window.
    """
    chosen, by_date = (usable, False) if days is None else _named(table, days)
    if (chosen & usable).any() or not by_date:
        chosen = chosen & usable
    if not chosen.any():
        raise InputError(f"the table has no day among {days} with half its counts in the window")
    if held_out is None:
        held = _latest(table, present) & chosen & (not by_date)
    else:
        held = _named(table, held_out)[0] & usable
        if held_out != [] and not (held.any() and (chosen & ~held).any()):
            raise InputError(
                f"held_out: {held_out} leaves no usable day for {'training' if held.any() else 'evaluation'}"
            )
    if not held.any() or not (chosen & ~held).any():
        return np.flatnonzero(chosen), np.flatnonzero(chosen)
    return np.flatnonzero(chosen & ~held), np.flatnonzero(held)
