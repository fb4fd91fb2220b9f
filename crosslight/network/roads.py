"""Directed roads between nodes, and the line graph of the turns from one to the next."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from crosslight.errors import InputError
from crosslight.lines import turn_between
from crosslight.network.geometry import Plane, bearing

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class RoadType(NamedTuple):
    lanes: int  # each way, where the map does not say
    speed: float  # km/h, likewise
    capacity: float  # vehicles per hour and lane that it is built for


TYPES = {
    "motorway": RoadType(3, 110, 2000),
    "trunk": RoadType(2, 80, 1800),
    "primary": RoadType(2, 50, 1400),
    "secondary": RoadType(1, 50, 1200),
    "tertiary": RoadType(1, 40, 900),
    "unclassified": RoadType(1, 40, 300),
    "residential": RoadType(1, 30, 150),
    "other": RoadType(1, 15, 60),
}
LAST_MAJOR = list(TYPES).index("tertiary")
JAM_SPACING = 7.5  # m
# A shorter road could not hold a step's traffic at saturation, and would be a bottleneck just for being short.
SHORTEST = 40.0  # m
MAX_ROADS = 1_000_000
NO_SIGNAL = -1


class Turns(NamedTuple):
    """Sorted by the road that they leave."""

    source: Indices
    target: Indices


@dataclass(frozen=True)
class Network:
    """`roads` is indexed by id, with the columns start and end (places in `nodes`), type (a place in TYPES), lanes,
    length (m), speed (m/s), name, roundabout, and shape (rows of longitude and latitude). A map's roads also have
    lanes_at_end.

    `nodes` is indexed by id, with the columns lon, lat and signal, the number of its signalised junction.
    """

    name: str
    roads: pd.DataFrame
    nodes: pd.DataFrame
    driving_side: str = "right"
    is_sample: bool = False  # whether it has only some of a city's roads, as a table of links does
    credit: str = ""
    notes: tuple[str, ...] = field(default=())

    def __post_init__(self) -> None:
        if not 0 < len(self.roads) <= MAX_ROADS:
            limit = f"{len(self.roads):,} roads, and a network may have {MAX_ROADS:,}"
            raise InputError(f"{self.name} has {limit if len(self.roads) else 'no drivable roads'}")

    def __len__(self) -> int:
        return len(self.roads)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.roads[column].to_numpy()

    def road(self, name: str) -> int:
        if str(name) not in self.roads.index:
            raise InputError(f"{self.name} has no road {name!r}: `crosslight network info --out DIR` lists the ids")
        return int(self.roads.index.get_indexer(pd.Index([str(name)]))[0])

    def only(self, kept: NDArray[np.bool_]) -> "Network":
        return replace(self, roads=self.roads[kept])

    @cached_property
    def plane(self) -> Plane:
        if self.nodes[["lon", "lat"]].isna().any(axis=None):
            raise InputError(f"{self.name} has no coordinates")
        return Plane(float(self.nodes["lon"].median()), float(self.nodes["lat"].median()))

    @property
    def has_coordinates(self) -> bool:
        return bool(self.nodes[["lon", "lat"]].notna().all(axis=None))

    @cached_property
    def lines(self) -> list[Floats]:
        """Each road's shape, in metres east and north."""
        ends = np.cumsum([len(shape) for shape in self["shape"]])
        return np.split(self.plane.metres(np.concatenate(self["shape"].tolist())), ends[:-1])

    @cached_property
    def storage(self) -> Floats:
        """The vehicles that each road holds in a jam."""
        return self["lanes"] * np.maximum(self["length"], SHORTEST) / JAM_SPACING

    @cached_property
    def capacity(self) -> Floats:
        """Vehicles per hour."""
        return self["lanes"] * np.array([each.capacity for each in TYPES.values()])[self["type"]]

    @cached_property
    def _all_turns(self) -> tuple[Turns, NDArray[np.bool_]]:
        """With each one, whether it is a U-turn."""
        shape, places = (len(self), len(self.nodes)), np.arange(len(self))
        ends, starts = (
            sparse.csr_array((np.ones(len(self)), (places, self[each])), shape) for each in ("end", "start")
        )
        joins = (ends @ starts.T).sorted_indices().tocoo()
        source, target = joins.row.astype(np.intp), joins.col.astype(np.intp)
        is_loop = (self["start"] == self["end"])[source]
        alike = np.isclose(self["length"][source], self["length"][target], rtol=0.02) | self.is_sample
        return Turns(source, target), (self["end"][target] == self["start"][source]) & alike & (
            ~is_loop | (source != target)
        )

    @cached_property
    def dead_ends(self) -> NDArray[np.bool_]:
        """Roads that lead on to no other, but perhaps back."""
        turns, reverses = self._all_turns
        return np.bincount(turns.source[~reverses], minlength=len(self)) == 0

    @cached_property
    def dead_starts(self) -> NDArray[np.bool_]:
        turns, reverses = self._all_turns
        return np.bincount(turns.target[~reverses], minlength=len(self)) == 0

    @cached_property
    def turns(self) -> Turns:
        """The line graph. It has U-turns only at dead ends."""
        turns, reverses = self._all_turns
        allowed = ~reverses | self.dead_ends[turns.source]
        return Turns(turns.source[allowed], turns.target[allowed])

    @cached_property
    def leads_nowhere(self) -> NDArray[np.bool_]:
        return np.bincount(self.turns.source, minlength=len(self)) == 0

    @cached_property
    def signal_of(self) -> tuple[Indices, Indices]:
        """The signalised junction at each road's start, and at its end."""
        signals = self.nodes["signal"].to_numpy()
        return signals[self["start"]], signals[self["end"]]

    @property
    def signals(self) -> int:
        return int(self.nodes["signal"].max()) + 1

    @cached_property
    def green(self) -> Floats:
        """The share of time in which a road may flow out. At lights it goes by capacity, against the other road's."""
        leaves, enters = self.signal_of
        green, approaches = np.ones(len(self)), np.flatnonzero((enters != NO_SIGNAL) & (enters != leaves))
        for _, roads in pd.Series(approaches).groupby(enters[approaches]):
            headings = np.array([bearing(self.lines[road][::-1]) for road in roads])
            crossing = np.abs(np.abs(turn_between(headings[:, None], headings)) - 90) < 50
            own = self.capacity[roads]
            green[roads] = np.clip(0.9 * own / (own + (crossing * own).max(axis=1)), 0.25, 0.7)
        return green

    def table(self) -> pd.DataFrame:
        columns = {
            "road": self.roads.index,
            "name": self["name"],
            "type": np.array(list(TYPES))[self["type"]],
            "lanes": self["lanes"],
            "length_m": self["length"].round(1),
            "speed_kmh": (3.6 * self["speed"]).round(),
        }
        return pd.DataFrame(columns)
