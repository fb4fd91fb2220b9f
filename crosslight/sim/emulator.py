"""The emulator's loop: the shared rules and its own motion step, in one compiled call per decision."""

import numba
import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import inline, kernel, parallel_kernel
from crosslight.sim.accounting import close_second, open_second
from crosslight.sim.decision import BAD_ACTION, all_valid, close_decision, open_decision
from crosslight.sim.motion import move_vehicles
from crosslight.sim.signal import set_lights
from crosslight.sim.state import Outputs, State


@inline
def _run_blocks(state: State, first: int, stop: int, actions: NDArray[np.int64], outputs: Outputs) -> int:
    status = 0
    for block_index in range(first, stop):
        block = state.blocks[block_index]
        open_decision(state, block_index, actions)
        for _ in range(state.settings[0].interval):
            set_lights(state.tables[0], block)
            open_second(block)
            move_vehicles(state, block_index)
            close_second(state, block_index)
        status |= close_decision(state, block_index, outputs)
    return status


@kernel
def run(state: State, actions: NDArray[np.int64], outputs: Outputs) -> int:
    """Play one decision in every env, and return the status bits of `decision`."""
    if not all_valid(state, actions):
        return BAD_ACTION
    return _run_blocks(state, 0, len(state.blocks), actions, outputs)


@parallel_kernel
def run_on_threads(state: State, actions: NDArray[np.int64], outputs: Outputs, threads: int) -> int:
    if not all_valid(state, actions):
        return BAD_ACTION
    statuses, blocks = np.empty(threads, np.int64), len(state.blocks)
    for thread in numba.prange(threads):
        share = np.int64(thread)
        first, stop = share * blocks // threads, (share + 1) * blocks // threads
        statuses[share] = _run_blocks(state, first, stop, actions, outputs)
    status = 0
    for share in range(threads):
        status |= statuses[share]
    return status
