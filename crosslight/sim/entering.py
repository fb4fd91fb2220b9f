"""The first vehicle of each backlog enters if there is room, at the highest safe speed. `motion` explains `general`."""

from crosslight.compiled import f32, i32, inline
from crosslight.sim.backlog import LANES_AT_ONCE, admit, entry_limit, next_in_line, speed_factor
from crosslight.sim.driving import braking_distance, build_of, everywhere, safe_speed
from crosslight.sim.simd import WIDTH, Mask, convert, from_bits, load, pop_column, store, to_bits, where
from crosslight.sim.state import State


@inline
def _plan_entry(state: State, block_index: int, lane_index: int, general: bool) -> Mask:
    """Where somebody enters. Their speed is left in the lane's `planned`."""
    layout, lane = state.tables[0].lanes[lane_index], state.lanes[block_index, lane_index]
    waiting = (load(state.blocks[block_index].clock.running) != 0) & (load(lane.arrived) > load(lane.entered))
    kind, factor = convert(0, i32), everywhere(1)
    remaining = to_bits(waiting) if general else 0
    while remaining:
        column, remaining = pop_column(remaining)
        arrival, here = next_in_line(state, block_index, lane_index, column), from_bits(1 << column)
        kind, factor = where(here, arrival.kind, kind), where(here, speed_factor(arrival), factor)
    build = build_of(state.kinds[0], kind)
    gap = load(lane.last_rear) - build.gap
    room = gap + braking_distance(load(lane.last_speed), max(load(lane.last_deceleration), build.deceleration))
    speed = safe_speed(min(room, layout.stop_line), build.deceleration, build.tau)
    store(lane.planned, min(speed, entry_limit(layout, factor, build.top_speed)))
    return waiting & (gap >= 0)


@inline
def enter(state: State, block_index: int, general: bool) -> None:
    tables, kinds = state.tables[0], state.kinds[0]
    for first in range(0, tables.lane_count, LANES_AT_ONCE):
        entering = 0
        for offset in range(min(LANES_AT_ONCE, tables.lane_count - first)):
            entering |= to_bits(_plan_entry(state, block_index, first + offset, general)) << offset * WIDTH
        while entering:
            bit, entering = pop_column(entering)
            lane_index, column = first + bit // WIDTH, bit % WIDTH
            speed = state.lanes[block_index, lane_index].planned[column]
            slot = admit(state, block_index, lane_index, column, 0.0, speed, general)
            kind, factor = (slot.kind[column], slot.speed_factor[column]) if general else (i32(0), f32(1))
            slot.length[column] = kinds.length[kind]
            slot.desired_speed[column] = entry_limit(tables.lanes[lane_index], factor, kinds.top_speed[kind])
