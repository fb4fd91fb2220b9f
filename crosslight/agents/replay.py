"""Experience of a batch of envs, stored once in order of time. n-step returns are added up when sampled."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from crosslight.compiled import inline, kernel, u64
from crosslight.envs.nested import joined, parts
from crosslight.errors import require_memory
from crosslight.randomness import mix64

TRIES = 32  # for a state in which there was a choice, before any other will do


class Steps(NamedTuple):
    """[row, env] arrays, in a ring of rows. A row is a state, and what was done in it and came of that."""

    mask: NDArray[np.int8]  # [row, env, phase]
    action: NDArray[np.int64]
    reward: NDArray[np.float32]
    explored: NDArray[np.bool_]  # the action was not the greedy one
    last: NDArray[np.bool_]  # an episode's final state: it is bootstrapped from, and starts no transition


class Sample(NamedTuple):
    observation: Any
    action: NDArray[np.int64]
    reward: NDArray[np.float32]  # discounted, up to the later state
    discount: NDArray[np.float32]  # on that state's value
    later_observation: Any
    later_mask: NDArray[np.int8]


@inline
def _has_choice(steps: Steps, row: int, env: int) -> bool:
    allowed = 0
    for phase in range(steps.mask.shape[2]):
        allowed += steps.mask[row, env, phase]
    return allowed > 1


@kernel
def _draw(
    steps: Steps, oldest: int, newest: int, size: int, n_step: int, gamma: float, seed: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32], NDArray[np.float32]]:
    """Flat positions of states and of the later states they bootstrap from, the returns and the discounts."""
    rows, envs = steps.action.shape
    starts, ends = np.empty(size, np.int64), np.empty(size, np.int64)
    returns, discounts = np.empty(size, np.float32), np.empty(size, np.float32)
    draws = 0
    for index in range(size):
        tries = 0
        while True:
            time, env = divmod(np.int64(mix64(seed, draws) >> u64(1)) % ((newest - oldest) * envs), envs)
            time, draws, tries = time + oldest, draws + 1, tries + 1
            row = time % rows
            if not steps.last[row, env] and (tries >= TRIES or _has_choice(steps, row, env)):
                break
        starts[index] = row * envs + env
        total, discount, taken = 0.0, 1.0, 0
        while True:
            total += discount * steps.reward[row, env]
            discount, taken, row = discount * gamma, taken + 1, row + 1 if row + 1 < rows else 0
            if steps.last[row, env] or time + taken == newest or steps.explored[row, env]:
                break
            if taken >= n_step and _has_choice(steps, row, env):
                break
        ends[index], returns[index], discounts[index] = row * envs + env, total, discount
    return starts, ends, returns, discounts


def _take(array: NDArray[Any], places: NDArray[np.int64]) -> NDArray[Any]:
    return array.reshape(-1, *array.shape[2:]).take(places, axis=0)


class Replay:
    """A return runs for `n_step` steps and on to the next state with a choice. It stops early at an episode's
    end, and before an exploratory action, whose outcome says nothing about the greedy policy.
    """

    def __init__(
        self, space: spaces.Space[Any], phases: int, num_envs: int, capacity: int, stacked: Mapping[str, int] = {}
    ) -> None:
        """Of a part of the observation that is `stacked`, only the newest frame is stored."""
        self._frames = {name: stacked.get(name, 1) for name in parts(space)}
        self._history = max(self._frames.values()) - 1  # rows that a state needs before its own
        shape = (max(capacity // num_envs, 4 + self._history), num_envs)
        kinds = {
            name: np.dtype((part.dtype, (part.shape[0] // self._frames[name], *part.shape[1:])))
            for name, part in parts(space).items()
        }
        size = shape[0] * num_envs * (sum(kind.itemsize for kind in kinds.values()) + phases + 14)
        require_memory(f"a replay of {capacity:,} steps", size, "lower agent.replay_size")
        self.observations: dict[str, Any] = {name: np.zeros(shape, kind) for name, kind in kinds.items()}
        self.steps = Steps(np.zeros((*shape, phases), np.int8), *(np.zeros(shape, kind) for kind in "qf??"))
        self.count = 0  # rows ever written

    def add(
        self,
        observation: Any,
        mask: NDArray[np.int8],
        action: NDArray[np.int64],
        reward: NDArray[np.float64],
        explored: NDArray[np.bool_],
        last: NDArray[np.bool_],
    ) -> None:
        row = self.count % len(self.steps.last)
        for name, part in parts(observation).items():
            stored = self.observations[name]
            stored[row] = part[:, -stored.shape[2] :]
        columns: tuple[NDArray[Any], ...] = (mask, action, reward, explored, last)
        for index, values in enumerate(columns):
            self.steps[index][row] = values
        self.count += 1

    def end_episodes(self) -> None:
        """Make the newest states their episodes' last."""
        self.steps.last[(self.count - 1) % len(self.steps.last)] = True

    def _observations(self, places: NDArray[np.int64]) -> Any:
        last, envs = self.steps.last.ravel(), self.steps.last.shape[1]
        history = [places]
        for _ in range(self._history):  # an episode's first frame stands in for those before it
            earlier = history[0] - envs
            first = last[earlier] | ((earlier < 0) & (self.count <= len(self.steps.last)))
            history.insert(0, np.where(first, history[0], earlier % len(last)))
        return joined(
            {
                name: _take(stored, np.transpose(history[-self._frames[name] :])).reshape(
                    len(places), -1, *stored.shape[3:]
                )
                for name, stored in self.observations.items()
            }
        )

    def sample(self, size: int, n_step: int, gamma: float, rng: np.random.Generator) -> Sample:
        forgotten = self.count - len(self.steps.last)
        oldest, seed = forgotten + self._history if forgotten > 0 else 0, int(rng.integers(2**63))
        starts, ends, returns, discounts = _draw(self.steps, oldest, self.count - 1, size, n_step, gamma, seed)
        action, mask = _take(self.steps.action, starts), _take(self.steps.mask, ends)
        return Sample(self._observations(starts), action, returns, discounts, self._observations(ends), mask)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The rows in use, as views: to save, or to fill once `count` is set."""
        named = {**self.observations, **self.steps._asdict()}
        return {name: array[: self.count] for name, array in named.items()}
