"""The emulator's loop: the shared rules and its own motion step, in one compiled call per decision."""

import numba
import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import ThreadedKernel, i64, inline, kernel
from crosslight.sim.accounting import close_second, open_second
from crosslight.sim.decision import BAD_ACTION, all_valid, close_decision, open_decision
from crosslight.sim.motion import move_vehicles
from crosslight.sim.signal import set_lights
from crosslight.sim.simd import load, to_bits
from crosslight.sim.state import Outputs, State


@inline
def _second(state: State, block_index: int) -> None:
    set_lights(state.tables[0], state.blocks[block_index])
    open_second(state.blocks[block_index])
    move_vehicles(state, block_index)
    close_second(state, block_index)


@inline
def _run_block(state: State, block_index: int, actions: NDArray[np.int64], outputs: Outputs) -> int:
    open_decision(state, block_index, actions)
    for _ in range(state.settings[0].interval):
        if not to_bits(load(state.blocks[block_index].clock.running) != 0):
            break
        _second(state, block_index)
    return close_decision(state, block_index, outputs)


@kernel
def run_second(state: State) -> None:
    """For those who watch every second."""
    for block_index in range(len(state.blocks)):
        _second(state, block_index)


@ThreadedKernel
def run(state: State, actions: NDArray[np.int64], outputs: Outputs) -> int:
    """Play one decision in every env, and return the status bits of `decision`."""
    if not all_valid(state, actions):
        return BAD_ACTION
    statuses = np.empty(len(state.blocks), np.int64)
    for block_index in numba.prange(len(state.blocks)):
        statuses[block_index] = _run_block(state, i64(block_index), actions, outputs)
    status = 0
    for each in statuses:
        status |= int(each)
    return status
