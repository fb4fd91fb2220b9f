"""Traffic states, from free to jammed, identified from flow, speed and occupancy."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crosslight.detectors.states.identifier import FEATURES, UNKNOWN, StateIdentifier
from crosslight.detectors.table import Table
from crosslight.errors import InputError

__all__ = ["UNKNOWN", "StateIdentifier", "States", "identify"]

SLOW = 0.75  # of the fastest state's speed, below which the slowest is a jam in earnest


@dataclass(frozen=True)
class States:
    table: Table
    model: StateIdentifier
    codes: NDArray[np.int8]  # [station, day, slot]: places in `model.names`, or UNKNOWN

    def to_frame(self) -> pd.DataFrame:
        """The table, with each reading's state by name and by its level, from 0 for free."""
        codes = self.codes.ravel()
        levels = pd.array(codes, "Int8")
        levels[codes == UNKNOWN] = pd.NA
        return self.table.to_frame().assign(
            state=pd.Categorical.from_codes(codes, pd.Index(self.model.names)), level=levels
        )

    def centres(self) -> pd.DataFrame:
        known = self.codes[self.codes != UNKNOWN]
        shares = 100 * np.bincount(known, minlength=len(self.model.names)) / len(known)
        return self.model.centres.assign(**{"share (%)": shares})

    def notes(self) -> list[str]:
        weights = ", ".join(f"{name} {weight:.3f}" for name, weight in self.model.weights.items())
        notes = [f"ReliefF weights: {weights}. States are told apart by {', '.join(self.model.selected)}."]
        if unknown := np.mean(self.codes == UNKNOWN):
            notes.append(
                f"{unknown:.1%} of the slots lack one of those, and have no state; impute the table first to fill them."
            )
        speeds = self.model.centres.get("speed")
        if speeds is not None and speeds.min() > SLOW * speeds.max():
            notes.append("No state is much slower than the others: the names only rank traffic that has no real jam.")
        return notes


def identify(table: Table, states: int = 4, seed: int = 0) -> States:
    """Learns from all the readings, in order of time, and then classifies each."""
    features = [name for name in FEATURES if name in table.values]
    if features in ([], ["flow"]):
        raise InputError(
            "a low flow is an empty road or a jam: states need speed or occupancy, named with --speed or --occupancy"
        )
    readings = np.stack([table.values[name] for name in features], axis=-1).transpose(1, 2, 0, 3)
    model = StateIdentifier(features, states, window=None, seed=seed)
    model.learn(readings.reshape(-1, len(features)))
    codes = model.classify(readings.reshape(-1, len(features))).reshape(readings.shape[:3])
    return States(table, model, codes.transpose(2, 0, 1))
