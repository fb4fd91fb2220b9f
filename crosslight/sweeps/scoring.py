"""Plays a sweep's agents on held-out episodes, and sums each variant up over its seeds."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crosslight.errors import whole_number
from crosslight.experiments.comparison import Comparison, held_out_demands
from crosslight.experiments.entrants import replace_own
from crosslight.experiments.evaluation import evaluate
from crosslight.experiments.labels import REFERENCE
from crosslight.experiments.rollout import Conditions
from crosslight.experiments.seeds import MAX_EPISODES, Purpose, seeds_for
from crosslight.experiments.statistics import score
from crosslight.reports.tables import caveats
from crosslight.sweeps.aggregates import stratified
from crosslight.sweeps.grid import Job


class Summary(NamedTuple):
    variants: pd.DataFrame  # a row for each, the best first
    runs: pd.DataFrame  # variant, seed, demand, delay_mean, ratio
    curves: pd.DataFrame  # variant, steps, and the validation score's value, low and high
    comparable: bool  # whether all variants played the same episodes, against the same baseline
    notes: list[str]


class Scorer:
    """Checks its settings when built, before anything is trained. Runs that can share an evaluation do."""

    def __init__(self, jobs: list[Job], demands: Any, episodes: int | None) -> None:
        self._demands = demands
        self._episodes = episodes if episodes is None else whole_number("episodes", episodes, 1, MAX_EPISODES)
        self._groups: dict[tuple[Conditions, str], list[Job]] = defaultdict(list)
        for job in jobs:
            conditions, played = Conditions.like(job.config.env), replace_own(demands, [job.config.env.demand].copy)
            if (key := (conditions, repr(played))) not in self._groups:
                Comparison(conditions, held_out_demands(played), [0], 0).check()
            self._groups[key].append(job)

    def _runs(self, progress_bar: bool) -> tuple[pd.DataFrame, list[str]]:
        rows, notes = [], []
        for jobs in self._groups.values():
            folders = [job.run.folder for job in jobs]  # their configs equal the user's own, so their code is trusted
            results = evaluate(
                folders, [REFERENCE], self._demands, episodes=self._episodes, trust_code=True, progress_bar=progress_bar
            )
            notes += caveats(results)
            for job in jobs:
                found = zip(results.demands, results.means(job.run.name), results.ratios(job.run.name), strict=True)
                rows += [
                    (job.variant, job.config.seed, demand, mean.value, ratio.value) for demand, mean, ratio in found
                ]
        columns = ["variant", "seed", "demand", "delay_mean", "ratio"]
        return pd.DataFrame(rows, columns=columns), list(dict.fromkeys(notes))

    def _curves(self, rng: np.random.Generator) -> pd.DataFrame:
        scores = defaultdict(list)
        for job in (job for jobs in self._groups.values() for job in jobs):
            if (curve := job.run.curve()) is not None:
                for steps, value in zip(curve["steps"], curve["score"], strict=True):
                    scores[job.variant, steps].append([value])
        rows = [(*key, *stratified(np.array(values), rng)) for key, values in scores.items()]
        return pd.DataFrame(rows, columns=["variant", "steps", "value", "low", "high"])

    def score(self, progress_bar: bool) -> Summary:
        runs, notes = self._runs(progress_bar)
        rng, rows = np.random.default_rng(seeds_for(Purpose.BOOTSTRAP, 0, 1)), []
        for variant, own in runs.groupby("variant", sort=False):
            ratios = own.pivot(index="seed", columns="demand", values="ratio").to_numpy()
            scores = score(ratios.T, np.ones(ratios.T.shape))
            rows.append((variant, len(ratios), *stratified(ratios, rng), *np.percentile(scores, [50, 0, 100])))
        columns = ["variant", "seeds", "iqm", "iqm_low", "iqm_high", "median_score", "best_score", "worst_score"]
        return Summary(
            pd.DataFrame(rows, columns=columns).sort_values("iqm", ignore_index=True),
            runs,
            self._curves(rng),
            len(self._groups) == 1,
            notes,
        )
