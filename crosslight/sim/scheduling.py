"""Fills each lane's ring of arrivals, and grows it when a backlog needs more room."""

import numba
import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import ThreadedKernel, inline
from crosslight.errors import require_memory
from crosslight.junction.arrivals import (
    HASTE_SHIFT,
    KIND_BITS,
    KIND_SHIFT,
    ROUTE_BITS,
    ROUTES,
    Arrivals,
    no_such_movement,
)
from crosslight.junction.tables import ABSENT, IGNORED
from crosslight.sim.backlog import scheduled
from crosslight.sim.simd import WIDTH
from crosslight.sim.state import State, kind_number, with_slots


@inline
def _append(
    state: State, env: int, times: NDArray[np.int32], codes: NDArray[np.int32], kinds: NDArray[np.int64], start: int
) -> int:
    """Append arrivals from number `start` on; return the number of the first that could not be."""
    tables, lanes, column = state.tables[0], state.lanes[env // WIDTH], env % WIDTH
    keep_all = state.outcomes.shape[2] > 0
    for vehicle in range(start, len(times)):
        code = codes[vehicle]
        movement = tables.movement_of[code & ROUTE_BITS]
        if movement == IGNORED:
            continue
        if movement == ABSENT:
            return vehicle
        lane_index = tables.movements.first_lane[movement]
        for other in range(lane_index + 1, lane_index + tables.movements.lane_count[movement]):
            if lanes[other].scheduled[column] < lanes[lane_index].scheduled[column]:  # lanes take turns
                lane_index = other
        lane = lanes[lane_index]
        serial = lane.scheduled[column]
        if serial - (0 if keep_all else lane.entered[column]) == state.schedule.shape[2]:
            return vehicle
        arrival = scheduled(state, env, lane_index, serial)
        arrival.time, arrival.movement = times[vehicle], movement
        arrival.kind, arrival.haste = kinds[(code & KIND_BITS) >> KIND_SHIFT], code >> HASTE_SHIFT
        if arrival.kind or arrival.haste:
            state.kinds[0].varied = 1
        lane.next_arrival[column] = min(lane.next_arrival[column], times[vehicle])
        lane.scheduled[column] = serial + 1
    return len(times)


@ThreadedKernel
def _append_all(
    state: State,
    envs: NDArray[np.int64],
    counts: NDArray[np.int64],
    times: NDArray[np.int32],
    codes: NDArray[np.int32],
    kinds: NDArray[np.int64],
    done: NDArray[np.int64],
) -> None:
    for index in numba.prange(len(envs)):
        done[index] = _append(state, envs[index], times[index, : counts[index]], codes[index], kinds, done[index])


def schedule(state: State, envs: NDArray[np.int64], arrivals: Arrivals, threads: int) -> State:
    """Give each of `envs` its arrivals. The state that comes back has larger rings if they called for it."""
    done = np.zeros(len(envs), np.int64)
    kinds = np.array([0, *(kind_number(state.kinds, driver) for driver in arrivals.drivers)])
    state = with_slots(state) if arrivals.drivers else state
    while True:
        _append_all.on(threads)(state, envs, arrivals.counts, arrivals.times, arrivals.codes, kinds, done)
        stuck = np.flatnonzero(done < arrivals.counts)
        if not len(stuck):
            return state
        route = arrivals.codes[stuck[0], done[stuck[0]]] & ROUTE_BITS
        if state.tables[0]["movement_of"][route] == ABSENT:
            raise no_such_movement(ROUTES[route])
        size = 2 * (state.schedule.nbytes + state.outcomes.nbytes)
        require_memory("the backlog", size, "use fewer envs, a shorter episode or a lighter demand")
        # Two copies of a ring, end to end, hold every vehicle where the larger ring looks for it.
        state = state._replace(schedule=np.tile(state.schedule, 2), outcomes=np.tile(state.outcomes, 2))
