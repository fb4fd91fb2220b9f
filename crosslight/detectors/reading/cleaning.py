"""Turns readings that cannot be true into gaps, and says so."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from crosslight.detectors.reading.stuck import find_stuck
from crosslight.detectors.table import Cube, Mask, Table
from crosslight.errors import InputError
from crosslight.words import counted, some

SENTINELS = (255, 999, 9999, 2**15 - 1, 2**16 - 1, 99_999, 999_999)  # which loggers write for "no reading"
FAR_ABOVE = 4  # times a station's 90th percentile, for such a number; any other needs the cube of that


def _gaps_for(table: Table, cubes: Iterable[Cube], bad: Mask, what: str, remark: str = "") -> list[str]:
    if not bad.any():
        return []
    for cube in cubes:
        cube[bad] = np.nan
    return [f"Took {counted(int(bad.sum()), what)}{remark} for gaps, at {_stations(table, bad)}."]


def _stations(table: Table, mask: Mask) -> str:
    return some([table.stations[index] for index in np.flatnonzero(mask.any(axis=(1, 2)))], 4)


def _too_large(cube: Cube) -> Mask:
    usual = np.array([np.percentile(np.r_[1, each[each > 0]], 90) for each in cube])[:, None, None]
    is_sentinel = np.isin(cube, SENTINELS) & ((cube > FAR_ABOVE * usual) | (cube > SENTINELS[2]))
    return is_sentinel | (cube > np.clip(FAR_ABOVE**3 * usual, SENTINELS[1], 1e9))


def _remarks(table: Table, main: Cube, kept: Mask) -> Iterator[str]:
    if not kept.all():
        yield f"Left out {_stations(table, ~kept)}, with no data at all."
    lowest, highest = (each.reduce(main, axis=(1, 2), keepdims=True) for each in (np.fmin, np.fmax))
    if (lowest == highest).any():
        yield f"The readings never change at {_stations(table, lowest == highest)}: stuck, or made up? They are kept."
    if (empty := np.isnan(main).all(axis=2, keepdims=True) & kept).any():
        first = table.days[empty.any(axis=(0, 2))][0]
        yield f"No data on {counted(int(empty.sum()), 'station-day')}, from {first} on, at {_stations(table, empty)}."


def cleaned(table: Table, keep_stuck: bool) -> Table:
    """This changes the table's arrays."""
    notes = []
    for name, cube in table.values.items():
        notes += _gaps_for(table, [cube], np.isinf(cube), "infinite value", f" of {name}")
        notes += _gaps_for(table, [cube], cube < 0, "negative value", f" of {name}")
        notes += _gaps_for(table, [cube], _too_large(cube), "impossibly large value", f" of {name}")
    values = {name: cube for name, cube in table.values.items() if not np.isnan(cube).all()}
    if not values:
        raise InputError("the table holds no readings")
    if "flow" in values and not keep_stuck:
        notes += _gaps_for(table, values.values(), find_stuck(table), "slot", " of stuck detectors (see --keep-stuck)")
    main = next(iter(values.values()))
    kept: Mask = ~np.isnan(main).all(axis=(1, 2), keepdims=True)
    imputed = {name: mask for name, mask in table.imputed.items() if name in values}
    table = replace(table, values=values, imputed=imputed).noting(*notes, *_remarks(table, main, kept))
    return table if kept.all() else table.only(np.flatnonzero(kept))
