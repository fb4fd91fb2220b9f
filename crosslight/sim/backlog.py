"""Vehicles before they are on the road: scheduled, then arrived and waiting at the entry. None is dropped."""

import numba
import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import Record, ThreadedKernel, f32, inline, u64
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
from crosslight.junction.tables import ABSENT, IGNORED, MAX_LANES
from crosslight.sim.simd import WIDTH, Vector, load, pop_column, to_bits
from crosslight.sim.state import HALTING_SPEED, NEVER, State, add, kind_number, with_slots

LANES_AT_ONCE = 64 // WIDTH  # their columns fill one integer: a single loop over its bits mispredicts less than several


@inline
def scheduled(state: State, env: int, lane_index: int, serial: int) -> Record:
    """The arrival of a lane's vehicle number `serial`."""
    return state.schedule[u64(env), u64(lane_index), u64(serial & (state.schedule.shape[2] - 1))]


@inline
def next_in_line(state: State, block_index: int, lane_index: int, column: int) -> Record:
    return scheduled(
        state, block_index * WIDTH + column, lane_index, state.lanes[block_index, lane_index].entered[column]
    )


@inline
def speed_factor(arrival: Record) -> float:
    return f32(1 + arrival.haste / 1000)


@inline
def vehicle_id(lane_index: int, serial: int) -> int:
    return serial * MAX_LANES + lane_index


@inline
def entry_limit(layout: Record, factor: Vector, top_speed: Vector) -> Vector:
    """The speed that a driver desires on an incoming lane. It works on scalars too."""
    return min(layout.speed * factor, top_speed)


@inline
def release_one(state: State, block_index: int) -> bool:
    """Move each lane's next vehicle into the backlog, if its time has come. Returns whether any did."""
    block, lanes, lane_count = state.blocks[block_index], state.lanes[block_index], state.tables[0].lane_count
    released = False
    for first in range(0, lane_count, LANES_AT_ONCE):
        remaining = 0
        for offset in range(min(LANES_AT_ONCE, lane_count - first)):
            lane = lanes[first + offset]
            due = (load(block.clock.running) != 0) & (load(lane.next_arrival) <= load(block.clock.now))
            add(lane.arrived, due)
            add(block.ledger.present, due)
            remaining |= to_bits(due) << offset * WIDTH
        released |= remaining != 0
        while remaining:
            bit, remaining = pop_column(remaining)
            lane_index, column = first + bit // WIDTH, bit % WIDTH
            lane = lanes[lane_index]
            serial = lane.arrived[column]
            time = scheduled(state, block_index * WIDTH + column, lane_index, serial).time
            lane.next_arrival[column] = time if serial < lane.scheduled[column] else NEVER
    return released


@inline
def release(state: State, block_index: int) -> None:
    """Move all vehicles whose time has come into the backlog."""
    while release_one(state, block_index):
        pass


@inline
def admit(
    state: State, block_index: int, lane_index: int, column: int, position: float, speed: float, varied: bool
) -> Record:
    """Put the first vehicle of the backlog on the road. The caller gives it a length and a desired speed."""
    block, lane = state.blocks[block_index], state.lanes[block_index, lane_index]
    arrival = next_in_line(state, block_index, lane_index, column)
    slot = state.slots[block_index, lane_index, u64(lane.count[column])]
    slot.id[column], slot.movement[column] = vehicle_id(lane_index, lane.entered[column]), arrival.movement
    slot.position[column], slot.speed[column], slot.stops[column] = position, speed, 0
    slot.delay[column] = slot.wait[column] = block.clock.now[column] - arrival.time
    if varied:
        slot.kind[column], slot.speed_factor[column] = arrival.kind, speed_factor(arrival)
    lane.count[column] += 1
    lane.entered[column] += 1
    if speed < f32(HALTING_SPEED):
        block.ledger.queue[column] += 1
        block.signal.waiting[column] |= 1 << arrival.movement
    return slot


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
