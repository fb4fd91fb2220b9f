"""One second of the emulator's vehicles: driving, crossing over to an exit lane, leaving and entering.

`general` is a constant wherever these functions are inlined. Without it, all vehicles are alike, keep a headway of
a second and go straight on, and the compiler drops what only turns and mixed traffic need.
"""

from crosslight.compiled import Record, i32, inline
from crosslight.sim.accounting import close_tally, open_tally, record_motion, retire
from crosslight.sim.backlog import release, release_one
from crosslight.sim.driving import braking_distance, build_of, desired_speed, everywhere
from crosslight.sim.entering import enter
from crosslight.sim.following import approach_of, first_movement, plan_speeds
from crosslight.sim.giving_way import give_way
from crosslight.sim.noise import mix, uniform
from crosslight.sim.simd import (
    Vector,
    convert,
    from_bits,
    load,
    lookup,
    multiply_add,
    pop_column,
    store,
    to_bits,
    where,
)
from crosslight.sim.state import FAR_AHEAD, NEVER, NOBODY, State, close_gap, copy_vehicles, deepest_slot, update


@inline
def _drive(state: State, block_index: int, track_index: int, noise: Vector, general: bool) -> None:
    """Move a track's vehicles at their planned speeds, less some dawdling.

    Planning is a loop of its own because the processor overlaps more turns of two short loops than of one long one.
    """
    tables, block, track = state.tables[0], state.blocks[block_index], state.lanes[block_index, track_index]
    incoming, stop_line = approach_of(tables, track_index, general)
    beyond = where(load(block.clock.running) != 0, convert(NOBODY, i32), NEVER)  # a vehicle with a greater id moves
    build, movement = build_of(state.kinds[0], convert(0, i32)), first_movement(tables, track_index)
    last_stops_at = last_rear = everywhere(FAR_AHEAD)
    last_speed, last_deceleration, tally = everywhere(0), build.deceleration, open_tally(block)
    for slot in state.slots[block_index, track_index, : deepest_slot(track)]:
        if general:
            build, movement = build_of(state.kinds[0], load(slot.kind)), load(slot.movement)
        wanted, before, ids = load(slot.planned), load(slot.speed), load(slot.id)
        dawdled = multiply_add(min(wanted, build.acceleration), uniform(noise, ids, 0 - build.sigma), wanted)
        speed = max(dawdled, min(wanted, before - build.deceleration))
        position, moved = load(slot.position) + speed, ids > beyond
        origin = everywhere(0) if incoming else lookup(tables.movements.exit_start, movement)
        if general:
            update(slot.desired_speed, moved, desired_speed(tables.movements, slot, position, build))
            stops_at = load(slot.position) - origin - build.length + braking_distance(before, build.deceleration)
            last_stops_at = where(moved, stops_at, last_stops_at)
            last_deceleration = where(moved, build.deceleration, last_deceleration)
        tally = record_motion(tally, slot, moved, movement, position, speed, stop_line)
        last_rear = where(moved, position - origin - build.length, last_rear)
        last_speed = where(moved, speed, last_speed)
    close_tally(block, tally)
    store(track.last_stops_at, last_stops_at)
    store(track.last_rear, last_rear)
    store(track.last_speed, last_speed)
    store(track.last_deceleration, last_deceleration)


@inline
def _join_exit(state: State, block_index: int, lane_index: int, slot: Record, column: int) -> None:
    movement = slot.movement[column]
    track_index = state.tables[0].lanes[lane_index].exit_track[movement]
    track = state.lanes[block_index, track_index]
    copy_vehicles(slot, state.slots[block_index, track_index, track.count[column]], from_bits(1 << column), True)
    track.count[column] += 1
    rear = slot.position[column] - state.tables[0].movements.exit_start[movement] - slot.length[column]
    track.last_rear[column] = track.last_stops_at[column] = rear


@inline
def _cross_over(state: State, block_index: int, lane_index: int) -> None:
    """Hand the vehicles that have crossed the box to their exit lanes."""
    tables, place = state.tables[0], 0
    while True:
        slot = state.slots[block_index, lane_index, place]
        position, there = load(slot.position), load(slot.id) != NOBODY
        if not to_bits(there & (position > tables.lanes[lane_index].stop_line)):
            return
        across = there & (position > lookup(tables.movements.exit_start, load(slot.movement)))
        remaining = to_bits(across)
        if not remaining:
            place += 1
            continue
        while remaining:
            column, remaining = pop_column(remaining)
            _join_exit(state, block_index, lane_index, slot, column)
        close_gap(state, block_index, lane_index, place, across, True)


@inline
def _leave(state: State, block_index: int, track_index: int, general: bool) -> None:
    """Retire the vehicles that have reached the end. A headway of a second lets only the first do so."""
    first = state.slots[block_index, track_index, 0]
    leaving = (load(first.id) != NOBODY) & (
        load(first.position) > lookup(state.tables[0].movements.end, load(first.movement))
    )
    if to_bits(leaving):
        retire(state, block_index, track_index, 0, leaving, True, general)


@inline
def _move(state: State, block_index: int, general: bool) -> None:
    tables, clock = state.tables[0], state.blocks[block_index].clock
    noise = mix(load(clock.driver_key), load(clock.now))
    turning = general and tables.track_count > tables.lane_count
    for lane_index in range(tables.lane_count if turning else 0):
        give_way(state, block_index, lane_index)
    release_one(state, block_index)  # early, so that the wait for memory is spent driving
    for lane_index in range(0 if general else tables.lane_count):
        plan_speeds(state, block_index, lane_index, general)
    for track_index in range(tables.track_count - 1, -1, -1):  # exit lanes first: they lead
        if general:
            plan_speeds(state, block_index, track_index, general)
        _drive(state, block_index, track_index, noise, general)
        if turning and track_index < tables.lane_count:
            _cross_over(state, block_index, track_index)
        else:
            _leave(state, block_index, track_index, general)
    release(state, block_index)
    enter(state, block_index, general)


@inline
def move_vehicles(state: State, block_index: int) -> None:
    tables, kinds = state.tables[0], state.kinds[0]
    if kinds.varied or kinds.tau[0] != 1 or tables.track_count > tables.lane_count:
        _move(state, block_index, True)
    else:
        _move(state, block_index, False)
