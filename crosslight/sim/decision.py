"""What happens at either end of a decision and of an episode, on every backend."""

import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import inline, kernel
from crosslight.sim.sensors import take_reading
from crosslight.sim.signal import seconds_until_free
from crosslight.sim.simd import WIDTH, load, store, to_bits
from crosslight.sim.state import NEVER, NOBODY, Outputs, State, columns, has

# Bits of the status that a decision returns.
ENDED = 1  # some episode is over
NEEDS_ARRIVALS = 2  # some env would outrun its schedule in the next decision
BAD_ACTION = 4  # nothing was done


def begin_episodes(
    state: State, envs: NDArray[np.int64], keys: NDArray[np.uint64], horizons: NDArray[np.int64], drain: int
) -> None:
    """Empty the junctions of `envs` and turn phase 0 green. `keys` seed their drivers and sensors."""
    blocks, places = np.divmod(envs, WIDTH)
    clock, signal = state.blocks["clock"], state.blocks["signal"]
    for records in (clock, signal, state.blocks["ledger"], state.lanes):
        for name in records.dtype.names or ():
            records[name][blocks, ..., places] = 0
    state.slots["id"][blocks, ..., places] = NOBODY
    state.lanes["next_arrival"][blocks, ..., places] = NEVER
    at = (blocks, places)
    clock["running"][at], clock["horizon"][at], clock["deadline"][at] = 1, horizons, horizons + drain
    clock["driver_key"][at], clock["sensor_key"][at] = keys.astype(np.int32), (keys >> 32).astype(np.int32)
    signal["target"][at] = signal["green"][at] = state.tables[0]["phases"][0]


@inline
def all_valid(state: State, actions: NDArray[np.int64]) -> bool:
    valid = True
    for env in range(len(actions)):
        valid &= (actions[env] >= 0) & (actions[env] < state.tables[0].phase_count)
    return valid


@inline
def open_decision(state: State, block_index: int, actions: NDArray[np.int64]) -> None:
    block = state.blocks[block_index]
    for column in range(columns(state, block_index)):
        block.signal.request[column] = actions[block_index * WIDTH + column]
    store(block.ledger.step_delay, 0)
    store(block.ledger.previous_queue, load(block.ledger.queue))


@inline
def close_decision(state: State, block_index: int, outputs: Outputs) -> int:
    """Fill in the outputs. The mask allows the phases that the next decision could start or keep."""
    block, width, interval = (state.blocks[block_index], columns(state, block_index), state.settings[0].interval)
    take_reading(state, block_index, outputs.reading)
    free = to_bits(seconds_until_free(state.tables[0], block.signal) < interval)
    for column in range(width):
        env = block_index * WIDTH + column
        outputs.delay[env] = block.ledger.step_delay[column]
        for phase in range(outputs.action_mask.shape[1]):
            outputs.action_mask[env, phase] = has(free, column) | (phase == block.signal.phase[column])
    clock = block.clock
    ended = to_bits(load(clock.running) != 0) != (1 << width) - 1
    short = to_bits(load(clock.drawn) < min(load(clock.now) + interval, load(clock.horizon))) != 0
    return ENDED * ended | NEEDS_ARRIVALS * short


@kernel
def close_decisions(state: State, outputs: Outputs) -> int:
    status = 0
    for block_index in range(len(state.blocks)):
        status |= close_decision(state, block_index, outputs)
    return status


@kernel
def open_decisions(state: State, actions: NDArray[np.int64]) -> bool:
    if not all_valid(state, actions):
        return False
    for block_index in range(len(state.blocks)):
        open_decision(state, block_index, actions)
    return True
