"""Figures from an evaluation's table of episodes."""

import numpy as np
import pandas as pd

from crosslight.experiments.labels import REFERENCE
from crosslight.experiments.seeds import Purpose, seeds_for
from crosslight.experiments.statistics import Bootstrap, score


class Episodes:
    def __init__(self, table):
        self._table, self.demands = table, list(table["demand"].unique())
        self.controllers, self.count = list(table["controller"].unique()), table["episode"].nunique()
        self._bootstrap = Bootstrap(self.count, seeds_for(Purpose.BOOTSTRAP, 0, 1)[0])

    def values(self, name, metric="delay_mean"):
        """[demand, episode]"""
        return self._table[metric][self._table["controller"] == name].to_numpy().reshape(len(self.demands), -1)

    def means(self, name, metric="delay_mean"):
        return self.values(name, metric).mean(axis=1)

    def ratios(self, name):
        return self.means(name) / self.means(REFERENCE)

    def score(self, name, metric="delay_mean"):
        return float(score(self.means(name, metric), self.means(REFERENCE, metric)))

    def median(self, names):
        return sorted(names, key=self.score)[len(names) // 2]

    def _resampled(self, names):
        return self._bootstrap.means(np.mean([self.values(name) for name in names], axis=0))

    def against(self, names, others):
        """The mean delay of `names` over that of `others`, with paired intervals: on each demand, and as a score."""
        ours, theirs = self._resampled(names), self._resampled(others)
        return [self._bootstrap.estimate(each) for each in ours / theirs], self._bootstrap.estimate(score(ours, theirs))


def span(values, digits=3):
    low, high = (f"{each(values):,.{digits}f}" for each in (min, max))
    return low if low == high else f"{low}-{high}"


def markdown(heading, rows):
    """`rows` maps the first cell of each to its other cells by heading."""
    frame = pd.DataFrame.from_dict(rows, orient="index").fillna("")
    lines = [[heading, *frame.columns], ["---"] * (frame.shape[1] + 1), *frame.itertuples(name=None)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
