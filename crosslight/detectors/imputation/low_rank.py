"""Low-rank completion: of the whole matrix, and of each sample's neighbourhood."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from crosslight.detectors.imputation.samples import Matrix, on_samples

ROUNDS, TIGHTENING = 60, 1000  # of the augmented Lagrangian; the factor by which its penalty grows over them
FIRST_PASS_WEIGHT = 0.1  # of an estimate in a correlation, against 1 for a reading
THRESHOLD = 0.9  # the correlation that makes a neighbour
FEWEST, MOST = 20, 48  # in a neighbourhood, whatever the threshold gives
BLOCK = 64  # neighbourhoods at a time


def complete(matrices: Matrix, rounds: int = ROUNDS) -> Matrix:
    """The least nuclear norm that agrees with the known cells, for a stack of matrices (Lin et al., 2010)."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return complete(matrices.mT, rounds).mT
    known, data = ~np.isnan(matrices), np.nan_to_num(matrices)
    estimate, dual = np.zeros((2, *data.shape))
    threshold = np.linalg.norm(data, axis=(-2, -1))[..., None] / 4 + 1e-12
    growth = TIGHTENING ** (1 / rounds)
    for _ in range(rounds):
        target = np.where(known, data + dual, estimate)
        squares, axes = np.linalg.eigh(target @ target.mT)
        kept = 1 - threshold / np.maximum(np.sqrt(np.abs(squares)), threshold)
        estimate = (axes * kept[..., None, :]) @ axes.mT @ target
        dual, threshold = (dual + known * (data - estimate)) / growth, threshold / growth
    return np.where(known, data, estimate)


def correlations(matrix: Matrix, first_pass: Matrix, rows: slice | NDArray[np.intp]) -> Matrix:
    """Pearson's, of these samples with all. A slot weighs the product of the two samples' weights there."""
    weights = np.where(np.isnan(matrix), FIRST_PASS_WEIGHT, 1)
    values = first_pass - first_pass.mean(axis=1, keepdims=True)
    powers = weights, weights * values, weights * values**2

    def moment(own: int, other: int) -> Matrix:
        return powers[own][rows] @ powers[other].T

    total, own, other = moment(0, 0), moment(1, 0), moment(0, 1)
    spread = (moment(2, 0) - own**2 / total) * (moment(0, 2) - other**2 / total)
    return (moment(1, 1) - own * other / total) / np.sqrt(np.maximum(spread, 1e-12))


def _neighbourhoods(matrix: Matrix) -> Iterator[tuple[NDArray[np.intp], NDArray[np.bool_], Matrix]]:
    """For blocks of samples: each one's nearest, itself first; which of those are neighbours; their completion."""
    first_pass, starts = complete(matrix), range(0, len(matrix), BLOCK)
    for start in tqdm(starts, "neighbourhoods", delay=2, leave=False, disable=None):
        rows = np.arange(start, min(start + BLOCK, len(matrix)))
        likeness = correlations(matrix, first_pass, rows)
        likeness[rows - start, rows] = np.inf
        nearest = np.argsort(-likeness, axis=1)[:, :MOST]
        inside = (np.take_along_axis(likeness, nearest, 1) >= THRESHOLD) | (np.arange(nearest.shape[1]) < FEWEST)
        stack = np.where(inside[..., None], matrix[nearest], 0)  # a row of zeros changes no norm
        unseen = (np.isnan(stack) | ~inside[..., None]).all(axis=1, keepdims=True) & inside[..., None]
        yield nearest, inside, complete(np.where(unseen, first_pass[nearest], stack))


lrmc = on_samples(complete)


@on_samples
def clrmc(matrix: Matrix) -> Matrix:
    return np.concatenate([completed[:, 0] for _, _, completed in _neighbourhoods(matrix)])


@on_samples
def ensemble(matrix: Matrix) -> Matrix:
    """The mean of a cell's estimates from all the neighbourhoods that hold its sample."""
    totals, counts = np.zeros(matrix.shape), np.zeros((len(matrix), 1))
    for nearest, inside, completed in _neighbourhoods(matrix):
        np.add.at(totals, nearest[inside], completed[inside])
        np.add.at(counts, nearest[inside], 1)
    return totals / counts
