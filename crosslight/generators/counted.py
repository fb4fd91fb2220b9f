"""Demand at the rates that a detector table measured, on one of its days at a time."""

import copy
import datetime
import functools
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosslight.detectors.routes import inferred_routes, mapped_routes
from crosslight.detectors.table import Cube, Table
from crosslight.errors import InputError, number
from crosslight.generators.days import split_days
from crosslight.generators.demand import MAX_RATE, Demand, Times
from crosslight.junction import APPROACHES, Junction, Movement
from crosslight.junction.arrivals import ANY_TURN, ROUTES, TURN_CODES, require_routes
from crosslight.sheets.times import second_of_day
from crosslight.units import DAY, HOUR
from crosslight.words import clock, counted, some

LONGEST_GAP = 2 * HOUR
COVERED = 0.5  # of the window, at every station, for a day to be drawn


def _window(table: Table, window: Any) -> tuple[int, int]:
    """By default, the longest part of the day that every station has on some day, but for short gaps."""
    if window is None:
        starts = table.starts[table.observed("flow").any(axis=1).all(axis=0)]
        if not len(starts):
            raise InputError("the stations have no time of day in common")
        starts = max(np.split(starts, np.flatnonzero(np.diff(starts) > LONGEST_GAP + table.interval) + 1), key=len)
        return int(starts[0]), min(int(starts[-1]) + table.interval, DAY)
    ends = window if isinstance(window, list | tuple) else re.split(r"\s*(?:-|–|to)\s*", str(window))
    if len(ends) != 2 or second_of_day(ends[0]) >= second_of_day(ends[1]):
        raise InputError(f"a window runs from one time of day to a later one, as in 07:00-09:00, not {window!r}")
    return second_of_day(ends[0]), second_of_day(ends[1])


