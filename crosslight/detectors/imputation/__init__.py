"""Fills the gaps of a [station, day, slot] array, or of a table. docs/detectors.md describes the methods."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from crosslight.detectors.imputation.boosted import boosted
from crosslight.detectors.imputation.low_rank import clrmc, ensemble, lrmc
from crosslight.detectors.imputation.nearest import tai, tnai
from crosslight.detectors.imputation.ppca import ppca
from crosslight.detectors.table import Cube, Table
from crosslight.errors import InputError, look_up
from crosslight.threads import one_thread
from crosslight.words import counted

DEFAULT = "boosted"
METHODS: dict[str, Callable[[Cube], Cube]] = {
    "tnai": tnai,
    "tai": tai,
    "ppca": ppca,
    "lrmc": lrmc,
    "clrmc": clrmc,
    "ensemble": ensemble,
    DEFAULT: boosted,
}


@one_thread()
def fill(values: ArrayLike, method: str = DEFAULT) -> Cube:
    """A copy with an estimate for each NaN. Other values stay as they are, and no estimate is negative.

    A station without any reading stays empty.
    """
    estimator, cube = look_up("method", method.lower(), METHODS), np.array(values, float)
    if cube.ndim != 3 or np.isinf(cube).any() or (cube < 0).any():
        raise InputError("imputation takes a [station, day, slot] array of readings from 0 up, with NaN for gaps")
    measured = ~np.isnan(cube).all(axis=(1, 2))
    if (gaps := np.isnan(cube[measured])).any():
        cube[measured] = np.where(gaps, np.maximum(estimator(cube[measured]), 0), cube[measured])
    return cube


def impute(table: Table, method: str = DEFAULT) -> Table:
    """Each measure is filled on its own. One that a station never has stays empty there."""
    values, imputed, notes = {}, {}, []
    for name, cube in table.values.items():
        filled = fill(cube, method)
        estimated = np.isnan(cube) & ~np.isnan(filled)
        values[name], imputed[name] = (
            np.where(estimated, filled.round(4), cube),
            estimated | table.imputed.get(name, False),
        )
        notes.append(f"Estimated {counted(int(estimated.sum()), 'value')} of {name} with {method.lower()}.")
    if (unseen := np.isnan(next(iter(table.values.values()))).all(axis=(0, 1))).any():
        notes.append(f"{unseen.mean():.0%} of the day was never measured: estimates there only bridge the gap.")
    return replace(table, values=values, imputed=imputed).noting(*notes)
