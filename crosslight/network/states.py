"""Congestion on the roads, from the states that `detectors states` gave their stations."""

from pathlib import Path

import numpy as np
import pandas as pd

from crosslight.errors import InputError
from crosslight.files import about
from crosslight.network.roads import Floats, Network
from crosslight.network.stations import NOWHERE, roads_of
from crosslight.presenting.spreadsheets import as_written
from crosslight.sheets.roles import read_roles
from crosslight.sheets.times import read_times
from crosslight.units import DAY
from crosslight.words import clock

JAMMED = 0.8  # the congestion of the highest level, in a table without speeds


def from_states(
    network: Network, path: Path, stations: Path | None, second: int, date: str | None, otherwise: Floats
) -> tuple[Floats, list[str]]:
    """Each station's state at that second of a `date`, by default the table's last. Other roads keep `otherwise`.

    A state slows a road by as much as its mean speed falls short of the fastest state's.
    """
    path = path / "states.csv" if path.is_dir() else path
    names = ("timestamp", "station", "level", "speed")
    roles = read_roles(
        path,
        dict(zip(names, names, strict=True)),
        required=names[:3],
        remedy="give the states.csv of `detectors states`",
    )
    with about(path):
        times = read_times(roles["timestamp"], None, None, None, lambda note: None)
        levels = pd.Series(roles.numbers("level", 0, 99, blank=True))
        congestion = JAMMED * levels / max(levels.max(), 1)
        if "speed" in roles:
            speeds = pd.Series(roles.numbers("speed", 0, 10**6, blank=True)).groupby(levels).transform("mean")
            congestion = 1 - speeds / speeds.max()
        try:
            day = np.datetime64(date, "D").astype(int) if date and times.dated else times.seconds.max() // DAY
        except ValueError:
            raise InputError(f"a date is written as 2024-05-13, not {date!r}") from None
        age, slot = day * DAY + second - times.seconds, np.diff(np.unique(times.seconds)).min(initial=DAY)
        now = (age >= 0) & (age < slot) & congestion.notna().to_numpy()
        when = f"{np.datetime64(int(day), 'D')} " * times.dated + clock(second)
        if not now.any():
            raise InputError(f"no station has a state at {when}")
    roads, notes = roads_of(network, [as_written(name) for name in roles.texts("station")[now]], stations)
    known = congestion[now][roads != NOWHERE].groupby(roads[roads != NOWHERE]).mean()
    found = np.array(otherwise, float)
    found[known.index] = known
    return found, [f"{len(known):,} roads follow their stations' states at {when}.", *notes]
