"""Turns readings that cannot be true into gaps, and says so."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crosslight.detectors.table import Cube, Mask, Table, counted, some
from crosslight.errors import InputError

SURPRISE = 21  # a run is stuck if the odds against it are e to this power, a billion to one
SHORTEST_RUN, SHORTEST_SECONDS = 6, 3600
MISSED_VEHICLES = 50  # that a run of zeros has to lack, since real traffic varies more than Poisson's
ROUGH = 0.3  # share of steps that reverse the one before; counts have about 0.6, and smooth made-up series none
SENTINEL = 2**15 - 1  # loggers write such numbers for "no reading"


def _missed(flow: Cube, run: NDArray[np.intp], otherwise: float) -> float:
    """The vehicles that other days have in these slots, or so many a slot where they have none."""
    days, slots = np.divmod(run, flow.shape[1])
    others = flow[:, np.unique(slots)]
    others[days, np.unique(slots, return_inverse=True)[1]] = np.nan
    usual = np.ma.median(np.ma.masked_invalid(others), axis=0)
    return float(np.ma.filled(usual, otherwise).mean() * len(run))


def _stuck(flow: Cube, interval: int) -> Mask:
    """Of one station's [day, slot]: runs of one value that its usual scatter and its other days rule out."""
    series, stuck = flow.ravel(), np.zeros(flow.size, bool)
    places = np.flatnonzero(~np.isnan(series))
    steps = np.diff(series[places])
    starts = np.flatnonzero(np.r_[True, steps != 0])
    lengths, signs = np.diff(np.r_[starts, len(places)]), np.sign(steps[steps != 0])
    long = lengths >= max(SHORTEST_RUN, SHORTEST_SECONDS / interval)
    if (
        not long.any()
        or len(signs) < 2 * SHORTEST_RUN
        or np.mean(signs[1:] != signs[:-1]) < ROUGH
        or np.median(lengths) > 3
    ):
        return stuck.reshape(flow.shape)
    for start, length in zip(starts[long], lengths[long], strict=True):
        run = places[start : start + length]
        if value := series[run[0]]:
            stuck[run] = (length - 1) * np.log(2 * np.pi * max(value, 1)) / 2 > SURPRISE
        else:
            around = min(series[places[max(start - 3, 0) : start]].sum(), series[places[start + length :][:3]].sum())
            stuck[run] = _missed(flow, run, max(around / 3 - 3, 0)) > MISSED_VEHICLES
    return stuck.reshape(flow.shape)


def _stations(table: Table, mask: Mask) -> str:
    return some([table.stations[index] for index in np.flatnonzero(mask.any(axis=(1, 2)))], 4)


def cleaned(table: Table, keep_stuck: bool) -> Table:
    """This changes the table's arrays."""
    notes = []
    for name, cube in table.values.items():
        sentinel = np.isin(cube, (SENTINEL, 2 * SENTINEL + 1, 99_999, 999_999)) | (cube > 1e9)
        for kind, bad in (("infinite", np.isinf(cube)), ("negative", cube < 0), ("impossibly large", sentinel)):
            if (bad := bad & ~np.isnan(cube)).any():
                notes.append(
                    f"Took {counted(int(bad.sum()), f'{kind} value')} of {name} for gaps, at {_stations(table, bad)}."
                )
                cube[bad] = np.nan
    values = {name: cube for name, cube in table.values.items() if not np.isnan(cube).all()}
    if not values:
        raise InputError("the table holds no readings")
    if "flow" in values and not keep_stuck:
        stuck = np.array(
            [_stuck(each, table.interval) for each in np.where(table.observed("flow"), table.flow, np.nan)]
        )
        if stuck.any():
            notes.append(
                f"Took {counted(int(stuck.sum()), 'slot')} of stuck detectors for gaps, at {_stations(table, stuck)}; "
                "--keep-stuck keeps them."
            )
            for cube in values.values():
                cube[stuck] = np.nan
    present: Mask = (
        np.any([~np.isnan(cube) for cube in values.values()], axis=0)
        if "flow" not in values
        else ~np.isnan(values["flow"])
    )
    kept, main = present.any(axis=(1, 2), keepdims=True), next(iter(values.values()))
    if not kept.all():
        notes.append(f"Left out {_stations(table, ~kept)}, with no data at all.")
    flat = np.fmin.reduce(main, axis=(1, 2), keepdims=True) == np.fmax.reduce(main, axis=(1, 2), keepdims=True)
    if flat.any():
        notes.append(f"The readings never change at {_stations(table, flat)}: stuck, or made up? They are kept.")
    if (empty := ~present.any(axis=2, keepdims=True) & kept).any():
        first = table.days[empty.any(axis=(0, 2))][0]
        notes.append(
            f"No data on {counted(int(empty.sum()), 'station-day')}, from {first} on, at {_stations(table, empty)}."
        )
    imputed = {name: mask for name, mask in table.imputed.items() if name in values}
    table = replace(table, values=values, imputed=imputed).noting(*notes)
    return table if kept.all() else table.only(np.flatnonzero(kept))
