"""Plays whole episodes: each runs on after its last arrival until the junction is empty."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosslight.agents import Controller
from crosslight.envs.backends import is_emulator
from crosslight.envs.batch import Batch, PerEnvDemands
from crosslight.envs.metrics import episode_metrics, trips
from crosslight.experiments.config import EnvSettings
from crosslight.experiments.spreading import spread
from crosslight.generators import Demand
from crosslight.generators.demand import arrival_seconds
from crosslight.junction import Junction
from crosslight.plugins import split
from crosslight.units import HOUR

DRAIN_SECONDS = 900
BATCH = 1024  # episodes played at a time
WORTH_SPREADING = 8 * HOUR  # of one controller's episodes on SUMO; less is over before other processes have started
FROM_RUNS = ("junction", "missed_detections", "false_detections")

Metrics = dict[str, NDArray[Any]]
Progress = Callable[[float], object]  # told of episodes played, in fractions


@dataclass(frozen=True)
class Conditions:
    """What all controllers of a comparison share."""

    junction: str | Junction = "cross"
    backend: Any = "emulator"
    decision_interval: int = 2
    episode_seconds: int | None = None
    missed_detections: float = 0
    false_detections: float = 0

    @classmethod
    def like(cls, env: EnvSettings) -> "Conditions":
        """A config's junction and sensors, and a decision interval that is no handicap to the baselines."""
        interval = min(env.decision_interval, cls.decision_interval)
        return cls(decision_interval=interval, **{name: getattr(env, name) for name in FROM_RUNS})

    def seconds(self, demand: Demand) -> int:
        return arrival_seconds(demand, self.episode_seconds)

    def batch(self, controller: Controller, demands: Sequence[Demand], keep_trips: bool = False) -> Batch:
        interval = self.decision_interval if controller.decision_interval is None else controller.decision_interval
        return Batch(
            len(demands),
            **vars(replace(self, decision_interval=interval, backend=controller.backend or self.backend)),
            demand=PerEnvDemands(demands),
            observation=controller.observation,
            drain_seconds=DRAIN_SECONDS,
            keep_trips=keep_trips,
        )


def episodes_for(usual: int, conditions: Conditions, demands: Iterable[Demand], fewest: int) -> int:
    """Episodes of many hours each say more, so fewer do: together they are at least twice as long as usual ones."""
    shortest = min(map(conditions.seconds, demands))
    return min(max(-(-2 * usual * HOUR // shortest), fewest), usual)


def _play_out(controller: Controller, batch: Batch, seeds: Sequence[int], progress: Progress) -> Metrics:
    traffic = batch.traffic
    batch.reset(seeds)
    controller.reset(traffic)
    share, reported = batch.decision_interval / batch.horizons.max(), 0.0
    for step in itertools.count(1):
        actions = batch.as_actions(controller.act(batch.observe(traffic), traffic))
        if batch.advance(actions) and traffic.ended.all():
            break
        if step % 200 == 0 and step * share < 1:
            progress(len(seeds) * (step * share - reported))
            reported = step * share
    progress(len(seeds) * (1 - reported))
    metrics = episode_metrics(traffic)
    if batch.keep_trips:
        delays = (trips(traffic.state, env)["delay"] for env in range(len(seeds)))
        metrics["delay_p95"] = np.array([np.percentile(each, 95) if len(each) else 0 for each in delays], float)
    return metrics


def _play_batch(
    controller: Controller,
    conditions: Conditions,
    demands: Sequence[Demand],
    seeds: Sequence[int],
    percentiles: bool,
    progress: Progress = lambda episodes: None,
) -> Metrics:
    with closing(conditions.batch(controller, demands, percentiles)) as batch:
        return _play_out(controller, batch, seeds, progress)


def play(
    controller_for: Callable[[slice], Controller],
    conditions: Conditions,
    demands: Sequence[Demand],
    seeds: Sequence[int],
    *,
    percentiles: bool = False,
    progress: Progress = lambda episodes: None,
) -> Metrics:
    """An episode for each demand and seed. `controller_for` is asked for the controller of each batch of them."""
    size = BATCH if controller_for(slice(0, 1)).batched and is_emulator(conditions.backend) else 1
    stretches = [slice(start, start + size) for start in range(0, len(seeds), size)]
    jobs = [(controller_for(each), conditions, demands[each], seeds[each], percentiles) for each in stretches]
    plain_sumo = split("backend", conditions.backend) == ("sumo", {})  # a setting can name a file to write
    if plain_sumo and sum(map(conditions.seconds, demands)) >= WORTH_SPREADING:
        parts = spread(_play_batch, jobs, progress)
    else:
        parts = [_play_batch(*job, progress) for job in jobs]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
