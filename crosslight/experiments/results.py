"""What an evaluation found, with its intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from crosslight.agents import Controller
from crosslight.experiments.comparison import Comparison
from crosslight.experiments.foresight import Plan
from crosslight.experiments.labels import FORESIGHT, reference_among
from crosslight.experiments.recording import Recording
from crosslight.experiments.rollout import Metrics
from crosslight.experiments.seeds import Purpose, seeds_for
from crosslight.experiments.statistics import Bootstrap, Estimate, Values, ratio, score

METRICS = (
    "vehicles",
    "unfinished",
    "delay_mean",
    "delay_p95",
    "travel_time_mean",
    "wait_max",
    "stops_mean",
    "throughput",
    "switches",
    "removed",
)


@dataclass
class Results:
    comparison: Comparison
    players: dict[str, Callable[[slice], Controller]]
    metrics: dict[str, Metrics]  # controller → metric → [demand, episode]
    seed: int
    own: list[str]  # the controllers that are not built-in baselines
    intervals: dict[str, int | None]  # s between each controller's decisions; None for the evaluation's
    curves: dict[str, pd.DataFrame]  # the runs' validation scores
    notes: list[str]

    @property
    def controllers(self) -> list[str]:
        return list(self.metrics)

    @property
    def demands(self) -> list[str]:
        return list(self.comparison.demands)

    @property
    def episodes(self) -> int:
        return len(self.comparison.seeds)

    @property
    def reference(self) -> str:
        return reference_among(self.controllers)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each controller, demand and episode."""
        rows = [self.controllers, self.demands, range(self.episodes)]
        index = pd.MultiIndex.from_product(rows, names=["controller", "demand", "episode"])
        frames = [pd.DataFrame({name: each[name].ravel() for name in METRICS}) for each in self.metrics.values()]
        return pd.concat(frames).set_index(index).reset_index()

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(self.episodes, seeds_for(Purpose.BOOTSTRAP, self.seed, 1)[0])

    def _means(self, controller: str, metric: str) -> Values:
        return self._bootstrap.means(self.metrics[controller][metric])

    def means(self, controller: str, metric: str = "delay_mean") -> list[Estimate]:
        """On each demand."""
        return [self._bootstrap.estimate(samples) for samples in self._means(controller, metric)]

    def ratios(self, controller: str, metric: str = "delay_mean") -> list[Estimate]:
        """To the reference, on each demand."""
        ratios = ratio(self._means(controller, metric), self._means(self.reference, metric))
        return [self._bootstrap.estimate(samples) for samples in ratios]

    def score(self, controller: str, metric: str = "delay_mean") -> Estimate:
        """The geometric mean of those ratios. Lower is better."""
        return self._bootstrap.estimate(score(self._means(controller, metric), self._means(self.reference, metric)))

    @property
    def has_foresight(self) -> bool:
        return isinstance(self.players.get(FORESIGHT, lambda _: None)(slice(0, 1)), Plan)

    def gap_closed(self, controller: str) -> Estimate:
        """The share of the way from the reference's score to foresight's. NaN where foresight gains nothing."""
        own, best = (
            1 - score(self._means(name, "delay_mean"), self._means(self.reference, "delay_mean"))
            for name in (controller, FORESIGHT)
        )
        return self._bootstrap.estimate(ratio(own, best))

    def ranking(self) -> list[str]:
        return sorted(self.controllers, key=lambda controller: self.score(controller).value)

    def unfinished(self, controller: str) -> int:
        return int(self.metrics[controller]["unfinished"].sum())

    def record(self, controller: str, demand: str, seconds: int) -> Recording:
        """The start of a demand's first episode, played again second by second."""
        recording = self.comparison.record(controller, self.players[controller], self.demands.index(demand))
        recording.cut(seconds)
        return recording
