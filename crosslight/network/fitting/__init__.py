"""Calibrates the flow model on observed congestion and counts. docs/network.md describes the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from crosslight.detectors import Table
from crosslight.errors import whole_number
from crosslight.network.fitting.certainty import matrix_table
from crosslight.network.fitting.forecaster import Forecaster
from crosslight.network.fitting.observations import Observations, observe
from crosslight.network.fitting.per_road import fit_per_road
from crosslight.network.fitting.scores import corrected, findings, scores
from crosslight.network.fitting.shared import Shared
from crosslight.network.parameters import Parameters, default_parameters
from crosslight.network.roads import Network
from crosslight.threads import one_thread, torch_threads
from crosslight.words import some

STEPS = 10  # over the whole day, for what the roads share
ROAD_STEPS = 7  # over some of its moments, for each of those


@dataclass(frozen=True)
class Fit:
    network: Network
    observations: Observations
    parameters: Parameters
    entries: pd.DataFrame  # of the matrix: from, to, value, error (relative), determined, and why not
    scores: pd.DataFrame  # RMSE, [forecast, measure]
    notes: list[str]

    def findings(self) -> list[str]:
        on_map = self.entries[self.entries["error"].notna()]
        unsure = [f"{row['from']} → {row['to']}" for row in on_map[~on_map["determined"]].to_dict("records")]
        text = (
            f"The data determine {len(on_map) - len(unsure)} of the {len(on_map)} entries for which the map has turns"
        )
        return [*findings(self.scores), f"{text}; not {some(unsure, 8)}." if unsure else f"{text}."]


def fit(
    network: Network,
    tables: Table | Sequence[Table],
    stations: str | Path | None = None,
    *,
    held_out: int | None = None,
    steps: int = STEPS,
    seed: int = 0,
    progress_bar: bool = True,
) -> Fit:
    """The last `held_out` days, by default three in ten, are only scored."""
    seen, notes = observe(network, [tables] if isinstance(tables, Table) else tables, stations, held_out)
    steps, start = whole_number("steps", steps, 1, 1000), default_parameters(network)
    with torch_threads(1), one_thread():
        forecaster = Forecaster(network, seen, start, whole_number("the seed", seed, 0, 2**63), progress_bar)
        shared = Shared(forecaster, start)
        entries = matrix_table(shared, shared.descend(steps))
        fitted = fit_per_road(forecaster, shared.parameters(), ROAD_STEPS * steps)
        fitted = corrected(forecaster, fitted)
        return Fit(network, seen, fitted, entries, scores(forecaster, start, fitted), notes)
