"""The signal. A controller only asks for a phase; yellow, all-red, minimum green and the starvation limit
are enforced here, for every controller and backend.
"""

import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import Record, i32, inline
from crosslight.junction.moment import GREEN, YELLOW
from crosslight.sim.simd import WIDTH, Mask, Vector, convert, load, pop_column, store, to_bits, where
from crosslight.sim.state import State, add, has, per_env


@inline
def seconds_until_free(tables: Record, signal: Record) -> Vector:
    """How long until a change of phase may begin."""
    return load(signal.change) + max(tables.min_green - load(signal.age), 0)


@inline
def _longest_waiting(tables: Record, signal: Record, column: int, served: int) -> int:
    """The movement outside `served` that has waited longest, or -1."""
    found, longest = -1, 0
    for movement in range(tables.movement_count):
        if signal.waited[movement, column] > longest and not has(served, movement):
            found, longest = movement, signal.waited[movement, column]
    return found


@inline
def _starves(tables: Record, signal: Record, column: int, phase: int) -> bool:
    """Whether going to (or keeping) `phase` now makes it impossible to serve everybody in time,
    even by giving minimum greens to whoever has waited longest.
    """
    clearance = tables.yellow + tables.all_red
    turn = clearance + tables.min_green
    green_in = clearance + (1 if phase == signal.phase[column] else turn)
    served = tables.phases[phase]
    for _ in range(tables.cycle_count):
        movement = _longest_waiting(tables, signal, column, served)
        if movement < 0:
            break
        if signal.waited[movement, column] + green_in > tables.starvation_limit:
            return True
        served |= tables.phases[tables.movements.phase[movement]]
        green_in += turn
    return False


@inline
def _alert_level(tables: Record) -> int:
    """Nobody who has waited less than this can starve, whatever is chosen now."""
    clearance = tables.yellow + tables.all_red
    return tables.starvation_limit - clearance - tables.cycle_count * (clearance + tables.min_green)


@inline
def _decide(tables: Record, signal: Record, column: int, alert: bool) -> None:
    phase = signal.request[column]
    if alert and _starves(tables, signal, column, phase):
        phase = tables.movements.phase[_longest_waiting(tables, signal, column, 0)]
    if phase != signal.phase[column]:
        signal.phase[column] = phase
        signal.previous[column] = signal.target[column]
        signal.target[column] = tables.phases[phase]
        signal.change[column] = tables.yellow + tables.all_red
        signal.age[column] = 0
        signal.switches[column] += 1


@inline
def _time_waits(tables: Record, signal: Record, running: Mask) -> Vector:
    """A movement's timer starts when one of its vehicles stands, and runs until it is green."""
    longest = convert(0, i32)
    for movement in range(tables.movement_count):
        waited = load(signal.waited[movement])
        waited += running & ((waited > 0) | has(load(signal.waiting), movement))
        waited = where(has(load(signal.green), movement), 0, waited)
        store(signal.waited[movement], waited)
        longest = max(longest, waited)
    store(signal.waiting, 0)
    return longest


@inline
def set_lights(tables: Record, block: Record) -> None:
    """Work out the lights of the coming second."""
    signal, running = block.signal, load(block.clock.running) != 0
    alert = _time_waits(tables, signal, running) >= _alert_level(tables)
    free = running & (seconds_until_free(tables, signal) == 0)
    deciding = to_bits(free & (alert | (load(signal.request) != load(signal.phase))))
    while deciding:
        column, deciding = pop_column(deciding)
        _decide(tables, signal, column, alert[column])

    change, target, previous = load(signal.change), load(signal.target), load(signal.previous)
    kept = target & previous
    store(signal.green, where(change > 0, kept, target))
    store(signal.yellow, where(change > tables.all_red, previous ^ kept, 0))
    store(signal.change, change - (running & (change > 0)))
    add(signal.age, running & (change == 0))


def lights(state: State) -> NDArray[np.int8]:
    """[env, movement]: RED, YELLOW or GREEN, as last set."""
    signal, movements = state.blocks["signal"], np.arange(state.tables[0]["movement_count"])
    green, yellow = (per_env(signal[name], len(state.schedule))[:, None] for name in ("green", "yellow"))
    return (GREEN * (green >> movements & 1) + YELLOW * (yellow >> movements & 1)).astype(np.int8)


def show(state: State, env: int, colours: NDArray[np.int8], phase: int, switches: int) -> None:
    """Record the lights, phase and changes so far of a signal that some other program runs."""
    signal, place = state.blocks["signal"], divmod(env, WIDTH)
    for name, colour in (("green", GREEN), ("yellow", YELLOW)):
        signal[name][place] = (colours == colour) @ (1 << np.arange(len(colours)))
    signal["phase"][place], signal["switches"][place] = phase, switches
