"""Makes one env a copy of another, for a search. Both must play the same episode, and so have the same schedule."""

import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import inline, kernel
from crosslight.sim.simd import WIDTH
from crosslight.sim.state import LEDGER, State

Words = NDArray[np.int32]  # records, as [block, field, column]
_WIDE = sum(LEDGER[name].base.itemsize == 8 for name in LEDGER.names or ())  # a block begins with these fields


@inline
def _copy_fields(words: Words, first: int, stop: int, source: int, target: int) -> None:
    for field in range(first, stop):
        words[target // WIDTH, field, target % WIDTH] = words[source // WIDTH, field, source % WIDTH]


@inline
def _copy_backlogs(state: State, source: int, target: int) -> None:
    """The target's ring may have lost the vehicles that it has let in, and that still wait in the source."""
    for lane_index in range(state.tables[0].lane_count):
        first = state.lanes[source // WIDTH, lane_index].entered[source % WIDTH]
        for serial in range(first, state.lanes[target // WIDTH, lane_index].entered[target % WIDTH]):
            place = serial & (state.schedule.shape[2] - 1)
            state.schedule[target, lane_index, place] = state.schedule[source, lane_index, place]


@kernel
def _copy(
    state: State,
    wide: NDArray[np.int64],
    blocks: Words,
    lanes: Words,
    slots: Words,
    sources: NDArray[np.intp],
    targets: NDArray[np.intp],
) -> None:
    tracks = state.lanes.shape[1]
    per_track = slots.shape[1] // tracks
    per_slot = per_track // state.slots.shape[2]
    for index in range(len(sources)):
        source, target = sources[index], targets[index]
        _copy_backlogs(state, source, target)
        for track in range(tracks):
            used = max(
                state.lanes[source // WIDTH, track].count[source % WIDTH],
                state.lanes[target // WIDTH, track].count[target % WIDTH],
            )
            _copy_fields(slots, track * per_track, track * per_track + used * per_slot, source, target)
        _copy_fields(lanes, 0, lanes.shape[1], source, target)
        for first in range(0, _WIDE * WIDTH, WIDTH):
            wide[target // WIDTH, first + target % WIDTH] = wide[source // WIDTH, first + source % WIDTH]
        _copy_fields(blocks, 2 * _WIDE, blocks.shape[1], source, target)


def branch(state: State, sources: NDArray[np.intp], targets: NDArray[np.intp]) -> None:
    """No env may be both a source and a target. Outcomes of trips are not copied."""
    count = len(state.blocks)
    blocks, lanes, slots = (
        each.view(np.int32).reshape(count, -1, WIDTH) for each in (state.blocks, state.lanes, state.slots)
    )
    _copy(state, state.blocks.view(np.int64).reshape(count, -1), blocks, lanes, slots, sources, targets)
