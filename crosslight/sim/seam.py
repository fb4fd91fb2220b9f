"""The shared rules around one second of an outside simulator, which only moves vehicles."""

from dataclasses import fields

import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import Record, f32, inline, kernel
from crosslight.junction import Driver
from crosslight.sim.accounting import close_second, close_tally, open_second, open_tally, record_motion, retire
from crosslight.sim.backlog import admit, entry_limit, release, scheduled, speed_factor, vehicle_id
from crosslight.sim.signal import set_lights
from crosslight.sim.simd import WIDTH, convert, from_bits, load
from crosslight.sim.state import State

# Positions are those of the front bumper, in metres from the start of the vehicle's approach.
VEHICLE = np.dtype(
    [
        *((name, "i4") for name in ("id", "lane", "movement")),
        *((name, "f4") for name in ("position", "speed", "desired_speed", "speed_factor")),
        *((field.name, "f4") for field in fields(Driver)),
    ]
)


@kernel
def open_seconds(state: State) -> None:
    for block_index in range(len(state.blocks)):
        set_lights(state.tables[0], state.blocks[block_index])
        open_second(state.blocks[block_index])
        release(state, block_index)


@kernel
def close_seconds(state: State) -> None:
    for block_index in range(len(state.blocks)):
        close_second(state, block_index)


@inline
def _describe(state: State, env: int, lane_index: int, serial: int, vehicle: Record) -> None:
    arrival, kinds = scheduled(state, env, lane_index, serial), state.kinds[0]
    vehicle.id, vehicle.lane, vehicle.movement = vehicle_id(lane_index, serial), lane_index, arrival.movement
    kind, vehicle.speed_factor = arrival.kind, speed_factor(arrival)
    vehicle.acceleration, vehicle.deceleration = kinds.acceleration[kind], kinds.deceleration[kind]
    vehicle.length, vehicle.gap, vehicle.tau = kinds.length[kind], kinds.gap[kind], kinds.tau[kind]
    vehicle.sigma, vehicle.top_speed = kinds.sigma[kind], kinds.top_speed[kind]
    vehicle.desired_speed = entry_limit(state.tables[0].lanes[lane_index], vehicle.speed_factor, vehicle.top_speed)


@kernel
def wanting_in(state: State, env: int, newcomers: bool) -> NDArray[np.void]:
    """The first vehicle of each lane's backlog or else, with `newcomers`, all who arrived in this second."""
    column, lanes = env % WIDTH, state.lanes[env // WIDTH]
    now, chosen = state.blocks[env // WIDTH].clock.now[column], []
    for lane_index in range(state.tables[0].lane_count):
        entered, arrived = lanes[lane_index].entered[column], lanes[lane_index].arrived[column]
        first = arrived if newcomers else entered
        while first > entered and scheduled(state, env, lane_index, first - 1).time == now:
            first -= 1
        for serial in range(first, arrived if newcomers else min(entered + 1, arrived)):
            chosen.append((lane_index, serial))
    vehicles = np.zeros(len(chosen), VEHICLE)
    for index, (lane_index, serial) in enumerate(chosen):
        _describe(state, env, lane_index, serial, vehicles[index])
    return vehicles


@inline
def _find(ids: NDArray[np.int32], wanted: int) -> int:
    for index in range(len(ids)):
        if ids[index] == wanted:
            return index
    return -1


@inline
def _take_build(slot: Record, column: int, vehicle: Record) -> None:
    slot.length[column], slot.desired_speed[column] = vehicle.length, vehicle.desired_speed


@kernel
def absorb(state: State, env: int, vehicles: NDArray[np.void], left: NDArray[np.int32]) -> None:
    """Book what a backend reported. A vehicle that is gone without having `left` was removed.

    Here a vehicle stays on the track of the lane where it entered: only the emulator needs the exit lanes' own.
    """
    block_index, column = env // WIDTH, env % WIDTH
    block, only, ids = state.blocks[block_index], from_bits(1 << column), vehicles["id"]
    for lane_index, lane in enumerate(state.lanes[block_index, : state.tables[0].lane_count]):
        stop_line = state.tables[0].lanes[lane_index].stop_line
        for place in range(lane.count[column] - 1, -1, -1):
            slot = state.slots[block_index, lane_index, place]
            found, served = _find(ids, slot.id[column]), _find(left, slot.id[column]) >= 0
            position, speed = slot.position[column], slot.speed[column]
            if found >= 0:
                _take_build(slot, column, vehicles[found])
                position, speed = vehicles[found]["position"], vehicles[found]["speed"]
            tally = record_motion(
                open_tally(block),
                slot,
                only,
                load(slot.movement),
                convert(position, f32),
                convert(speed, f32),
                stop_line,
            )
            close_tally(block, tally)
            if served or found < 0:
                retire(state, block_index, lane_index, place, only, served, True)
        found = _find(ids, vehicle_id(lane_index, lane.entered[column]))
        if found >= 0 and lane.entered[column] < lane.arrived[column]:
            if lane.count[column] + 1 == state.slots.shape[2]:
                raise RuntimeError("the backend put more vehicles in a lane than fit")
            vehicle = vehicles[found]
            _take_build(
                admit(state, block_index, lane_index, column, vehicle["position"], vehicle["speed"], True),
                column,
                vehicle,
            )
