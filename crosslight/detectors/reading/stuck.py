"""Finds runs of one count that a working detector would not give."""

import numpy as np
from numpy.typing import NDArray

from crosslight.detectors.table import Cube, Mask, Table, weekends
from crosslight.units import HOUR

SURPRISE = 21  # a run is stuck if the odds against it are e to this power, a billion to one
SHORTEST_RUN, SHORTEST_SECONDS = 6, HOUR
MISSED_VEHICLES = 50  # that a run of zeros has to lack, since real traffic varies more than Poisson's
ROUGH = 0.3  # share of steps that reverse the one before; counts have about 0.6, and smooth made-up series none
AROUND = 3  # slots on either side of a run


def _missed(flow: Cube, weekend: Mask, run: NDArray[np.intp], around: float) -> float:
    """The vehicles that other days of the same kind have in these slots. Without any, a weekday goes by `around`."""
    days, slots = np.divmod(run, flow.shape[1])
    distinct, places = np.unique(slots, return_inverse=True)
    others = flow[:, distinct]
    others[days, places] = np.nan
    total = 0.0
    for kind in np.unique(weekend[days]):
        usual = np.ma.median(np.ma.masked_invalid(others[weekend == kind]), axis=0)
        lone = 0 if kind and not weekend.all() else around
        total += np.ma.filled(usual, lone)[places[weekend[days] == kind]].sum()
    return total


def _stuck(flow: Cube, weekend: Mask, interval: int) -> Mask:
    """Of one station's [day, slot]."""
    series, stuck = flow.ravel(), np.zeros(flow.size, bool)
    places = np.flatnonzero(~np.isnan(series))
    steps = np.diff(series[places])
    starts = np.flatnonzero(np.r_[True, steps != 0])
    lengths, signs = np.diff(np.r_[starts, len(places)]), np.sign(steps[steps != 0])
    is_rough = len(signs) >= 2 * SHORTEST_RUN and np.mean(signs[1:] != signs[:-1]) >= ROUGH and np.median(lengths) <= 3
    long = (lengths >= max(SHORTEST_RUN, SHORTEST_SECONDS / interval)) & is_rough
    for start, length in zip(starts[long], lengths[long], strict=True):
        run, sides = places[start : start + length], (places[:start][-AROUND:], places[start + length :][:AROUND])
        if value := series[run[0]]:
            stuck[run] = (length - 1) * np.log(2 * np.pi * max(value, 1)) / 2 > SURPRISE
        else:
            around = max(min(series[side].sum() for side in sides) / AROUND - 3, 0)
            stuck[run] = _missed(flow, weekend, run, around) > MISSED_VEHICLES
    return stuck.reshape(flow.shape)


def find_stuck(table: Table) -> Mask:
    readings = np.where(table.observed("flow"), table.flow, np.nan)
    return np.array([_stuck(each, weekends(table.days), table.interval) for each in readings])
