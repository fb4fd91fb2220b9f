"""What roadside sensors report, and the built-in observations that are made of it."""

import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import Record, f32, i32, inline, kernel
from crosslight.junction.tables import MAX_LANES
from crosslight.sim.noise import mix, uniform
from crosslight.sim.simd import WIDTH, Mask, Vector, convert, from_bits, load, pop_column, store, where
from crosslight.sim.state import NOBODY, State, columns, copy_vehicles, deepest_slot, update

NO_READING, COUNTS, LANE_COUNTS, LANES, LANES_AND_WAITS = range(5)  # values of the setting `reading`

COUNT_RANGE = 60.0  # m before the stop line
CELL_LENGTH = 10.0  # m
LONGEST_AGE = 60.0  # s; an older green reads the same
PHANTOM = 2**31 - MAX_LANES  # the id of a false detection, less its lane


@inline
def _detect(state: State, block_index: int) -> None:
    """Copy the vehicles into `seen`, losing some and adding a standing phantom to some lanes."""
    settings, clock = state.settings[0], state.blocks[block_index].clock
    noise = mix(load(clock.sensor_key), load(clock.now))
    for index in range(state.lanes.shape[1]):
        seen, deepest = state.seen[block_index, index], deepest_slot(state.lanes[block_index, index])
        for place in range(deepest):
            copy_vehicles(state.slots[block_index, index, place], seen[place], from_bits(-1), True)
            ids = load(seen[place].id)
            store(seen[place].id, where(uniform(noise, ids) < settings.missed, NOBODY, ids))
        phantom = seen[deepest]
        store(phantom.id, NOBODY)
        if index < state.tables[0].lane_count:
            layout, chance = state.tables[0].lanes[index], uniform(noise, convert(-2 - 2 * index, i32))
            update(phantom.id, chance < settings.false, PHANTOM + index)
            store(phantom.position, layout.stop_line * uniform(noise, convert(-3 - 2 * index, i32)))
            store(phantom.length, state.kinds[0].length[0])
            store(phantom.movement, pop_column(layout.movements)[0])
            store(phantom.speed, 0)
            store(phantom.wait, 0)


@inline
def seen_depth(state: State, block_index: int, lane_index: int) -> int:
    """How many slots of `seen` are in use: the vehicles', and the phantom's."""
    return deepest_slot(state.lanes[block_index, lane_index]) + 1


@inline
def _approaching(slot: Record, stop_line: float) -> Mask:
    return (load(slot.id) != NOBODY) & (load(slot.position) <= stop_line)


@inline
def _count(state: State, block_index: int, lane_index: int, near: float, far: float, below: float) -> Vector:
    """Vehicles from this lane, slower than `below`, whose front is `near` to `far` metres before its stop line."""
    tables, total = state.tables[0], convert(0, i32)
    stop_line = tables.lanes[lane_index].stop_line
    for track in range(lane_index, tables.track_count if near < 0 else lane_index + 1):
        for slot in state.seen[block_index, track, : seen_depth(state, block_index, track)]:
            distance, ids = stop_line - load(slot.position), load(slot.id)
            ours = (ids != NOBODY) & (ids & (MAX_LANES - 1) == lane_index)
            total += ours & (distance >= near) & (distance <= far) & (load(slot.speed) < below)
    return total


@inline
def _write(state: State, block_index: int, out: NDArray[np.float32], feature: int, values: Vector) -> None:
    for column in range(columns(state, block_index)):
        out[block_index * WIDTH + column, feature] = values[column]


@inline
def _read_counts(state: State, block_index: int, out: NDArray[np.float32], per_lane: bool) -> None:
    tables, last = state.tables[0], out.shape[1] - 1
    for feature in range(last):
        total = convert(0, i32)
        for lane_index in range(tables.lane_count):
            if feature == (lane_index if per_lane else tables.lanes[lane_index].approach):
                total += _count(state, block_index, lane_index, 0.0, COUNT_RANGE, np.inf)
        _write(state, block_index, out, feature, total)
    _write(state, block_index, out, last, load(state.blocks[block_index].signal.phase))


