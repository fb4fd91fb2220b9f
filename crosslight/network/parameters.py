"""What the flow model needs besides the roads: how freely traffic turns, and where and when trips start and end."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crosslight import storage
from crosslight.errors import InputError, look_up
from crosslight.files import about
from crosslight.network.roads import LAST_MAJOR, TYPES, Floats, Network
from crosslight.sheets.roles import read_roles

FORMAT_VERSION = 1
MODEL_FILE = "model.safetensors"
DAYS = ("weekday", "weekend")
PROFILE = (
    np.array(  # at each full hour, as a share of the weekday's peak
        [
            [10, 6, 4, 4, 7, 18, 48, 88, 100, 78, 64, 64, 68, 68, 70, 78, 92, 100, 88, 66, 48, 36, 26, 17],
            [20, 14, 9, 6, 6, 8, 14, 22, 36, 52, 64, 72, 76, 76, 74, 72, 70, 68, 62, 54, 44, 36, 30, 24],
        ]
    )
    / 100
)
_STEPS_DOWN = np.maximum(np.arange(len(TYPES)) - np.arange(len(TYPES))[:, None], 0)
MATRIX = np.maximum(0.95 - 0.07 * _STEPS_DOWN, 0.5)  # [from, to]: lower into a lesser road
ENTERING = 0.3  # of its capacity, at the peak, where a major road comes on to the map
STARTING = (100.0, 50.0)  # trips an hour and kilometre at the peak, along major and minor roads
TRIP_LENGTHS = (8000.0, 1000.0)  # m that a trip goes on, on average, along each
SAMPLE_LOAD, SAMPLE_LENGTH = 0.25, 2000.0  # the same for a table of links, which lacks the minor roads between


@dataclass(frozen=True)
class Parameters:
    """The arrays have a row for each of `roads`."""

    roads: pd.Index
    lengths: Floats  # which tell the roads from another map's with the same ids
    matrix: Floats  # [from type, to type], in (0, 1]
    profile: Floats  # [day, hour]
    starts: Floats  # trips an hour where the profile is 1
    ending: Floats  # the share of a road's traffic whose trip ends on it
    pull: Floats  # a factor on its capacity, in the shares of the turns into it
    local: NDArray[np.float32]  # [road, day, hour]: a factor on its starts
    offsets: NDArray[np.float32]  # [road, day, slot]: observed vehicles on it that the flow does not reproduce
    gains: NDArray[np.float32]  # [road, day, slot]: counted flow over the model's

    def on(self, network: Network) -> "Parameters":
        """For a network that has these roads, or some of them."""
        rows = self.roads.get_indexer(network.roads.index)
        for road in network.roads.index[(rows < 0) | ~np.isclose(self.lengths[rows], network["length"], 0.01)][:1]:
            raise InputError(
                f"the model was fitted on another map, where the road {road} is absent or of another length"
            )
        per_road: dict[str, Any] = {
            name: getattr(self, name)[rows]
            for name in ("lengths", "starts", "ending", "pull", "local", "offsets", "gains")
        }
        return replace(self, roads=network.roads.index, **per_road)

    def save(self, folder: Path) -> None:
        arrays = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        described = storage.from_json({"format_version": FORMAT_VERSION, "roads": self.roads.tolist()})
        folder.mkdir(parents=True, exist_ok=True)
        storage.write_arrays(folder / MODEL_FILE, arrays | {"about": described})


def default_parameters(network: Network) -> Parameters:
    """Trips start and end where major roads cross the map's edge, and along minor roads."""
    minor, length = (network["type"] > LAST_MAJOR).astype(int), network["length"]
    if network.is_sample:
        ending = 1 - np.exp(-length / SAMPLE_LENGTH)
        starts = SAMPLE_LOAD * network.capacity * np.where(network.dead_starts, 1, ending)
    else:
        ending, starts = 1 - np.exp(-length / np.take(TRIP_LENGTHS, minor)), np.take(STARTING, minor) * length / 1000
        starts += ENTERING * network.capacity * (network.dead_starts & (minor == 0))
    ending[network.leads_nowhere | (network.dead_ends & (minor == 0))] = 1
    local = np.ones((len(network), *PROFILE.shape), np.float32)
    offsets = np.zeros((len(network), len(DAYS), 1), np.float32)
    return Parameters(
        network.roads.index, length, MATRIX, PROFILE, starts, ending, np.ones(len(network)), local, offsets, offsets + 1
    )


def load_parameters(folder: str | Path, network: Network) -> Parameters:
    """From the folder that `network fit` wrote."""
    path = Path(folder, MODEL_FILE)
    if not path.is_file():
        raise InputError(f"{folder} holds no fitted model: it has no {MODEL_FILE}")
    arrays = storage.read_arrays(path)
    try:
        described = storage.to_json(arrays.pop("about"))
        if described["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} has format {described['format_version']}: it needs a newer Crosslight")
        return Parameters(pd.Index(described["roads"]), **arrays).on(network)
    except (KeyError, TypeError):
        raise InputError(f"{path} is not a fitted network model") from None


def matrix_frame(matrix: NDArray[Any]) -> pd.DataFrame:
    return pd.DataFrame(matrix, pd.Index(TYPES, name="from"), list(TYPES)).reset_index()


def read_matrix(path: Path) -> Floats:
    """As `network fit` writes it: a column `from`, and a column for each type. A blank cell keeps its default."""
    roles = read_roles(path, {name: name for name in ("from", *TYPES)}, required=["from"])
    with about(path):
        rows = roles["from"].each(
            lambda text: look_up("road type", text.lower(), dict(zip(TYPES, range(8), strict=True)))
        )
        matrix = MATRIX.copy()
        for column, name in enumerate(TYPES):
            given = roles.numbers(name, 0.001, 1, blank=True) if name in roles else np.nan
            matrix[rows, column] = np.where(np.isnan(given), matrix[rows, column], given)
    return matrix
