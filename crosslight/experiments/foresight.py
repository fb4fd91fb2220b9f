"""`foresight`: a beam search through a whole episode, on copies of the emulator that meet its own vehicles.

A beam keeps its phase. At each decision the most promising beam that can do so branches into each phase, and the
branches take the places of the least promising. A change costs before it pays, so a branch is safe for a while.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosslight.agents import Controller
from crosslight.envs.backends import is_emulator
from crosslight.envs.batch import Batch
from crosslight.envs.traffic import Traffic
from crosslight.errors import InputError
from crosslight.experiments.rollout import Conditions, Progress
from crosslight.generators import Demand
from crosslight.junction import make_junction
from crosslight.sim.branching import branch

BEAMS, MOST_BEAMS = 16, 96  # of an episode: for each phase; in all
OUTLOOK = 15  # s for which a beam's present loss of time is expected to go on
ENVS = 1024  # searched at a time

Phases = NDArray[np.int8]  # [episode, decision]


class Plan(Controller):
    """Plays back what the search found."""

    def __init__(self, phases: Phases, decision_interval: int) -> None:
        self.phases, self._interval = phases, decision_interval

    def act(self, observation: Any, traffic: Traffic) -> NDArray[np.int8]:
        decisions = np.minimum(traffic.time // self._interval, self.phases.shape[1] - 1)
        return self.phases[np.arange(len(decisions)), decisions]


def _branches(costs: NDArray[Any], wanted: NDArray[Any], free: NDArray[Any], safe: NDArray[Any], phases: int) -> Any:
    """Arrays are [episode, beam]. Returns each branch's episode, source, target and phase."""
    episodes = np.arange(len(costs))[:, None]
    offers = np.where(free[:, None] & (wanted[:, None] != np.arange(phases)[:, None]), costs[:, None], np.inf)
    sources, possible, kept = offers.argmin(axis=2), np.isfinite(offers.min(axis=2)), safe.copy()
    kept[episodes, sources] = kept[episodes[:, 0], costs.argmin(axis=1), None] = True
    worst = np.argsort(np.where(kept, np.inf, -costs), axis=1, kind="stable")
    targets = np.take_along_axis(worst, np.maximum(possible.cumsum(axis=1) - 1, 0), 1)
    rows, columns = np.nonzero(possible & ~kept[episodes, targets])
    return rows, sources[rows, columns], targets[rows, columns], columns


def _search(batch: Batch, beams: int) -> tuple[Phases, NDArray[np.float64]]:
    """And the total delay of each episode under its plan."""
    traffic, interval, junction = batch.traffic, batch.decision_interval, batch.junction
    shape, phases = (batch.num_envs // beams, beams), len(junction.phases)
    safe_decisions = min((junction.yellow + junction.all_red + junction.min_green) // interval, beams // phases - 2)
    born, history = np.full(shape, -safe_decisions), list[tuple[NDArray[np.int8], NDArray[np.int8]]]()
    unused = np.broadcast_to(np.arange(beams) > 0, shape).copy()  # until it is a branch, a beam only repeats the first
    while not traffic.ended.all():
        costs = (traffic.field("ledger", "delay") + OUTLOOK / interval * traffic.outputs.delay).reshape(shape)
        wanted, parents = traffic.phase.reshape(shape), np.tile(np.arange(beams, dtype=np.int8), (len(costs), 1))
        free = (traffic.action_mask.all(axis=1) & ~traffic.ended).reshape(shape)
        rows, sources, targets, chosen = _branches(
            np.where(unused, np.inf, costs), wanted, free, born + safe_decisions > len(history), phases
        )
        branch(traffic.state, rows * beams + sources, rows * beams + targets)
        at = rows, targets
        wanted[at], parents[at], born[at], unused[at] = chosen, sources, len(history), False
        history.append((parents, wanted.astype(np.int8)))
        batch.advance(wanted.ravel().astype(np.int64))
    delays = traffic.field("ledger", "delay").reshape(shape)
    episodes, beam, backwards = np.arange(len(delays)), delays.argmin(axis=1), []
    for parents, wanted in reversed(history):
        backwards.append(wanted[episodes, beam])
        beam = parents[episodes, beam]
    return np.transpose(backwards[::-1]), delays.min(axis=1)


def search(
    conditions: Conditions, demands: Sequence[Demand], seeds: Sequence[int], progress: Progress
) -> tuple[Phases, NDArray[np.float64]]:
    """A plan for each demand and seed, and the delay under it."""
    if not is_emulator(conditions.backend):
        raise InputError("foresight searches copies of the emulator, so it plays on no other backend")
    beams, found = min(BEAMS * len(make_junction(conditions.junction).phases), MOST_BEAMS), []
    for first in range(0, len(seeds), ENVS // beams):
        chosen = slice(first, first + ENVS // beams)
        with closing(conditions.batch(Controller(), [each for each in demands[chosen] for _ in range(beams)])) as batch:
            batch.reset([seed for seed in seeds[chosen] for _ in range(beams)])
            found.append(_search(batch, beams))
        progress(len(seeds[chosen]))
    longest = max(plans.shape[1] for plans, _ in found)
    padded = [np.pad(plans, ((0, 0), (0, longest - plans.shape[1])), "edge") for plans, _ in found]
    return np.vstack(padded), np.concatenate([delays for _, delays in found])


def per_episode(plans: Phases, decision_interval: int) -> Callable[[slice], Controller]:
    return lambda episodes: Plan(plans[episodes], decision_interval)