@inline
def _read_cells(state: State, block_index: int, lane_index: int, cells: int, out: NDArray[np.float32]) -> None:
    """A vehicle is shared between the cells around it, so that a small movement shows."""
    layout, kinds = state.tables[0].lanes[lane_index], state.kinds[0]
    one_vehicle = (kinds.length[0] + kinds.gap[0]) / CELL_LENGTH
    slots = state.seen[block_index, lane_index, : seen_depth(state, block_index, lane_index)]
    for cell in range(cells):
        occupancy = speed = convert(0, f32)
        for slot in slots:
            offset = (layout.stop_line - load(slot.position)) * (1 / CELL_LENGTH) - cell
            share = where(_approaching(slot, layout.stop_line), max(1 - max(offset, 0 - offset), 0), 0)
            occupancy += share
            speed += share * load(slot.speed)
        feature = 2 * cells * lane_index + cell
        _write(state, block_index, out, feature, min(occupancy * one_vehicle, 1))
        _write(state, block_index, out, feature + cells, min(speed * (1 / layout.speed), 1))


@inline
def _read_lanes(state: State, block_index: int, out: NDArray[np.float32], waits: bool) -> None:
    tables, signal = state.tables[0], state.blocks[block_index].signal
    feature = out.shape[1] - tables.phase_count - 2 - waits * tables.movement_count
    for lane_index in range(tables.lane_count):
        _read_cells(state, block_index, lane_index, feature // (2 * tables.lane_count), out)
    for phase in range(tables.phase_count):
        _write(state, block_index, out, feature + phase, convert(load(signal.phase) == phase, f32))
    feature += tables.phase_count
    _write(state, block_index, out, feature, min(convert(load(signal.age), f32) / LONGEST_AGE, 1))
    change = convert(load(signal.change), f32) / (tables.yellow + tables.all_red)
    _write(state, block_index, out, feature + 1, change)
    for movement in range(waits * tables.movement_count):
        waited = convert(load(signal.waited[movement]), f32) / tables.starvation_limit
        _write(state, block_index, out, feature + 2 + movement, min(waited, 1))


@inline
def take_reading(state: State, block_index: int, out: NDArray[np.float32]) -> None:
    settings = state.settings[0]
    if settings.missed > 0 or settings.false > 0:
        _detect(state, block_index)
    if settings.reading in (COUNTS, LANE_COUNTS):
        _read_counts(state, block_index, out, settings.reading == LANE_COUNTS)
    elif settings.reading in (LANES, LANES_AND_WAITS):
        _read_lanes(state, block_index, out, settings.reading == LANES_AND_WAITS)


@kernel
def count_vehicles(state: State, near: float, far: float, below: float, out: NDArray[np.float32]) -> None:
    for block_index in range(len(state.blocks)):
        for lane_index in range(state.tables[0].lane_count):
            _write(state, block_index, out, lane_index, _count(state, block_index, lane_index, near, far, below))


@kernel
def survey(
    state: State, nearest: NDArray[np.float32], movement: NDArray[np.float32], longest_wait: NDArray[np.float32]
) -> None:
    """Before each stop line: the distance and movement of the nearest vehicle, and the longest that any has stood."""
    for block_index in range(len(state.blocks)):
        for lane_index in range(state.tables[0].lane_count):
            stop_line = state.tables[0].lanes[lane_index].stop_line
            distance, way, wait = convert(np.inf, f32), convert(0, i32), convert(0, i32)
            for slot in state.seen[block_index, lane_index, : seen_depth(state, block_index, lane_index)]:
                there = _approaching(slot, stop_line)
                nearer = there & (stop_line - load(slot.position) < distance)
                distance = where(nearer, stop_line - load(slot.position), distance)
                way = where(nearer, load(slot.movement), way)
                wait = where(there, max(wait, load(slot.wait)), wait)
            _write(state, block_index, nearest, lane_index, distance)
            _write(state, block_index, movement, lane_index, way)
            _write(state, block_index, longest_wait, lane_index, wait)
