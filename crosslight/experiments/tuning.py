"""The `-tuned` baselines: settings searched for each demand, in the emulator, on seeds of their own."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from crosslight.agents import Controller
from crosslight.agents.baselines import Actuated, Fixed
from crosslight.experiments.rollout import Conditions, Progress, episodes_for, play
from crosslight.experiments.seeds import Purpose, seeds_for
from crosslight.generators import Demand
from crosslight.junction import Junction, make_junction

EPISODES = 16
FEWEST_EPISODES = 2  # where each is a day long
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
    finalists: int | None = None  # if set, so many of a round's points go on after a quarter of the episodes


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
        finalists=6,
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


def episodes(conditions: Conditions, demands: Iterable[Demand]) -> int:
    """For each candidate and demand."""
    return episodes_for(EPISODES, conditions, demands, FEWEST_EPISODES)


def tune(
    search: Search, conditions: Conditions, demands: Sequence[Demand], seed: int, progress: Progress = lambda _: None
) -> list[Point]:
    """For each demand, the point with the lowest mean delay. All points meet the same arrivals."""
    conditions, junction = replace(conditions, backend="emulator"), make_junction(conditions.junction)
    full = episodes(conditions, demands)
    demands, seeds = [demand.redrawn() for demand in demands], seeds_for(Purpose.TUNING, seed, full)
    delays: list[dict[Point, float]] = [{} for _ in demands]

    def measure(points: list[list[Point]], episodes: int) -> list[dict[Point, float]]:
        trials = [(demand, point) for demand, each in zip(demands, points, strict=True) for point in each]
        controllers = per_episode(search, [point for _, point in trials], episodes)
        played = [demand for demand, _ in trials for _ in range(episodes)]
        results = play(controllers, conditions, played, seeds[:episodes] * len(trials), progress=progress)
        means = iter(results["delay_mean"].reshape(-1, episodes).mean(axis=1))
        return [{point: next(means) for point in each} for each in points]

    while True:
        best = [min(tried, key=tried.__getitem__, default=None) for tried in delays]
        fresh = [
            [point for point in dict.fromkeys(search.propose(junction, leader)) if point not in tried]
            for leader, tried in zip(best, delays, strict=True)
        ]
        if not any(fresh):
            return [point for point in best if point is not None]
        for tried, points in zip(delays, fresh, strict=True):
            tried |= dict.fromkeys(points, math.inf)
        if search.finalists:
            fresh = [
                sorted(each, key=each.__getitem__)[: search.finalists] for each in measure(fresh, max(full // 4, 1))
            ]
        for tried, measured in zip(delays, measure(fresh, full), strict=True):
            tried |= measured
