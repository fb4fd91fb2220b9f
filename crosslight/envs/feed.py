"""Keeps every env supplied with arrivals, a window at a time, so that long episodes need no more memory."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from crosslight.generators.demand import Demand, Keys, realise
from crosslight.junction import APPROACHES, Junction
from crosslight.randomness import chances, child
from crosslight.sim.scheduling import schedule
from crosslight.sim.simd import WIDTH
from crosslight.sim.state import State, per_env

WINDOW = 1200  # s of arrivals drawn at a time
GROUP = 256  # envs drawn at a time
_SHAPE_STREAM, _ARRIVAL_STREAM = 0, 1


class Feed:
    def __init__(self, demands: list[Demand], junction: Junction, threads: int) -> None:
        self._junction = junction
        self._shares = np.array([[junction.usual_shares(approach) for approach in APPROACHES]])
        self._threads = threads
        self._demands = demands
        self._drawn = list(demands)  # each env's demand in its current episode
        self._random = np.array([demand.is_random for demand in demands])
        self._keys = np.zeros(len(demands), np.uint64)

    def begin(self, envs: NDArray[np.int64], keys: Keys, horizons: NDArray[np.int64]) -> None:
        self._keys[envs] = child(keys, _ARRIVAL_STREAM)
        shapes = child(keys, _SHAPE_STREAM)
        for index in np.flatnonzero(self._random[envs]):
            env, rng = envs[index], np.random.default_rng(int(shapes[index]))
            self._drawn[env] = realise(self._demands[env], rng, int(horizons[index])).on(self._junction)

    def top_up(self, state: State) -> State:
        """Schedule the next window wherever the next decision reaches into it."""
        clock = state.blocks["clock"]
        now, drawn, horizon = (per_env(clock[name], len(self._keys)) for name in ("now", "drawn", "horizon"))
        short = np.flatnonzero(drawn < np.minimum(now + state.settings[0]["interval"], horizon))
        groups = defaultdict(list)
        for env, start, end in zip(short.tolist(), drawn[short].tolist(), horizon[short].tolist(), strict=True):
            groups[id(self._drawn[env]), start, min(start + WINDOW, end), env // GROUP].append(env)
        for (_, start, stop, _), members in groups.items():
            envs = np.array(members)
            keys = child(self._keys[envs], start)
            arrivals = self._drawn[members[0]].arrivals(keys, start, stop, self._threads)
            if self._junction.has_choices:
                arrivals = arrivals.turned(self._shares, chances(child(keys, -3), arrivals.codes.shape[1]))
            state = schedule(state, envs, arrivals, self._threads)
            clock["drawn"][np.divmod(envs, WIDTH)] = stop
        return state
