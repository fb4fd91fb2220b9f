"""How the emulator's vehicles move: Krauss car following (Krauss, 1998) in one-second Euler steps."""

from crosslight.compiled import Record, f32, inline
from crosslight.sim.accounting import record_motion, retire
from crosslight.sim.backlog import admit, release
from crosslight.sim.noise import mix, uniform
from crosslight.sim.simd import Mask, Vector, convert, floor, load, pop_column, sqrt, to_bits, where
from crosslight.sim.state import FAR_AHEAD, NOBODY, State, deepest_slot, has

STOP_MARGIN = 1.0  # m short of the line, where drivers aim to stop
ROUNDING_MARGIN = 0.001  # m kept free, so that rounding never closes a gap


@inline
def braking_distance(speed: Vector, deceleration: float) -> Vector:
    """Metres covered by a vehicle that starts to brake in the coming second."""
    seconds = floor(speed * (1 / deceleration))
    return seconds * (speed - 0.5 * deceleration * (seconds + 1))


@inline
def safe_speed(room: Vector, deceleration: float, tau: float) -> Vector:
    """The highest speed that can be held for `tau` seconds and then braked away within `room` metres."""
    room = max(room - ROUNDING_MARGIN, 0)
    offset = tau - 0.5
    seconds = floor(sqrt(offset * offset + room * (2 / deceleration)) - offset)
    covered = deceleration * seconds * (0.5 * seconds + offset)
    return seconds * deceleration + (room - covered) / (seconds + tau)


@inline
def _room_to_line(signal: Record, slot: Record, stop_line: float, deceleration: float) -> Vector:
    """Metres in which a vehicle must stop for its light: never for green, and for yellow only if it can."""
    movement, to_line = load(slot.movement), stop_line - load(slot.position)
    needed = braking_distance(load(slot.speed), deceleration)
    too_late = has(load(signal.yellow), movement) & (needed > to_line)
    passes = has(load(signal.green), movement) | too_late | (to_line < 0)
    return where(passes, FAR_AHEAD, min(max(to_line - STOP_MARGIN, needed), to_line))


@inline
def _drive(state: State, block_index: int, lane_index: int, noise: Vector) -> tuple[Vector, Vector]:
    """Move a lane's vehicles, each reacting to where its leader was a second ago.

    Returns the position of the last vehicle's rear, and its speed.
    """
    block, driver = state.blocks[block_index], state.tables[0].driver
    acceleration, deceleration, tau = driver.acceleration, driver.deceleration, driver.tau
    standing_gap, sigma = driver.gap, driver.sigma
    stop_line, running = state.tables[0].lanes[lane_index].stop_line, load(block.clock.running) != 0
    leader_stops_at = last_rear = convert(FAR_AHEAD, f32)
    last_speed = convert(0, f32)
    for place in range(deepest_slot(state.lanes[block_index, lane_index])):
        slot = state.slots[block_index, lane_index, place]
        position, speed, length = load(slot.position), load(slot.speed), load(slot.length)
        behind = leader_stops_at - standing_gap - position
        leader_stops_at = position - length + braking_distance(speed, deceleration)
        to_line = _room_to_line(block.signal, slot, stop_line, deceleration)
        if tau == 1:  # the usual case: one square root serves both obstacles
            safe = safe_speed(min(behind, to_line), deceleration, 1.0)
        else:
            safe = min(safe_speed(behind, deceleration, tau), safe_speed(to_line, deceleration, 1.0))
        wanted = min(safe, min(speed + acceleration, load(slot.desired_speed)))
        dawdle = sigma * min(wanted, acceleration) * uniform(noise, load(slot.id))
        speed = max(wanted - dawdle, min(wanted, speed - deceleration))
        position += speed
        moved = running & (load(slot.id) != NOBODY)
        record_motion(block, slot, moved, position, speed, stop_line)
        last_rear, last_speed = where(moved, position - length, last_rear), where(moved, speed, last_speed)
    return last_rear, last_speed


@inline
def _leave(state: State, block_index: int, lane_index: int) -> None:
    """Retire the vehicles that have reached the end. A headway of a second lets only the first do so."""
    first, end = state.slots[block_index, lane_index, 0], state.tables[0].lanes[lane_index].end
    leaving = (load(first.id) != NOBODY) & (load(first.position) > end)
    if to_bits(leaving):
        retire(state, block_index, lane_index, 0, leaving, True)


@inline
def _enter(
    state: State, block_index: int, lane_index: int, waiting: Mask, last_rear: Vector, last_speed: Vector
) -> None:
    """Let the first vehicle of the backlog in, at the highest safe speed, if there is room."""
    driver, layout = state.tables[0].driver, state.tables[0].lanes[lane_index]
    gap = last_rear - driver.gap
    room = min(gap + braking_distance(last_speed, driver.deceleration), layout.stop_line)
    speed = min(safe_speed(room, driver.deceleration, driver.tau), layout.speed)
    entering = to_bits(waiting & (gap >= 0))
    while entering:
        column, entering = pop_column(entering)
        slot = admit(state, block_index, lane_index, column, 0.0, speed[column])
        slot.length[column], slot.desired_speed[column] = driver.length, layout.speed


@inline
def move_vehicles(state: State, block_index: int) -> None:
    """One second of driving, leaving and entering."""
    clock = state.blocks[block_index].clock
    noise = mix(load(clock.driver_key), load(clock.now))
    for lane_index in range(state.lanes.shape[1]):
        waiting = release(state, block_index, lane_index)
        last_rear, last_speed = _drive(state, block_index, lane_index, noise)
        _leave(state, block_index, lane_index)
        if to_bits(waiting):
            _enter(state, block_index, lane_index, waiting, last_rear, last_speed)
