"""The `-tuned` baselines: settings searched for each demand, in the emulator, on seeds of their own."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from crosslight.agents import Controller
from crosslight.agents.baselines import Actuated, Fixed
from crosslight.experiments.rollout import Conditions, Progress, play
from crosslight.experiments.seeds import Purpose, seeds_for
from crosslight.generators import Demand
from crosslight.junction import Junction, make_junction

EPISODES = 16  # for each candidate and demand
GAPS = (10, 20, 30, 45, 60, 80, 110)  # m
CALLS = (5, 30, 60, 100, 150)  # m
GREENS = (5, 6, 7, 8, 10, 12, 14, 17, 20, 23, 26, 30, 35, 40, 46, 53, 60, 70, 80, math.inf)  # s

Point = tuple[float, ...]


@dataclass(frozen=True)
class Search:
    """Try what `propose` gives for the best point so far (at first None), until nothing new comes."""

    propose: Callable[[Junction, Point | None], Iterable[Point]]
    build: Callable[[NDArray[np.float64]], Controller]  # from a point for each env
    describe: Callable[[Point], str]


def _timetables(junction: Junction, best: Point | None) -> Iterable[Point]:
    """Equal greens first. Then the best plan with one green changed, two traded, or all scaled."""
    greens = sorted({max(green, junction.min_green) for green in GREENS})
    phases = len(junction.cycle)
    if best is None:
        return [(green,) * phases for green in greens[::2]]
    rungs, one = np.array([greens.index(green) for green in best]), np.eye(phases, dtype=int)
    moves = [step * row for row in (*one, one.sum(axis=0)) for step in (-4, -2, -1, 1, 2, 4)]
    moves += [len(greens) * row for row in one]  # one green without end
    moves += [longer - shorter for longer, shorter in itertools.permutations(one, 2)]
    return [tuple(greens[rung] for rung in np.clip(rungs + move, 0, len(greens) - 1)) for move in moves]


TUNED = {
    "fixed-tuned": Search(
        _timetables,
        Fixed,
        lambda greens: "green " + ", ".join("unlimited" if math.isinf(each) else f"{each:g} s" for each in greens),
    ),
    "actuated-tuned": Search(
        lambda junction, best: itertools.product(GAPS, CALLS),
        lambda points: Actuated(*points.T),
        lambda point: "gap {:g} m, call {:g} m".format(*point),
    ),
}


def per_episode(search: Search, points: Sequence[Point], episodes: int) -> Callable[[slice], Controller]:
    """Controllers for a list of episodes in which each point has `episodes` in a row."""
    repeated = np.repeat(np.array(points, float), episodes, axis=0)
    return lambda chosen: search.build(repeated[chosen])


def tune(
    search: Search, conditions: Conditions, demands: Sequence[Demand], seed: int, progress: Progress = lambda _: None
) -> list[Point]:
    """For each demand, the point with the lowest mean delay. All points meet the same arrivals."""
    conditions, junction = replace(conditions, backend="emulator"), make_junction(conditions.junction)
    demands, seeds = [demand.redrawn() for demand in demands], seeds_for(Purpose.TUNING, seed, EPISODES)
    delays: list[dict[Point, float]] = [{} for _ in demands]
    while True:
        best = [min(tried, key=tried.__getitem__, default=None) for tried in delays]
        trials = [
            (index, point)
            for index, tried in enumerate(delays)
            for point in dict.fromkeys(search.propose(junction, best[index]))
            if point not in tried
        ]
        if not trials:
            return [point for point in best if point is not None]
        controllers = per_episode(search, [point for _, point in trials], EPISODES)
        played = [demands[index] for index, _ in trials for _ in seeds]
        results = play(controllers, conditions, played, seeds * len(trials), progress=progress)["delay_mean"]
        for (index, point), delay in zip(trials, results.reshape(-1, EPISODES).mean(axis=1), strict=True):
            delays[index][point] = delay
