"""The speed that each driver on a track plans for the coming second. `motion` explains `general`."""

import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import Record, f32, i32, i64, inline
from crosslight.sim.driving import (
    Build,
    braking_distance,
    build_of,
    everywhere,
    look_ahead,
    passes_light,
    safe_speed,
    slowing_speed,
)
from crosslight.sim.simd import Vector, convert, load, lookup, pop_column, store, to_bits, where
from crosslight.sim.state import FAR_AHEAD, NOBODY, State, deepest_slot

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
def _speed_for_limit(starts: NDArray[np.float32], limits: NDArray[np.float32], slot: Record, build: Build) -> Vector:
    """The highest speed from which a vehicle can keep a limit that is still ahead of it."""
    movement = load(slot.movement)
    room = lookup(starts, movement) - load(slot.position)
    slowed = slowing_speed(room, lookup(limits, movement) * load(slot.speed_factor), build.deceleration)
    return where(room >= 0, slowed, FAR_AHEAD)


@inline
def approach_of(tables: Record, track_index: int, general: bool) -> tuple[bool, float]:
    """Whether a track is an incoming lane, and its stop line. On an exit lane, everybody is past that."""
    incoming = not general or track_index < tables.lane_count
    return incoming, tables.lanes[track_index].stop_line if incoming else f32(-1)


@inline
def first_movement(tables: Record, track_index: int) -> Vector:
    """Where all go straight on, it is everybody's on the track."""
    return convert(pop_column(tables.lanes[track_index].movements)[0] if track_index < tables.lane_count else 0, i32)


@inline
def plan_speeds(state: State, block_index: int, track_index: int, general: bool) -> None:
    """Each driver reacts to where its leader is before anybody has moved."""
    tables, signal = state.tables[0], state.blocks[block_index].signal
    incoming, stop_line = approach_of(tables, track_index, general)
    turning = general and incoming and tables.track_count > tables.lane_count
    build, green, yellow = build_of(state.kinds[0], convert(0, i32)), load(signal.green), load(signal.yellow)
    movement = first_movement(tables, track_index)
    leader_rear, leader_deceleration = everywhere(FAR_AHEAD), build.deceleration
    leader_speed = leader_braking = everywhere(0)
    for slot in state.slots[block_index, track_index, : deepest_slot(state.lanes[block_index, track_index])]:
        position, speed = load(slot.position), load(slot.speed)
        if general:  # a follower assumes that its leader brakes at least as hard as it can itself
            build, movement = build_of(state.kinds[0], load(slot.kind)), load(slot.movement)
            leader_braking = braking_distance(leader_speed, max(leader_deceleration, build.deceleration))
        along = position if incoming else position - lookup(tables.movements.exit_start, movement)
        braking, to_line = braking_distance(speed, build.deceleration), stop_line - position
        behind = leader_rear + leader_braking - along
        leader_rear, leader_speed = along - build.length, speed
        leader_braking, leader_deceleration = braking, build.deceleration
        passes = passes_light(green, yellow, movement, to_line, braking)
        room = where(passes, FAR_AHEAD, _room_before(to_line, STOP_MARGIN, braking))
        wanted = min(speed + build.acceleration, load(slot.desired_speed))
        near = to_line < look_ahead(speed, braking, build)
        if turning and to_bits(near & (load(slot.id) != NOBODY)):
            to_hold = _room_before(lookup(tables.movements.hold, movement) - position, HOLD_MARGIN, braking)
            room = where(load(slot.held) != 0, min(room, to_hold), room)
            behind_last, to_last = _exit_ahead(state, block_index, track_index, slot)
            for_box = _speed_for_limit(tables.movements.stop_line, tables.movements.crossing_speed, slot, build)
            for_exit = _speed_for_limit(tables.movements.exit_start, tables.movements.exit_speed, slot, build)
            slowed = min(max(to_last, 0), min(for_box, for_exit))
            behind, wanted = where(near, min(behind, behind_last), behind), where(near, min(wanted, slowed), wanted)
        # Drivers keep their headway to a vehicle, and one second to a line. Usually that is the same.
        tau = build.tau if general else everywhere(1)
        behind, unusual = behind - build.gap, tau != 1
        wanted = min(wanted, safe_speed(where(unusual, behind, min(behind, room)), build.deceleration, tau))
        stopping = unusual & near & ~(passes & (load(slot.held) == 0))
        if to_bits(stopping):
            wanted = where(stopping, min(wanted, safe_speed(room, build.deceleration, everywhere(1))), wanted)
        store(slot.planned, wanted)
