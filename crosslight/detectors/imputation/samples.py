"""The matrix that the low-rank methods complete: a row for each station's day."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from crosslight.detectors.imputation.nearest import or_profile
from crosslight.detectors.table import Cube

Matrix = NDArray[np.floating]


def on_samples(method: Callable[[Matrix], Matrix]) -> Callable[[Cube], Cube]:
    """A matrix says nothing about a row or a column without data, so those get the station's daily profile."""

    @functools.wraps(method)
    def on_cube(cube: Cube) -> Cube:
        matrix = cube.reshape(-1, cube.shape[2])
        known, estimates = ~np.isnan(matrix), np.full(matrix.shape, np.nan)
        filled = np.ix_(known.any(axis=1), known.any(axis=0))
        estimates[filled] = method(matrix[filled])
        return or_profile(estimates.reshape(cube.shape), cube)

    return on_cube
