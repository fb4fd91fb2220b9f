"""Where a demand's vehicles turn, and what they are."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosslight.errors import InputError, number, unknown
from crosslight.generators.combine import Combination
from crosslight.generators.demand import Demand, Keys
from crosslight.generators.listed import VehicleList
from crosslight.junction import APPROACHES, TURNS, Driver, Junction, Movement
from crosslight.junction.arrivals import (
    ANY_TURN,
    HASTE_SHIFT,
    HASTE_STEPS,
    KIND_BITS,
    KIND_SHIFT,
    TURN_CODES,
    Arrivals,
    no_such_movement,
)
from crosslight.junction.parts import HEAVY
from crosslight.plugins import with_settings
from crosslight.randomness import chances, child

_TURN, _KIND, _RADIUS, _ANGLE = range(-7, -3)  # streams of random numbers
_INNER = -8


def _row(shares: Any) -> list[float]:
    """Through traffic takes what the turns leave, unless it is named."""
    if not isinstance(shares, Mapping):
        raise InputError(f"turns must be shares such as {{left: 0.1, right: 0.2}}, not {shares!r}")
    for turn, share in shares.items():
        if turn not in TURNS:
            raise unknown("turn", turn, TURNS)
        number(f"the share of {turn}", share, 0, 1)
    row = [
        shares.get("through", max(round(1 - sum(shares.values()), 9), 0)),
        shares.get("left", 0),
        shares.get("right", 0),
    ]
    if abs(sum(row) - 1) > 0.011:
        raise InputError(f"the turning shares {dict(shares)} add up to {sum(row):g}, not 1")
    return row


def _shares(turns: Mapping[str, Any], junction: Junction) -> NDArray[np.float64]:
    """[approach, turn]. Shares for all approaches are spread over the turns that each one has."""
    exists = np.array([[Movement(approach, turn) in junction.movements for turn in TURNS] for approach in APPROACHES])
    shares = np.zeros(exists.shape)
    if any(key in APPROACHES for key in turns):
        for approach, row in turns.items():
            if approach not in APPROACHES:
                raise unknown("approach", approach, APPROACHES)
            shares[APPROACHES.index(approach)] = _row(row)
        missing = (shares > 0) & ~exists
    else:
        shares[:] = _row(turns)
        missing = (shares > 0) & ~exists.any(axis=0) & exists.any(axis=1, keepdims=True)
    for origin, turn in np.argwhere(missing).tolist():
        raise no_such_movement(Movement(APPROACHES[origin], TURNS[turn]))
    return shares * exists


class Fleet(Combination):
    """Any demand, with turning shares, a share of heavy vehicles, a spread of desired speeds, or other drivers.

    Turns and kinds that the demand has settled itself stay as they are.
    """

    SETTINGS = ("turns", "heavy_share", "speed_spread", "driver")

    def __init__(
        self,
        demand: Demand,
        turns: Mapping[str, Any] | NDArray[np.float64] | None = None,
        heavy_share: float = 0,
        speed_spread: float = 0,
        driver: Driver | Mapping[str, float] | None = None,
    ) -> None:
        super().__init__([demand])
        if not isinstance(turns, Mapping | np.ndarray | None):
            _row(turns)
        if not isinstance(driver, Driver | Mapping | None):
            raise InputError(f"driver must be settings such as {{tau: 1.5}}, not {driver!r}")
        self.seconds, self.turns = demand.seconds, turns
        self.heavy_share = number("heavy_share", heavy_share, 0, 1)
        self.speed_spread = number("speed_spread", speed_spread, 0, 0.3)
        self._changes = vars(driver) if isinstance(driver, Driver) else dict(driver or {})
        self.driver = with_settings("driver", Driver, self._changes)() if driver else None

    def _of(self, parts: list[Demand]) -> "Fleet":
        fleet = copy.copy(self)
        fleet.parts, fleet.lists_vehicles = parts, parts[0].lists_vehicles
        return fleet

    def on(self, junction: Junction) -> Demand:
        driver = replace(junction.driver, **self._changes)
        inner = self.parts[0].on(replace(junction, driver=driver) if self.driver else junction)
        if isinstance(inner, VehicleList):
            if self.turns is not None and (inner.codes % TURN_CODES != ANY_TURN).all():
                raise InputError("turns would change nothing: the file gives every vehicle's turn")
            if (self.heavy_share or self.driver) and (inner.codes & KIND_BITS).all():
                raise InputError("heavy_share and driver would change nothing: the file describes every vehicle")
        fleet = self._of([inner])
        fleet.driver = self.driver and driver
        if isinstance(self.turns, Mapping):
            fleet.turns = _shares(self.turns, junction)
        return fleet

    def arrivals(self, keys: Keys, start: int, stop: int, threads: int = 1) -> Arrivals:
        arrivals = self.parts[0].arrivals(child(keys, _INNER), start, stop, threads)

        def draw(stream: int) -> NDArray[np.float64]:
            return chances(child(keys, stream), arrivals.codes.shape[1])

        if self.turns is not None:
            arrivals = arrivals.turned(np.asarray(self.turns)[None], draw(_TURN))
        if self.heavy_share or self.driver:
            drivers = [HEAVY, self.driver] if self.driver else [HEAVY]
            codes = arrivals.recoded(drivers).codes
            kinds = np.where(draw(_KIND) < self.heavy_share, 1, 2 if self.driver else 0).astype(np.int32)
            codes = np.where(codes & KIND_BITS, codes, codes | kinds << KIND_SHIFT)
            arrivals = arrivals._replace(codes=codes, drivers=tuple(drivers))
        if self.speed_spread:
            normal = np.sqrt(-2 * np.log1p(-draw(_RADIUS))) * np.cos(2 * np.pi * draw(_ANGLE))
            haste = np.round(HASTE_STEPS * self.speed_spread * normal.clip(-2, 2)).astype(np.int32)
            arrivals = arrivals._replace(codes=arrivals.codes & (1 << HASTE_SHIFT) - 1 | haste << HASTE_SHIFT)
        return arrivals
