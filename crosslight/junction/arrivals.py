"""The form in which generators hand vehicles to a simulation."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosslight.errors import InputError
from crosslight.junction.description import Junction
from crosslight.junction.parts import APPROACHES, TURNS, Driver, Movement

ANY_TURN = len(TURNS)  # the junction's usual shares decide
TURN_CODES = ANY_TURN + 1
ROUTES = tuple(Movement(approach, turn) for approach in APPROACHES for turn in (*TURNS, "traffic"))
MAX_KINDS = 16

# A vehicle is one integer: its route, its kind, and by how many thousandths it wants to exceed speed limits.
ROUTE_BITS, KIND_SHIFT, KIND_BITS, HASTE_SHIFT = 0x0F, 4, 0xF0, 8
HASTE_STEPS = 1000


def no_such_movement(movement: Movement) -> InputError:
    return InputError(f"the demand has vehicles for {movement}, which this junction lacks")


def require_routes(junction: Junction, codes: Iterable[int]) -> None:
    """Traffic whose turn is open needs only its approach."""
    for code in codes:
        open_turn = code % TURN_CODES == ANY_TURN and any(junction.usual_shares(ROUTES[code].approach))
        if not open_turn and ROUTES[code] not in junction.movements:
            raise no_such_movement(ROUTES[code])


class Arrivals(NamedTuple):
    """The vehicles of several episodes, a row each. Only the first `counts[row]` of a row mean anything."""

    counts: NDArray[np.int64]
    times: NDArray[np.int32]  # whole seconds, in order within each approach
    codes: NDArray[np.int32]
    drivers: tuple[Driver, ...] = ()  # of kinds 1, 2, ...; kind 0 is the junction's own

    def recoded(self, drivers: list[Driver]) -> "Arrivals":
        """With kinds that refer to `drivers`, which is extended as needed."""
        if not self.drivers:
            return self
        drivers += [driver for driver in dict.fromkeys(self.drivers) if driver not in drivers]
        if len(drivers) >= MAX_KINDS:
            raise InputError(f"the demand has more than {MAX_KINDS - 1} kinds of vehicle")
        kinds = np.zeros(MAX_KINDS, np.int32)
        kinds[1 : len(self.drivers) + 1] = [drivers.index(driver) + 1 for driver in self.drivers]
        codes = self.codes & ~KIND_BITS | kinds[(self.codes & KIND_BITS) >> KIND_SHIFT] << KIND_SHIFT
        return self._replace(codes=codes, drivers=tuple(drivers))

    def turned(self, shares: NDArray[Any], chances: NDArray[np.float64], start: int = 0) -> "Arrivals":
        """With open turns settled by `shares` [second from `start`, approach, turn]; its last second goes on.

        `chances` has a uniform number for each vehicle. Where an approach's shares are all 0, turns stay open.
        """
        approaches, turns = np.divmod(self.codes & ROUTE_BITS, TURN_CODES)
        bounds = shares.cumsum(axis=2)[np.clip(self.times - start, 0, len(shares) - 1), approaches]
        chosen = (bounds <= (chances * bounds[..., -1])[..., None]).sum(axis=2, dtype=np.int32)
        return self._replace(codes=np.where(turns == ANY_TURN, self.codes - ANY_TURN + chosen, self.codes))
