"""ReliefF (Kononenko, 1994): how well each feature tells classes apart among near neighbours."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

NEIGHBOURS = 10
PROBES = 1000  # points, at most, whose neighbours are looked at


def relief_weights(points: NDArray[np.float64], classes: NDArray[np.integer]) -> NDArray[np.float64]:
    """A feature gains by differing at the nearest points of other classes, and loses by differing at its own's.

    `points` are scaled to [0, 1].
    """
    probes, own = (each[:: -(-len(points) // PROBES)] for each in (points, classes))
    shares, weights = np.bincount(classes) / len(classes), np.zeros(points.shape[1])
    for label in np.flatnonzero((shares > 0) & (shares < 1)):
        members, hit = points[classes == label], own == label
        count = min(NEIGHBOURS + 1, len(members))
        nearest = KDTree(members).query(probes, range(1, count + 1), p=1)[1]
        differences = np.abs(members[nearest] - probes[:, None])
        weights -= differences[hit].sum(axis=(0, 1)) / max(count - 1, 1)  # the nearest is the probe itself
        weights += shares[label] / (1 - shares[own[~hit]]) @ differences[~hit, :NEIGHBOURS].mean(axis=1)
    return weights / len(probes)
