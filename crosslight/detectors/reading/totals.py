"""Keeps a total and its parts from being counted both."""

from dataclasses import replace

import numpy as np

from crosslight.detectors.reading import headings
from crosslight.detectors.reading.stations import SEPARATOR
from crosslight.detectors.routes import route_in
from crosslight.detectors.table import Table
from crosslight.sheets.sheet import plain
from crosslight.words import some

AGREEING = 0.9  # share of the slots in which parts have to add up


def _add_up(table: Table, total: int, parts: list[int]) -> bool:
    whole, summed = table.flow[total], table.flow[parts].sum(axis=0)
    known = ~np.isnan(whole + summed)
    return bool(known.any() and np.isclose(whole, summed, rtol=0.01)[known].mean() >= AGREEING)


def without_double_counts(table: Table, stem: str) -> Table:
    """Directions, and stations that add up to it, replace a total. It replaces lanes, classes and other subsets."""
    names, dropped, notes = list(table.stations), set[int](), []
    for total, name in enumerate(table.stations if "flow" in table.values else ()):
        site, _, last = name.rpartition(SEPARATOR)
        if not headings.is_total(last):
            continue
        prefix = site and site + SEPARATOR
        parts = [at for at, other in enumerate(table.stations) if at != total and other.startswith(prefix)]
        own = [table.stations[at].removeprefix(prefix) for at in parts]
        are_lanes = all(headings.LANE.fullmatch(plain(each)) for each in own)
        if parts and (any(map(route_in, own)) or (not site and not are_lanes and _add_up(table, total, parts))):
            dropped.add(total)
            notes.append("Left out the totals, and kept their parts.")
        else:
            dropped.update(parts)
            names[total] = site or stem
            notes += [f"Kept the total, and left out its parts: {some(own)}."] * bool(parts)
    table = replace(table, stations=names).noting(*dict.fromkeys(notes))
    return table.only([at for at in range(len(names)) if at not in dropped]) if dropped else table