class _Day(Demand):
    seconds: int

    def __init__(self, hourly: NDArray[np.float64], start: int, interval: int, seconds: int) -> None:
        self._hourly, self._start, self._interval, self.seconds = hourly, start, interval, seconds

    def rates(self, times: Times) -> NDArray[np.float64]:
        slots = np.clip((self._start + times) // self._interval, 0, len(self._hourly) - 1).astype(int)
        return self._hourly[slots] * (times < self.seconds)[:, None, None]


class Counted(Demand):
    """docs/detectors.md describes the settings. Gaps are imputed, and each episode draws a day."""

    seconds: int
    SETTINGS = ("approaches", "uncounted", "days", "held_out", "window")

    def __init__(
        self,
        table: Table,
        approaches: dict[str, Any] | None = None,
        uncounted: float | None = None,
        days: str | datetime.date | list[Any] | None = None,
        held_out: str | datetime.date | list[Any] | None = None,
        window: str | list[str] | None = None,
    ) -> None:
        routes = inferred_routes(table.stations) if approaches is None else mapped_routes(table.stations, approaches)
        self._table = table.only(list(routes))
        self._codes = [ROUTES.index(Movement(arm, turn or "traffic")) for arm, turn in routes.values()]
        uncounted = 0 if uncounted is None and approaches is not None else uncounted
        self._uncounted = None if uncounted is None else number("uncounted", uncounted, 0, MAX_RATE)
        self._start, end = _window(self._table, window)
        self.seconds = end - self._start
        self._slots = (table.starts + table.interval > self._start) & (table.starts < end)
        observed = self._table.observed("flow")
        if not (seen := observed[:, :, self._slots].any(axis=(1, 2))).all():
            raise InputError(
                f"{self._table.stations[seen.argmin()]} has no counts between {clock(self._start)} and {clock(end)}"
            )
        coverage = observed[:, :, self._slots].mean(axis=2).min(axis=0)
        usable = coverage >= min(COVERED, coverage.max())
        if days is None and not coverage.any():
            raise InputError(
                "the stations have no day in common: name a day with days, to have the others' counts imputed"
            )
        self._training, self._testing = split_days(table, observed.any(axis=2).all(axis=0), usable, days, held_out)
        self._chosen = np.union1d(self._training, self._testing)
        self._held = np.setdiff1d(self._testing, self._training)
        self._gaps = float(np.mean(~observed[:, self._chosen][..., self._slots]))
        self._days = self._build()
        self.notes = (self._describe(), *table.notes)

    def _filled(self) -> Cube:
        """What fills the gaps of the training days knows nothing of the others."""
        flow = self._table.flow.copy()
        for days, known in (
            (self._testing, slice(None)),
            (self._training, np.setdiff1d(range(flow.shape[1]), self._held)),
        ):
            if np.isnan(flow[:, days][..., self._slots]).any():
                from crosslight.detectors.imputation import fill

                filled = np.full(flow.shape, np.nan)
                filled[:, known] = fill(self._table.flow[:, known])
                flow[:, days] = filled[:, days]
        return flow

    def _build(self) -> dict[int, Demand]:
        table, flow = self._table, self._filled()
        hourly: NDArray[np.float64] = np.zeros((len(self._chosen), table.shape[2], len(ROUTES)))
        for code, counts in zip(self._codes, np.nan_to_num(flow[:, self._chosen]), strict=True):
            hourly[..., code] += counts * HOUR / table.interval
        if hourly.max() > MAX_RATE:
            raise InputError(
                f"the counts come to {hourly.max():,.0f} vehicles an hour on one approach: is unit: per-hour meant?"
            )
        hourly = hourly.reshape(*hourly.shape[:2], len(APPROACHES), TURN_CODES)
        self._used = hourly[:, self._slots].any(axis=(0, 1)).ravel()
        hourly[:, :, [name not in self._counted for name in APPROACHES], ANY_TURN] = self._uncounted or 0
        start = self._start - table.offset
        return {
            int(day): _Day(rates, start, table.interval, self.seconds)
            for day, rates in zip(self._chosen, hourly, strict=True)
        }

    @functools.cached_property
    def _counted(self) -> set[str]:
        return {ROUTES[code].approach for code in self._codes}

    def _describe(self) -> str:
        table = self._table
        training, testing = (
            f"{counted(len(days), 'day')} ({some([*map(str, table.days[days])], 3)})" if table.dated else "its one day"
            for days in (self._training, self._testing)
        )
        pairs = zip(table.stations, (str(ROUTES[code]).removesuffix(" traffic") for code in self._codes), strict=True)
        routes = [route if name.lower().replace(" /", "") == route else f"{name} → {route}" for name, route in pairs]
        span = f"{clock(self._start)}-{clock(self._start + self.seconds)}"
        sentences = [f"Counts from {span}, {self._gaps:.1%} of them imputed: {some(routes, 12)}."]
        if self._uncounted is not None and len(self._counted) < len(APPROACHES):
            sentences.append(f"Any other approach gets {self._uncounted:g} vehicles an hour.")
        if np.array_equal(self._training, self._testing):
            sentences.append(f"No day is held out: training, tuning and evaluation draw their arrivals for {testing}.")
        else:
            sentences.append(f"Training and tuning draw from {training}; evaluation from {testing}, held out.")
        return " ".join(sentences)

    def on(self, junction: Junction) -> Demand:
        require_routes(junction, np.flatnonzero(self._used).tolist())
        lacking = [arm.name for arm in junction.arms if arm.lanes and arm.name not in self._counted]
        if lacking and self._uncounted is None:
            raise InputError(
                f"no station counts the {', '.join(lacking)} approach: give its vehicles per hour, "
                "as in {name: FILE, uncounted: 0}"
            )
        return self

    def draw(self, rng: np.random.Generator, seconds: int) -> Demand:
        return self._days[int(rng.choice(self._chosen))]

    def _from(self, days: NDArray[np.intp]) -> Demand:
        part = copy.copy(self)
        part._chosen = days
        return part

    def redrawn(self) -> Demand:
        return self._from(self._training)

    def held_out(self) -> Demand:
        return self._from(self._testing)
