"""Vehicles before they are on the road: scheduled, then arrived and waiting at the entry. None is dropped."""

from crosslight.compiled import Record, f32, inline, u64
from crosslight.junction.arrivals import HASTE_STEPS
from crosslight.junction.tables import MAX_LANES
from crosslight.sim.simd import WIDTH, Vector, load, pop_column, to_bits
from crosslight.sim.state import HALTING_SPEED, NEVER, State, add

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
    return f32(1 + arrival.haste / HASTE_STEPS)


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
