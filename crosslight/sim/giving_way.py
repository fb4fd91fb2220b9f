"""Who must wait for whom: turns yield to their priority traffic, and nobody drives into a vehicle in the box."""

from crosslight.compiled import Record, inline
from crosslight.sim.driving import Build, braking_distance, build_of, everywhere, passes_light, seconds_to_cover
from crosslight.sim.simd import Mask, Vector, from_bits, load, lookup, store, to_bits, where
from crosslight.sim.state import HALTING_SPEED, NOBODY, State, deepest_slot, has

TIME_GAP = 1.0  # s by which a yielding vehicle must be clear before the next with priority comes
SIGHT = 120.0  # m before the stop line; nobody further back can arrive within a gap


@inline
def _passage(movements: Record, slot: Record, build: Build) -> tuple[Vector, Vector]:
    """Seconds until a vehicle could reach its holding point, and until its rear could be out of the box."""
    movement, position, factor = load(slot.movement), load(slot.position), load(slot.speed_factor)
    before, inside = lookup(movements.approach_speed, movement), lookup(movements.crossing_speed, movement)
    before, inside = min(before * factor, build.top_speed), min(inside * factor, build.top_speed)
    start = max(lookup(movements.hold, movement), position)
    arrives, speed = seconds_to_cover(start - position, load(slot.speed), before, build.acceleration)
    across = max(lookup(movements.exit_start, movement) + build.length - start, 0)
    return arrives, arrives + seconds_to_cover(across, speed, inside, build.acceleration)[0]


@inline
def _blocked_by_lane(
    state: State, block_index: int, lane_index: int, movement: Vector, asking: Mask, arrives: Vector, clears: Vector
) -> Mask:
    """Whether somebody on this lane is in the way of a passage from `arrives` to `clears`."""
    movements, signal = state.tables[0].movements, state.blocks[block_index].signal
    conflicts, yields_to = lookup(movements.conflicts, movement), lookup(movements.yields_to, movement)
    layout = state.tables[0].lanes[lane_index]
    reach = where(yields_to & layout.movements != 0, everywhere(SIGHT), 0)
    blocked = queuing = from_bits(0)
    for foe in state.slots[block_index, lane_index, : deepest_slot(state.lanes[block_index, lane_index])]:
        position, speed, way = load(foe.position), load(foe.speed), load(foe.movement)
        to_line = layout.stop_line - position
        near = asking & (load(foe.id) != NOBODY) & (to_line < reach)
        if not to_bits(near):
            break
        build = build_of(state.kinds[0], load(foe.kind))
        foe_arrives, foe_clears = _passage(movements, foe, build)
        standing, braking = speed < HALTING_SPEED, braking_distance(speed, build.deceleration)
        coming = passes_light(load(signal.green), load(signal.yellow), way, to_line, braking) & ~(standing & queuing)
        has_priority = has(yields_to, way) & coming & (foe_arrives < clears + TIME_GAP)
        committed = has(conflicts, way) & (position > lookup(movements.hold, way))
        blocked |= near & (has_priority | committed) & (foe_clears > arrives)
        queuing |= standing
    return blocked


@inline
def give_way(state: State, block_index: int, lane_index: int) -> None:
    """Mark the vehicles of a lane that have to stop at their holding point, and still can."""
    tables, signal = state.tables[0], state.blocks[block_index].signal
    layout = tables.lanes[lane_index]
    for slot in state.slots[block_index, lane_index, : deepest_slot(state.lanes[block_index, lane_index])]:
        movement, position, speed = load(slot.movement), load(slot.position), load(slot.speed)
        build = build_of(state.kinds[0], load(slot.kind))
        to_hold = lookup(tables.movements.hold, movement) - position
        braking = braking_distance(speed, build.deceleration)
        faster = speed + build.acceleration
        deciding = (to_hold >= braking) & (to_hold < faster + braking_distance(faster, build.deceleration) + 1)
        passes = passes_light(load(signal.green), load(signal.yellow), movement, layout.stop_line - position, braking)
        asking = deciding & (load(slot.id) != NOBODY) & passes
        held = from_bits(0)
        if to_bits(asking):
            arrives, clears = _passage(tables.movements, slot, build)
            for other in range(tables.lane_count):
                if tables.lanes[other].movements & layout.conflicts:
                    held |= _blocked_by_lane(state, block_index, other, movement, asking, arrives, clears)
        store(slot.held, held)
