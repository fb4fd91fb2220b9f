"""Estimates from what is nearest in time, and the daily profile that stands in where nothing is."""

import numpy as np
from numpy.typing import NDArray

from crosslight.detectors.table import Cube

NEAREST_DAYS = 2  # on either side


def mean(values: Cube, axis: int | tuple[int, ...]) -> Cube:
    """Over what is known; NaN where nothing is."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(known, values, 0).sum(axis=axis, keepdims=True) / known.sum(axis=axis, keepdims=True)


def profile(cube: Cube) -> Cube:
    """[station, 1, slot]: the mean over days, drawn straight across slots that no day has."""
    means, slots = mean(cube, 1), np.arange(cube.shape[2])
    for row in means[:, 0]:
        known = ~np.isnan(row)
        row[:] = np.interp(slots, slots[known], row[known], period=len(slots))
    return means


def _earlier(cube: Cube, count: int) -> list[Cube]:
    """Along the last axis: the nearest known value before each cell, the second nearest, and so on."""
    padded = np.concatenate([np.full_like(cube[..., :1], np.nan), cube], axis=-1)
    latest = np.maximum.accumulate(np.where(np.isnan(padded), 0, np.arange(padded.shape[-1])), axis=-1)
    places: NDArray[np.intp] = np.broadcast_to(np.arange(1, padded.shape[-1]), cube.shape)
    found = []
    for _ in range(count):
        places = np.take_along_axis(latest, np.maximum(places - 1, 0), -1)
        found.append(np.take_along_axis(padded, places, -1))
    return found


def _around(cube: Cube, count: int) -> Cube:
    later = [each[..., ::-1] for each in _earlier(cube[..., ::-1], count)]
    return mean(np.array(_earlier(cube, count) + later), 0)[0]


def or_profile(estimates: Cube, cube: Cube) -> Cube:
    return np.where(np.isnan(estimates), profile(cube), estimates)


def tnai(cube: Cube) -> Cube:
    """The mean of the nearest observed slot before and after, on the same day."""
    return or_profile(_around(cube, 1), cube)


def tai(cube: Cube) -> Cube:
    """The mean of the same slot on the nearest days that have it."""
    return or_profile(_around(cube.swapaxes(1, 2), NEAREST_DAYS).swapaxes(1, 2), cube)
