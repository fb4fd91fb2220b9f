"""The default method. It hides cells from itself, in gaps like the real ones, and learns to predict them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from tqdm import tqdm

from crosslight.detectors.imputation.clues import Clues, Series, background, clues, partners
from crosslight.detectors.imputation.nearest import tnai
from crosslight.detectors.masks import spare_stations
from crosslight.detectors.table import Cube, Mask

EXAMPLES = 120_000  # at most, however large the table
FEWEST_EXAMPLES = 200
ROUNDS, HIDDEN_SHARE = 10, 0.12  # of practice; of the known cells in each
TREES = {
    "learning_rate": 0.08,
    "max_iter": 200,
    "min_samples_leaf": 40,
    "max_features": 0.4,
    "max_bins": 63,
    "early_stopping": True,
    "random_state": 0,
}


def _practice_gaps(gaps: Mask, rng: np.random.Generator) -> Mask:
    """Real days' gaps, moved to other days and times."""
    rows = gaps.reshape(-1, gaps.shape[2])
    patterns = rows[rows.any(axis=1)]
    chosen = patterns[rng.integers(len(patterns), size=len(rows))]
    chosen &= (rng.random(len(rows)) < HIDDEN_SHARE / patterns.mean())[:, None]
    shifted = (np.arange(rows.shape[1]) + rng.integers(rows.shape[1], size=(len(rows), 1))) % rows.shape[1]
    return np.take_along_axis(chosen, shifted, 1).reshape(gaps.shape) & ~gaps


def _practise(roots: Cube, others: NDArray[np.intp], bar: Any) -> tuple[Clues, Series]:
    """Clues about cells that were hidden when they were drawn up, and those cells' values."""
    gaps, rng, found, truths = np.isnan(roots), np.random.default_rng(0), list[Clues](), []
    for _ in range(ROUNDS):
        hidden = spare_stations(_practice_gaps(gaps, rng), ~gaps)
        fewer = np.where(hidden, np.float32(np.nan), roots)
        ground, wanted = background(fewer), EXAMPLES / ROUNDS
        for station in rng.permutation(len(roots)):
            cells = np.flatnonzero(hidden[station])
            if wanted > 0 and (len(cells) or not found):
                found.append(clues(fewer, ground, station, others[station]).at(cells))
                truths.append(roots[station].ravel()[cells])
                wanted -= len(cells)
        bar.update(1 / ROUNDS)
    return Clues(*(np.concatenate(parts, axis=-1) for parts in zip(*found, strict=True))), np.concatenate(truths)


class _Corrector:
    """A blend of the estimates, which depends on how much is known nearby, and boosted trees for what it leaves."""

    def __init__(self, examples: Clues, truths: Series) -> None:
        level = np.maximum(examples.estimate, 1)
        weights = level**2 / np.mean(level**2)  # so that errors count in vehicles
        errors = (truths**2 - examples.estimate**2) / level
        self._blend = RidgeCV(np.logspace(0, 5, 6), gcv_mode="svd").fit(self._terms(examples), errors, weights)
        self._trees = HistGradientBoostingRegressor(**TREES)
        blended = self._blend.predict(self._terms(examples))
        self._trees.fit(self._inputs(examples, blended), errors - blended, weights)

    def _terms(self, given: Clues) -> Series:
        return np.concatenate([given.alternatives, given.alternatives * given.context[0]]).T

    def _inputs(self, given: Clues, blended: Series) -> Series:
        return np.concatenate([given.alternatives - blended / 2, given.context]).T

    def squares(self, given: Clues) -> Series:
        blended = self._blend.predict(self._terms(given))
        correction = blended + self._trees.predict(self._inputs(given, blended))
        return given.estimate**2 + correction * np.maximum(given.estimate, 1)


def boosted(cube: Cube) -> Cube:
    scale, result = np.nanmean(cube) / 100 or 1, cube.copy().reshape(len(cube), -1)
    roots = np.sqrt(cube / scale + 0.5).astype(np.float32)
    ground = background(roots)
    others, layout = partners(ground.residuals), "{l_bar}{bar}| {elapsed}"
    with tqdm(desc="imputing", total=2.01, delay=2, leave=False, disable=None, bar_format=layout) as bar:
        examples, truths = _practise(roots, others, bar)
        if len(truths) < FEWEST_EXAMPLES:
            return tnai(cube)
        corrector = _Corrector(examples, truths)
        for station, row in enumerate(result):
            if len(cells := np.flatnonzero(np.isnan(row))):
                row[cells] = (corrector.squares(clues(roots, ground, station, others[station]).at(cells)) - 0.5) * scale
            bar.update(1 / len(cube))
    return result.reshape(cube.shape)
