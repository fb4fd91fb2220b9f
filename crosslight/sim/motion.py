"""One second of the emulator's vehicles: driving, crossing over to an exit lane, leaving and entering.

`general` is a constant wherever these functions are inlined. Without it, all vehicles are alike and go straight
on, and the compiler drops what only turns and mixed traffic need.
"""

from crosslight.compiled import Record, f32, i32, i64, inline
from crosslight.sim.accounting import record_motion, retire
from crosslight.sim.backlog import admit, next_in_line, release, speed_factor
from crosslight.sim.driving import (
    Build,
    braking_distance,
    build_of,
    desired_speed,
    everywhere,
    look_ahead,
    passes_light,
    safe_speed,
    slowing_speed,
)
from crosslight.sim.giving_way import give_way
from crosslight.sim.noise import mix, uniform
from crosslight.sim.simd import Mask, Vector, convert, from_bits, load, lookup, pop_column, store, to_bits, where
from crosslight.sim.state import FAR_AHEAD, NOBODY, State, close_gap, copy_vehicles, deepest_slot, update

STOP_MARGIN = 1.0  # m short of the line, where drivers aim to stop
HOLD_MARGIN = 0.1  # the same, when giving way


@inline
def _room_before(distance: Vector, margin: float, braking: Vector) -> Vector:
    return min(max(distance - margin, braking), distance)


@inline
def _exit_ahead(state: State, block_index: int, lane_index: int, slot: Record) -> tuple[Vector, Vector]:
    """Metres to where the last vehicle on each one's exit lane could stop, and to where its rear now is."""
    layout, movement = state.tables[0].lanes[lane_index], load(slot.movement)
    stops_at = rear = everywhere(FAR_AHEAD)
    movements = i64(layout.movements)
    while movements:
        way, movements = pop_column(movements)
        track = state.lanes[block_index, layout.exit_track[way]]
        stops_at = where(movement == way, load(track.last_stops_at), stops_at)
        rear = where(movement == way, load(track.last_rear), rear)
    to_exit = lookup(state.tables[0].movements.exit_start, movement) - load(slot.position)
    return to_exit + stops_at, to_exit + rear


@inline
def _speed_for_limits_ahead(movements: Record, slot: Record, build: Build) -> Vector:
    movement, position, factor = load(slot.movement), load(slot.position), load(slot.speed_factor)
    speed = everywhere(FAR_AHEAD)
    for starts, limits in (
        (movements.stop_line, movements.crossing_speed),
        (movements.exit_start, movements.exit_speed),
    ):
        room = lookup(starts, movement) - position
        slowed = slowing_speed(room, lookup(limits, movement) * factor, build.deceleration)
        speed = where(room >= 0, min(speed, slowed), speed)
    return speed


