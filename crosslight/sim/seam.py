"""The shared rules around one second of an outside simulator, which only moves vehicles."""

import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import Record, f32, inline, kernel
from crosslight.sim.accounting import close_second, open_second, record_motion, retire
from crosslight.sim.backlog import admit, release, scheduled, vehicle_id
from crosslight.sim.signal import set_lights
from crosslight.sim.simd import WIDTH, convert, from_bits
from crosslight.sim.state import State

# Positions are those of the front bumper, in metres from the start of the vehicle's lane.
VEHICLE = np.dtype(
    [
        ("id", "i4"),
        ("lane", "i4"),
        ("movement", "i4"),
        ("position", "f4"),
        ("speed", "f4"),
        ("length", "f4"),
        ("desired_speed", "f4"),
    ]
)


@kernel
def open_seconds(state: State) -> None:
    for block_index in range(len(state.blocks)):
        set_lights(state.tables[0], state.blocks[block_index])
        open_second(state.blocks[block_index])
        for lane_index in range(state.lanes.shape[1]):
            release(state, block_index, lane_index)


@kernel
def close_seconds(state: State) -> None:
    for block_index in range(len(state.blocks)):
        close_second(state, block_index)


@kernel
def entrants(state: State, env: int) -> NDArray[np.void]:
    """The first vehicle of each lane's backlog."""
    tables, column = state.tables[0], env % WIDTH
    vehicles, count = np.zeros(tables.lane_count, VEHICLE), 0
    for lane_index, lane in enumerate(state.lanes[env // WIDTH]):
        serial = lane.entered[column]
        if serial < lane.arrived[column]:
            vehicle = vehicles[count]
            vehicle.id, vehicle.lane = vehicle_id(lane_index, serial), lane_index
            vehicle.movement = scheduled(state, env, lane_index, serial).movement
            vehicle.length, vehicle.desired_speed = tables.driver.length, tables.lanes[lane_index].speed
            count += 1
    return vehicles[:count]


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
    """Book what a backend reported. A vehicle that is gone without having `left` was removed."""
    block_index, column = env // WIDTH, env % WIDTH
    block, only, ids = state.blocks[block_index], from_bits(1 << column), vehicles["id"]
    for lane_index, lane in enumerate(state.lanes[block_index]):
        stop_line = state.tables[0].lanes[lane_index].stop_line
        for place in range(lane.count[column] - 1, -1, -1):
            slot = state.slots[block_index, lane_index, place]
            found, served = _find(ids, slot.id[column]), _find(left, slot.id[column]) >= 0
            position, speed = slot.position[column], slot.speed[column]
            if found >= 0:
                _take_build(slot, column, vehicles[found])
                position, speed = vehicles[found]["position"], vehicles[found]["speed"]
            record_motion(block, slot, only, convert(position, f32), convert(speed, f32), stop_line)
            if served or found < 0:
                retire(state, block_index, lane_index, place, only, served)
        found = _find(ids, vehicle_id(lane_index, lane.entered[column]))
        if found >= 0 and lane.entered[column] < lane.arrived[column]:
            if lane.count[column] + 1 == state.slots.shape[2]:
                raise RuntimeError("the backend put more vehicles in a lane than fit")
            vehicle = vehicles[found]
            _take_build(
                admit(state, block_index, lane_index, column, vehicle["position"], vehicle["speed"]), column, vehicle
            )
