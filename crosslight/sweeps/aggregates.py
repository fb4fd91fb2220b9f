"""Statistics over training seeds, after Agarwal et al. (2021). Arrays are [seed, demand]."""

import numpy as np
from scipy import stats

from crosslight.experiments.statistics import RESAMPLES, Estimate, Values, interval


def interquartile_mean(values: Values) -> Values:
    """Of the last two axes together: the mean of what is left without the lowest and the highest quarter."""
    return stats.trim_mean(values.reshape(*values.shape[:-2], -1), 0.25, axis=-1)


def stratified(values: Values, rng: np.random.Generator) -> Estimate:
    """The interquartile mean. Its interval redraws the seeds of each demand separately."""
    values = values[:, np.isfinite(values).all(axis=0)]
    seeds, demands = values.shape
    if not demands:
        return Estimate(np.nan, np.nan, np.nan)
    resampled = interquartile_mean(values[rng.integers(seeds, size=(RESAMPLES, seeds, demands)), np.arange(demands)])
    low, high = interval(resampled) if seeds > 1 else (np.nan, np.nan)
    return Estimate(float(interquartile_mean(values)), low, high)