@inline
def _drive(state: State, block_index: int, track_index: int, noise: Vector, general: bool) -> None:
    """Move a track's vehicles, each reacting to where its leader was a second ago."""
    tables, block, track = state.tables[0], state.blocks[block_index], state.lanes[block_index, track_index]
    incoming = not general or track_index < tables.lane_count
    turning = general and incoming and tables.track_count > tables.lane_count
    stop_line = tables.lanes[track_index].stop_line if incoming else f32(-1)
    running, build = load(block.clock.running) != 0, build_of(state.kinds[0], convert(0, i32))
    leader_rear = last_stops_at = last_rear = everywhere(FAR_AHEAD)
    leader_speed = leader_braking = last_speed = everywhere(0)
    leader_deceleration = last_deceleration = build.deceleration
    for slot in state.slots[block_index, track_index, : deepest_slot(track)]:
        position, speed, movement = load(slot.position), load(slot.speed), load(slot.movement)
        if general:
            build = build_of(state.kinds[0], load(slot.kind))
        origin = everywhere(0) if incoming else lookup(tables.movements.exit_start, movement)  # of the track
        braking, to_line = braking_distance(speed, build.deceleration), stop_line - position
        if general:  # a follower assumes that its leader brakes at least as hard as it can itself
            leader_braking = braking_distance(leader_speed, max(leader_deceleration, build.deceleration))
        behind = leader_rear + leader_braking - (position - origin)
        leader_rear, leader_speed = position - origin - build.length, speed
        leader_braking, leader_deceleration = braking, build.deceleration
        passes = passes_light(block.signal, movement, to_line, braking)
        room = where(passes, FAR_AHEAD, _room_before(to_line, STOP_MARGIN, braking))
        wanted = min(speed + build.acceleration, load(slot.desired_speed))
        near = to_line < look_ahead(speed, braking, build)
        if turning and to_bits(near & (load(slot.id) != NOBODY)):
            to_hold = _room_before(lookup(tables.movements.hold, movement) - position, HOLD_MARGIN, braking)
            room = where(load(slot.held) != 0, min(room, to_hold), room)
            behind_last, to_last = _exit_ahead(state, block_index, track_index, slot)
            slowed = min(max(to_last, 0), _speed_for_limits_ahead(tables.movements, slot, build))
            behind, wanted = where(near, min(behind, behind_last), behind), where(near, min(wanted, slowed), wanted)
        # Drivers keep their headway to a vehicle, and one second to a line. Usually that is the same.
        behind, unusual = behind - build.gap, build.tau != 1
        wanted = min(wanted, safe_speed(where(unusual, behind, min(behind, room)), build.deceleration, build.tau))
        stopping = unusual & near & ~(passes & (load(slot.held) == 0))
        if to_bits(stopping):
            wanted = where(stopping, min(wanted, safe_speed(room, build.deceleration, everywhere(1))), wanted)
        dawdle = build.sigma * min(wanted, build.acceleration) * uniform(noise, load(slot.id))
        speed = max(wanted - dawdle, min(wanted, speed - build.deceleration))
        position += speed
        moved = running & (load(slot.id) != NOBODY)
        if general:
            update(slot.desired_speed, moved, desired_speed(tables.movements, slot, position, build))
            last_stops_at = where(moved, leader_rear + braking, last_stops_at)
            last_deceleration = where(moved, build.deceleration, last_deceleration)
        record_motion(block, slot, moved, position, speed, stop_line)
        last_rear, last_speed = (
            where(moved, position - origin - build.length, last_rear),
            where(moved, speed, last_speed),
        )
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
def _enter(state: State, block_index: int, lane_index: int, waiting: Mask, general: bool) -> None:
    """Let the first vehicle of the backlog in, at the highest safe speed, if there is room."""
    layout, lane = state.tables[0].lanes[lane_index], state.lanes[block_index, lane_index]
    kind, factor = convert(0, i32), everywhere(1)
    remaining = to_bits(waiting) if general else 0
    while remaining:
        column, remaining = pop_column(remaining)
        arrival, here = next_in_line(state, block_index, lane_index, column), from_bits(1 << column)
        kind, factor = where(here, arrival.kind, kind), where(here, speed_factor(arrival), factor)
    build = build_of(state.kinds[0], kind)
    gap, desired = load(lane.last_rear) - build.gap, min(layout.speed * factor, build.top_speed)
    room = gap + braking_distance(load(lane.last_speed), max(load(lane.last_deceleration), build.deceleration))
    speed = min(safe_speed(min(room, layout.stop_line), build.deceleration, build.tau), desired)
    entering = to_bits(waiting & (gap >= 0))
    while entering:
        column, entering = pop_column(entering)
        slot = admit(state, block_index, lane_index, column, 0.0, speed[column])
        slot.length[column], slot.desired_speed[column] = build.length[column], desired[column]


@inline
def _move(state: State, block_index: int, general: bool) -> None:
    tables, clock = state.tables[0], state.blocks[block_index].clock
    noise = mix(load(clock.driver_key), load(clock.now))
    turning = general and tables.track_count > tables.lane_count
    for lane_index in range(tables.lane_count if turning else 0):
        give_way(state, block_index, lane_index)
    for track_index in range(tables.track_count - 1, -1, -1):  # exit lanes first: they lead
        incoming = not general or track_index < tables.lane_count
        waiting = release(state, block_index, track_index)
        _drive(state, block_index, track_index, noise, general)
        if turning and incoming:
            _cross_over(state, block_index, track_index)
        else:
            _leave(state, block_index, track_index, general)
        if to_bits(waiting):
            _enter(state, block_index, track_index, waiting, general)


@inline
def move_vehicles(state: State, block_index: int) -> None:
    if state.kinds[0].varied or state.tables[0].track_count > state.tables[0].lane_count:
        _move(state, block_index, True)
    else:
        _move(state, block_index, False)
