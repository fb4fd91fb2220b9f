"""Probabilistic PCA with missing values, fitted by EM (Tipping and Bishop, 1999)."""

import numpy as np

from crosslight.detectors.imputation.nearest import mean
from crosslight.detectors.imputation.samples import Matrix, on_samples

RANKS = (1, 2, 4, 8, 12, 16, 24)
ROUNDS = 30
HELD_OUT = 0.1  # of the known cells, to choose the rank on


def _fit(matrix: Matrix, rank: int) -> Matrix:
    known = (~np.isnan(matrix)).astype(float)
    centre = np.nan_to_num(mean(matrix, 0), nan=float(np.nanmean(matrix)))
    data = np.nan_to_num(matrix - centre)
    variances, axes = np.linalg.eigh(data.T @ data / len(data))
    loadings, floor = axes[:, -rank:] * np.sqrt(np.abs(variances[-rank:])), 1e-9 * (variances.sum() + 1)
    noise, identity = variances.mean() + floor, np.eye(rank)
    for _ in range(ROUNDS):
        outer = (loadings[:, :, None] * loadings[:, None]).reshape(-1, rank**2)
        spread = np.linalg.inv((known @ outer).reshape(-1, rank, rank) + noise * identity)
        scores = np.einsum("nij,nj->ni", spread, data @ loadings)
        moments = (noise * spread + scores[:, :, None] * scores[:, None]).reshape(-1, rank**2)
        products = data.T @ scores
        loadings = np.linalg.solve((known.T @ moments).reshape(-1, rank, rank) + floor * identity, products[..., None])[
            ..., 0
        ]
        noise = max(((data**2).sum() - (loadings * products).sum()) / known.sum(), floor)
    return centre + scores @ loadings.T


@on_samples
def ppca(matrix: Matrix) -> Matrix:
    """The rank rises for as long as it predicts held-out cells better."""
    held = (np.random.default_rng(0).random(matrix.shape) < HELD_OUT) & ~np.isnan(matrix)
    best, lowest = RANKS[0], np.inf
    for rank in (each for each in RANKS if each < min(matrix.shape) and 0 < held.sum() < (~np.isnan(matrix)).sum()):
        error = float(np.mean((_fit(np.where(held, np.nan, matrix), rank) - matrix)[held] ** 2))
        if error > lowest:
            break
        best, lowest = rank, error
    return _fit(matrix, best)
