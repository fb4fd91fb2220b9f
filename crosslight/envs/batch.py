"""A batch of junctions: everything the single and the vector env do, without Gymnasium's conventions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from crosslight.envs.backends import make_engine
from crosslight.envs.feed import Feed
from crosslight.envs.observations import make_observation
from crosslight.envs.rewards import make_reward
from crosslight.envs.traffic import Traffic
from crosslight.errors import InputError, number, whole_number
from crosslight.generators import Demand, make_demand
from crosslight.generators.demand import MAX_SECONDS, arrival_seconds
from crosslight.junction import Junction, make_junction
from crosslight.randomness import child, derive
from crosslight.sim.decision import BAD_ACTION, ENDED, NEEDS_ARRIVALS, begin_episodes, close_decisions
from crosslight.sim.state import SCRATCH, SETTINGS, Outputs, allocate, with_slots

MAX_ENVS = 100_000
MAX_INTERVAL = 300  # s
MAX_SEED = 2**64 - 1
_DEMAND_STREAM, _NOISE_STREAM = 0, 1


class PerEnvDemands(tuple[Demand, ...]):
    """In the place of one demand: a demand for each env."""


class Batch:
    """The keywords are those of `gym.make`, which docs/env.md describes."""

    def __init__(
        self,
        num_envs: int,
        *,
        junction: str | Junction = "cross",
        demand: Any = "uniform",
        observation: Any = "counts",
        reward: Any = "delay",
        backend: Any = "emulator",
        decision_interval: int = 2,
        episode_seconds: int | None = None,
        drain_seconds: int = 0,
        missed_detections: float = 0,
        false_detections: float = 0,
        keep_trips: bool = False,
        threads: int = 1,
    ) -> None:
        self.num_envs = num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self.junction = make_junction(junction)
        self.decision_interval = whole_number("decision_interval", decision_interval, 1, MAX_INTERVAL)
        self.keep_trips = bool(keep_trips)
        demands = list(demand) if isinstance(demand, PerEnvDemands) else [make_demand(demand)] * num_envs
        fitted = {key: each.on(self.junction) for key, each in {id(each): each for each in demands}.items()}
        demands = [fitted[id(each)] for each in demands]
        if episode_seconds is not None:
            episode_seconds = whole_number("episode_seconds", episode_seconds, 1, MAX_SECONDS)
        self.horizons = np.array([arrival_seconds(each, episode_seconds) for each in demands])
        self._drain = whole_number("drain_seconds", drain_seconds, 0, MAX_SECONDS)
        threads = whole_number("threads", threads, 1, 1024)
        self._feed = Feed(demands, self.junction, threads)
        self.observe, self.reward = make_observation(observation), make_reward(reward)
        self.engine = make_engine(backend, self.junction, num_envs, threads)

        noise = (
            number("missed_detections", missed_detections, 0, 1),
            number("false_detections", false_detections, 0, 1),
        )
        settings = np.array([(self.decision_interval, self.observe.reading, *noise)], SETTINGS)
        state = allocate(self.junction, settings, num_envs, self.keep_trips)
        self._reading_shape = (num_envs, self.observe.reading_size(self.junction))
        self._mask_shape = (num_envs, len(self.junction.phases))
        self.traffic = Traffic(self.junction, state, self._fresh_outputs(), threads, self.engine.filming)
        self._look()
        self.observation_space = self.observe.attach(self.traffic)
        self.action_space: spaces.Discrete[Any] = spaces.Discrete(len(self.junction.phases))

        self._seeds = np.random.default_rng().integers(MAX_SEED, size=num_envs, dtype=np.uint64)
        self._episodes = np.full(num_envs, -1)  # each env's episode, counted from its seeding

    def _fresh_outputs(self) -> Outputs:
        arrays = np.empty(self._reading_shape, "f"), np.empty(self.num_envs), np.empty(self._mask_shape, "b")
        return tuple.__new__(Outputs, arrays)  # skips a Python-level constructor, a tenth of a single step

    def _look(self) -> None:
        self.traffic.outputs = self._fresh_outputs()
        close_decisions(self.traffic.state, self.traffic.outputs)

    def _begin_demand(self, envs: NDArray[np.int64]) -> NDArray[np.uint64]:
        keys = derive(self._seeds[envs], self._episodes[envs])
        self._feed.begin(envs, child(keys, _DEMAND_STREAM), self.horizons[envs])
        return keys

    def reset(self, seeds: Sequence[int | None] | None = None, only: NDArray[np.bool_] | None = None) -> None:
        """Begin an episode in every env, or `only` in some. Without a seed, an env takes its next episode."""
        envs = np.arange(self.num_envs) if only is None else np.flatnonzero(only)
        if seeds is not None:
            given = {env: seeds[env] for env in envs.tolist() if seeds[env] is not None}
            self._seeds[list(given)] = [whole_number("a seed", seed, 0, MAX_SEED) for seed in given.values()]
            self._episodes[list(given)] = -1
        self._episodes[envs] += 1
        keys = child(self._begin_demand(envs), _NOISE_STREAM)
        begin_episodes(self.traffic.state, envs, keys, self.horizons[envs], self._drain)
        self.engine.begin(envs, keys)
        self.traffic.state = self._feed.top_up(self.traffic.state)
        self._look()

    def advance(self, actions: NDArray[np.int64], watch: Callable[[], object] | None = None) -> bool:
        """Play one decision; return whether any episode is over. Such an env stands still until it is reset.

        `watch` is called after each second.
        """
        traffic, outputs = self.traffic, self._fresh_outputs()
        if watch is None:
            status = self.engine.run(traffic.state, actions, outputs)
        else:
            status = self.engine.run_by_seconds(traffic.state, actions, outputs, watch)
        if status == BAD_ACTION:
            raise self.bad_action(actions[(actions < 0) | (actions >= self.action_space.n)][0].item())
        traffic.outputs = outputs
        if status & NEEDS_ARRIVALS:
            traffic.state = self._feed.top_up(traffic.state)
        return status & ENDED != 0

    def bad_action(self, action: object) -> InputError:
        return InputError(f"an action is a phase, a whole number from 0 to {self.action_space.n - 1}, not {action!r}")

    def as_actions(self, actions: Any) -> NDArray[np.int64]:
        """Whatever a controller returned, in the form that `advance` takes."""
        array = np.asarray(actions)
        if array.shape != (self.num_envs,):
            raise InputError(f"expected an action for each of {self.num_envs} envs, not the shape {array.shape}")
        if array.dtype.kind not in "iub":
            for action in array.tolist():
                if action not in range(self.action_space.n):  # a float such as 1.0 will do
                    raise self.bad_action(action)
        return np.ascontiguousarray(array, np.int64)

    def close(self) -> None:
        self.engine.close()

    def _arrays(self) -> Iterator[tuple[str, NDArray[Any]]]:
        def fields(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
            for field in array.dtype.names or ():
                if field != SCRATCH:
                    yield from fields(f"{name}.{field}", array[field])
            if array.dtype.names is None:
                yield name, array

        yield from (("seeds", self._seeds.view(np.int64)), ("episodes", self._episodes))
        yield from ((f"observation.{name}", array) for name, array in self.observe.memory.items())
        for name in ("kinds", "blocks", "lanes", "slots", "schedule", "outcomes"):
            yield from fields(name, getattr(self.traffic.state, name))

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """The emulator's whole state, as plain named arrays."""
        return {name: array.copy() for name, array in self._arrays()}

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Go back to a snapshot of a batch with the same settings."""
        state = with_slots(self.traffic.state, snapshot["slots.id"].shape[2])
        ring = snapshot["schedule.time"].shape[2]
        self.traffic.state = state._replace(
            schedule=np.zeros((*state.schedule.shape[:2], ring), state.schedule.dtype),
            outcomes=np.zeros((*state.schedule.shape[:2], ring * self.keep_trips), state.outcomes.dtype),
        )
        for name, array in self._arrays():
            array[...] = snapshot[name]
        self._begin_demand(np.arange(self.num_envs))
        self._look()
