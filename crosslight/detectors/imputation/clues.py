"""What a station's other readings, and other stations', suggest about a cell. No clue uses the cell itself.

Readings are on a square-root scale, on which counting noise is the same at any level of traffic.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, ndimage, signal

from crosslight.detectors.imputation.low_rank import complete
from crosslight.detectors.imputation.nearest import profile, tnai
from crosslight.detectors.imputation.samples import on_samples
from crosslight.detectors.table import Cube, Mask

PARTNERS = 8  # other stations that are consulted
LAGS = (-2, -1, 0, 1, 2)  # slots
REACHES = (1.5, 5.0, 20.0, 100.0)  # slots over which residuals are averaged
SHARPNESS = (4.0, 16.0)  # of the preference for days that resemble this one
PARTNER_BLOCK = 256
FEW_DAYS, SAMPLES = 22, 40  # with fewer days, so many days of any stations are completed together

Series = NDArray[np.floating]  # [..., time]


class Clues(NamedTuple):
    """About each cell of a station."""

    estimate: Series  # a linear one
    alternatives: Series  # [clue, cell]: by how much other estimates differ from it
    context: Series  # [clue, cell]; the first is how much is known nearby, from 0 to 1

    def at(self, cells: NDArray[np.intp]) -> "Clues":
        return Clues(*(each[..., cells] for each in self))


def _sides(values: Series, reach: float) -> tuple[Series, Series]:
    """Sums that fade with distance, of what comes before each cell and of what comes after."""
    fade = np.float32(np.exp(-1 / reach))
    terms = np.array([0, fade], "f"), np.array([1, -fade], "f")
    return signal.lfilter(*terms, values), signal.lfilter(*terms, values[..., ::-1])[..., ::-1]


def _smooth(values: Series, known: Series, reach: float) -> Series:
    """Shrunk towards 0 where little is known."""
    return np.add(*_sides(values, reach)) / (np.add(*_sides(known, reach)) + np.float32(0.5))


def _day_weights(residuals: Cube, known: Mask, sharpness: float) -> NDArray[np.floating]:
    """[day, other day] from [day, ...]: near 1 for the most alike, 0 for the day itself."""
    values, seen = (each.reshape(len(each), -1).astype(np.float32) for each in (residuals, known))
    squares = values**2 @ seen.T
    prior = 10 * (values**2).sum() / max(seen.sum(), 1)
    distances = (squares + squares.T - 2 * values @ values.T + 2 * prior) / (seen @ seen.T + 10) + 1e-9
    np.fill_diagonal(distances, np.inf)
    return (np.minimum(distances.min(axis=1, keepdims=True), 1e30) / distances) ** (sharpness / 2)


def _weighted(weights: NDArray[np.floating], residuals: Cube, known: Mask) -> Cube:
    return weights @ residuals / (weights @ known.astype(np.float32) + np.float32(0.05))


class Background(NamedTuple):
    """[station, day, slot]"""

    known: Mask
    mean: Cube  # of the station's other days
    alike: Cube  # the same, with more weight on days that were alike at all stations
    residuals: Cube  # from that; 0 in gaps
    twins: NDArray[np.floating]  # [day, other day]: weights for only the most alike


def background(roots: Cube) -> Background:
    """With a single day, the profile is that day, smoothed."""
    known, usual = ~np.isnan(roots), profile(roots).astype(np.float32)
    if roots.shape[1] < 3:
        usual = ndimage.gaussian_filter1d(usual, roots.shape[2] / 24, axis=2, mode="wrap")
    deviations, days = np.nan_to_num(roots - usual), roots.shape[1]
    others = np.float32(days >= 3) * (1 - np.eye(days, dtype=np.float32))
    gently = ndimage.gaussian_filter1d(usual, 1.0, axis=2, mode="nearest")  # for a slot that no other day has
    lone = (known.sum(axis=1, keepdims=True) - known) == 0
    mean = np.where(lone, gently, usual + _weighted(others, deviations, known))
    weights = _day_weights(deviations.swapaxes(0, 1), known.swapaxes(0, 1), SHARPNESS[0]) * others
    alike = np.where(lone, mean, usual + _weighted(weights, deviations, known))
    return Background(known, mean, alike, np.nan_to_num(roots - alike), weights ** (SHARPNESS[1] / SHARPNESS[0]))


def partners(residuals: Cube) -> NDArray[np.intp]:
    """For each station, the others whose residuals are most like its own."""
    series = residuals.reshape(len(residuals), -1)
    series = series / (np.linalg.norm(series, axis=1, keepdims=True) + 1e-9)
    found = []
    for start in range(0, len(series), PARTNER_BLOCK):
        likeness = np.abs(series[start : start + PARTNER_BLOCK] @ series.T)
        np.fill_diagonal(likeness[:, start:], -1)
        found.append(
            np.argsort(-likeness, axis=1)[:, : min(max(PARTNERS, SAMPLES // residuals.shape[1]), len(series) - 1)]
        )
    return np.concatenate(found)


def _ridge(inputs: Series, targets: Series, known: Mask) -> Series:
    used = inputs[:, known]
    gram = (used @ used.T).astype(float)
    gram += np.diag(np.diag(gram) * (0.002 + 2 * len(inputs) / max(known.sum(), 1)) + 1e-6)
    return linalg.solve(gram, used @ targets[known], assume_a="pos").astype(np.float32) @ inputs


_low_rank = on_samples(functools.partial(complete, rounds=40))


def clues(roots: Cube, ground: Background, station: int, others: NDArray[np.intp]) -> Clues:
    group, (days, slots) = np.r_[station, others[:PARTNERS]], roots.shape[1:]
    known, residuals = (
        each[group].reshape(len(group), -1).astype(np.float32) for each in (ground.known, ground.residuals)
    )
    base, seen = ground.alike[station], ground.known[station]
    smooth = np.array([_smooth(residuals, known, reach) for reach in REACHES])  # [reach, station, time]
    filled = np.where(known, residuals, (smooth[0] + smooth[1]) / 2)
    sides = [
        total / (weight + np.float32(0.1))
        for reach in REACHES[:2]
        for total, weight in zip(_sides(residuals[0], reach), _sides(known[0], reach), strict=True)
    ]
    near = np.add(*_sides(known[0], REACHES[0])), np.add(*_sides(known[0], REACHES[2]))

    deviations = np.nan_to_num(roots[station] - ground.mean[station])
    profiles = [ground.mean[station] - base]
    likenesses = [ground.twins, *(_day_weights(deviations, seen, each) for each in SHARPNESS)]
    profiles += [_weighted(weights, deviations, seen) + profiles[0] for weights in likenesses]
    profiles += [ndimage.gaussian_filter1d(base, width, mode="nearest") - base for width in (1.0, 4.0)]
    shapes = np.reshape(profiles, (len(profiles), -1))
    around = _smooth(shapes * known[0], known[0], REACHES[1])

    theirs = np.concatenate([*(np.roll(filled[1:], lag, axis=1) for lag in LAGS), *smooth[1:3, 1:]])
    from_others = _ridge(np.concatenate([theirs, shapes]), residuals[0], seen.ravel())
    rest = (residuals[0] - from_others) * known[0]
    own = np.array([*(_smooth(rest, known[0], reach) for reach in REACHES), *smooth[:, 0]])
    linear = _ridge(np.concatenate([theirs, shapes, around, own, sides]), residuals[0], seen.ravel())

    closest = np.zeros((3, days * slots), np.float32)
    closest[: len(group) - 1] = filled[1:4]
    guesses = [tnai(roots[station, None]).ravel() - base.ravel()]
    if days < FEW_DAYS:  # its own days tell little, so borrow the shapes of other stations'
        guesses.append(_low_rank(roots[np.r_[station, others]])[0].ravel() - base.ravel())
    relative = [*guesses, from_others, *(own[:4] + from_others), *own[4:], *sides, *shapes, *closest]
    time = np.tile(np.arange(slots, dtype=np.float32) / slots, days)
    context = [
        near[0] / max(near[0].max(), 1),
        near[1],
        known[1:4].sum(axis=0),
        base.ravel() + linear,
        linear,
        time,
        np.gradient(base.ravel()),
    ]
    return Clues(base.ravel() + linear, np.array(relative, np.float32) - linear, np.array(context, np.float32))
