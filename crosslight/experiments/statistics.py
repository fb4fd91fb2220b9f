"""Scores, and paired bootstrap intervals. Arrays are [demand, episode]; equal positions had equal arrivals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 4000
LEVEL = 95  # %

Values = NDArray[np.float64]


class Estimate(NamedTuple):
    value: float
    low: float  # NaN with a single episode
    high: float


def ratio(delays: Values, reference: Values) -> Values:
    """Where the reference lost no time at all (there was no traffic), there is no ratio."""
    return np.divide(delays, reference, out=np.full(np.shape(delays), np.nan), where=reference > 0)


def score(delays: Values, reference: Values) -> Values:
    """The geometric mean, over the first axis, of mean delays divided by the reference's."""
    ratios = ratio(delays, reference)
    counted = np.isfinite(ratios).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.exp(np.nansum(np.log(ratios), axis=0) / counted)


def interval(resampled: Values) -> tuple[float, float]:
    low, high = np.percentile(resampled, [50 - LEVEL / 2, 50 + LEVEL / 2])
    return float(low), float(high)


class Bootstrap:
    """Resamples episodes. Every controller gets the same resamples, which makes the intervals paired.

    So does every demand, because an episode's seed is the same on all of them.
    """

    def __init__(self, episodes: int, seed: int) -> None:
        draws = np.random.default_rng(seed).multinomial(episodes, np.full(episodes, 1 / episodes), RESAMPLES)
        self._weights = np.vstack([np.ones(episodes), draws]).T / episodes

    def means(self, values: Values) -> Values:
        """[demand, sample]: the observed mean, then the mean of each resample."""
        return values @ self._weights

    def estimate(self, samples: Values) -> Estimate:
        """From any function of `means`, with a sample on its only axis."""
        usable = samples[1:][np.isfinite(samples[1:])]
        if len(self._weights) < 2 or not len(usable):
            return Estimate(float(samples[0]), np.nan, np.nan)
        return Estimate(float(samples[0]), *interval(usable))
