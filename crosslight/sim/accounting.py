"""Who lost how much time. A vehicle accrues delay from its scheduled arrival until it leaves the exit arm."""

from typing import NamedTuple

from crosslight.compiled import Record, f32, f64, i32, i64, inline
from crosslight.junction.tables import MAX_LANES
from crosslight.sim.simd import WIDTH, Mask, Vector, convert, load, pop_column, store, to_bits, where
from crosslight.sim.state import HALTING_SPEED, State, add, close_gap, update


class Tally(NamedTuple):
    """The second's running totals, which stay in registers while a track's vehicles are booked."""

    delay: Vector
    queue: Vector
    waiting: Vector


@inline
def open_second(block: Record) -> None:
    store(block.ledger.second_delay, 0)
    update(block.ledger.queue, load(block.clock.running) != 0, 0)


@inline
def open_tally(block: Record) -> Tally:
    return Tally(load(block.ledger.second_delay), load(block.ledger.queue), load(block.signal.waiting))


@inline
def close_tally(block: Record, tally: Tally) -> None:
    store(block.ledger.second_delay, tally.delay)
    store(block.ledger.queue, tally.queue)
    store(block.signal.waiting, tally.waiting)


@inline
def _counted(count: Vector, chosen: Mask) -> Vector:
    return where(chosen, count + 1, count)


@inline
def record_motion(
    tally: Tally, slot: Record, moved: Mask, movement: Vector, position: Vector, speed: Vector, stop_line: float
) -> Tally:
    """Book one second of driving for the vehicles that `moved`."""
    standing = moved & (speed < HALTING_SPEED)
    desired = load(slot.desired_speed)
    lost = where(moved, (desired - speed) / desired, 0)
    add(slot.delay, lost)
    store(slot.wait, _counted(load(slot.wait), standing))
    store(slot.stops, _counted(load(slot.stops), standing & (load(slot.speed) >= HALTING_SPEED)))
    update(slot.position, moved, position)
    update(slot.speed, moved, speed)
    waiting = where(standing & (position <= stop_line), tally.waiting | 1 << movement, tally.waiting)
    return Tally(tally.delay + lost, _counted(tally.queue, standing), waiting)


@inline
def _record_outcomes(state: State, block_index: int, slot: Record, going: Mask, served: bool) -> None:
    remaining = to_bits(going)
    while remaining:
        column, remaining = pop_column(remaining)
        serial, lane_index = divmod(slot.id[column], MAX_LANES)
        outcome = state.outcomes[block_index * WIDTH + column, lane_index, serial]
        outcome.left, outcome.served = state.blocks[block_index].clock.now[column], served
        outcome.delay, outcome.wait, outcome.stops = slot.delay[column], slot.wait[column], slot.stops[column]


@inline
def retire(
    state: State, block_index: int, lane_index: int, place: int, going: Mask, served: bool, varied: bool
) -> None:
    """Take the vehicles in slot `place` off the road."""
    block = state.blocks[block_index]
    ledger, slots = block.ledger, state.slots[block_index, lane_index]
    store(ledger.present, load(ledger.present) - going)
    add(ledger.served, going & served)
    add(ledger.served_in_time, going & served & (load(block.clock.now) < load(block.clock.horizon)))
    add(ledger.removed, going & (not served))
    add(ledger.gone_stops, where(going, load(slots[place].stops), 0))
    update(ledger.gone_wait_max, going, max(load(ledger.gone_wait_max), load(slots[place].wait)))
    if state.outcomes.shape[2]:
        _record_outcomes(state, block_index, slots[place], going, served)
    close_gap(state, block_index, lane_index, place, going, varied)


@inline
def close_second(state: State, block_index: int) -> None:
    """Charge the backlog, total the second, and move the clock on."""
    block = state.blocks[block_index]
    clock, ledger = block.clock, block.ledger
    running = load(clock.running) != 0
    backlog = convert(0, i32)
    for lane in state.lanes[block_index]:
        backlog += where(running, load(lane.arrived) - load(lane.entered), 0)
    add(ledger.queue, backlog)
    delay = convert(load(ledger.second_delay) + convert(backlog, f32), f64)
    add(ledger.delay, delay)
    add(ledger.step_delay, delay)
    add(ledger.vehicle_seconds, convert(where(running, load(ledger.present), 0), i64))
    now = load(clock.now) + running
    draining = (now < load(clock.deadline)) & (load(ledger.present) > 0)
    store(clock.now, now)
    store(clock.running, running & ((now < load(clock.horizon)) | draining))
