"""STREAM (Guha et al., 2003): a summary of any number of points as a few weighted centres."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans

Points = NDArray[np.float64]


class Summary(NamedTuple):
    centres: Points
    weights: NDArray[Any]
    end: int = 0  # how many points had come when it was made


def cluster(
    summary: Summary, scale: NDArray[np.float64], count: int, seed: int, tries: int = 1
) -> tuple[Summary, NDArray[np.intp]]:
    """Weighted k-means on the centres times `scale`, and each one's cluster. A feature with scale 0 rides along."""
    scaled = summary.centres * scale
    distinct, labels = np.unique(scaled, axis=0, return_inverse=True)
    if len(distinct) > count:
        labels = KMeans(count, n_init=tries, random_state=seed).fit_predict(scaled, sample_weight=summary.weights)
    labels = np.unique(labels, return_inverse=True)[1]
    weights = np.bincount(labels, summary.weights)
    sums = np.transpose([np.bincount(labels, summary.weights * feature) for feature in summary.centres.T])
    return Summary(sums / weights[:, None], weights, summary.end), labels


def pooled(summaries: list[Summary]) -> Summary:
    centres, weights, ends = zip(*summaries, strict=True)
    return Summary(np.concatenate(centres), np.concatenate(weights), max(ends))


class Stream:
    """Each chunk of points becomes `count` centres, and a chunk's worth of centres becomes `count` on the next level.

    With a `window`, a summary goes once all its points are older than that, and none spans over an eighth of it.
    """

    def __init__(self, chunk: int, count: int, window: int | None, seed: int) -> None:
        self._chunk, self._count, self._window, self._seed = chunk, count, window, seed
        self.levels: list[list[Summary]] = [[]]
        self._seen = 0

    def _is_full(self, level: list[Summary]) -> bool:
        spans_much = self._window is not None and sum(each.weights.sum() for each in level) > self._window / 8
        return not spans_much and sum(len(each.centres) for each in level) >= self._chunk

    def add(self, points: Points, scale: NDArray[np.float64]) -> None:
        self._seen += len(points)
        self.levels[0].append(
            cluster(Summary(points, np.ones(len(points)), self._seen), scale, self._count, self._seed)[0]
        )
        for depth, level in enumerate(self.levels):
            if self._window is not None:
                level[:] = [each for each in level if each.end > self._seen - self._window]
            if len(level) > 1 and self._is_full(level):
                if depth + 1 == len(self.levels):
                    self.levels.append([])
                self.levels[depth + 1].append(cluster(pooled(level), scale, self._count, self._seed)[0])
                level.clear()

    @property
    def summaries(self) -> list[Summary]:
        return [each for level in self.levels for each in level]
