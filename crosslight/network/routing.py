"""Fastest routes under the current traffic."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph
from tqdm import tqdm

from crosslight.errors import InputError
from crosslight.network.junctions import find_site
from crosslight.network.roads import Floats, Indices, Network

SLOWEST = 0.05  # of the free speed, in a jam
CYCLE = 90  # s, of all lights
REACH = 500.0  # m from a given place to the nearest node
CELLS = 2_000_000  # origins × nodes that are searched at a time


class Route(NamedTuple):
    seconds: float  # infinite if there is no way
    roads: Indices


def travel_times(network: Network, congestion: ArrayLike = 0.0) -> Floats:
    """Seconds on each road. Congestion lowers its speed by that share, and a light adds the mean wait at red."""
    speed = network["speed"] * np.maximum(1 - np.asarray(congestion, float), SLOWEST)
    return network["length"] / speed + CYCLE / 2 * (1 - network.green) ** 2


def find_nodes(network: Network, place: str) -> frozenset[int]:
    """From a node's id, a junction's such as J3, or a latitude and a longitude."""
    if (text := str(place).strip()) in network.nodes.index:
        return frozenset(network.nodes.index.get_indexer([text]).tolist())  # type: ignore[arg-type]
    if re.fullmatch(r"[Jj]\d+", text):
        return frozenset(np.flatnonzero(network.nodes["signal"] == find_site(network, text).number).tolist())
    if (match := re.fullmatch(r"@?(-?\d+(?:\.\d+)?)[\s,]+(-?\d+(?:\.\d+)?)", text)) is None:
        raise InputError(f"{network.name} has no node {text!r}: give a node's id, a junction's such as J1, or LAT,LON")
    offsets = network.plane.metres(network.nodes[["lon", "lat"]]) - network.plane.metres([match[2], match[1]])
    if (distances := np.hypot(*offsets.T)).min() > REACH:
        raise InputError(f"{text} (latitude, longitude) lies {distances.min() / 1000:,.1f} km from the nearest road")
    return frozenset([int(distances.argmin())])


class Router:
    """No turn costs anything but its roads' times, and no fastest path turns back. So the shortest paths of the line
    graph are those between the nodes, of which there are half as many.
    """

    def __init__(self, network: Network, congestion: ArrayLike = 0.0) -> None:
        self.network = network
        self.update(congestion)

    def update(self, congestion: ArrayLike) -> None:
        """Later routes are planned under this congestion, from 0 to 1 on each road."""
        network, levels = self.network, np.asarray(congestion, float)
        if levels.shape not in ((), (len(network),)) or not (levels >= 0).all():
            raise InputError(f"congestion is a number from 0 to 1 for each of the {len(network):,} roads")
        self.times, size = travel_times(network, levels), len(network.nodes)
        pairs = network["start"] * size + network["end"]
        order = np.lexsort((self.times, pairs))
        self._pairs, firsts = np.unique(pairs[order], return_index=True)
        self._roads = order[firsts]  # of parallel roads, the fastest
        ends = (network[each][self._roads].astype(np.int32) for each in ("start", "end"))
        self._graph = sparse.csr_array((self.times[self._roads], tuple(ends)), (size, size))

    def _trace(self, before: Indices, rows: Indices, targets: Indices) -> Iterator[Indices]:
        """Walk all the paths back at once."""
        nodes = [targets]
        while ((earlier := np.where(nodes[-1] >= 0, before[rows, np.maximum(nodes[-1], 0)], -1)) >= 0).any():
            nodes.append(earlier)
        for path in np.array(nodes[::-1]).T:
            path = path[path >= 0]
            yield self._roads[self._pairs.searchsorted(path[:-1] * before.shape[1] + path[1:])]

    def routes(self, origins: Sequence[int] | Indices, destinations: Sequence[int] | Indices) -> list[Route]:
        """Between nodes, given by their places in `network.nodes`."""
        (distinct, which), targets = np.unique(origins, return_inverse=True), np.asarray(destinations)
        found, block = dict[int, Route](), max(CELLS // len(self.network.nodes), 1)
        for first in tqdm(range(0, len(distinct), block), "routing", leave=False, delay=2):
            seconds, before = csgraph.dijkstra(
                self._graph, indices=distinct[first : first + block], return_predecessors=True
            )
            pairs = np.flatnonzero((which >= first) & (which < first + block))
            rows = which[pairs] - first
            found |= dict(
                zip(
                    pairs.tolist(),
                    map(Route, seconds[rows, targets[pairs]].tolist(), self._trace(before, rows, targets[pairs])),
                    strict=True,
                )
            )
        return [found[pair] for pair in range(len(targets))]

    def between(self, origins: Iterable[frozenset[int]], destinations: Iterable[frozenset[int]]) -> list[Route]:
        """From any node of each origin to any of its destination."""
        choices = [list(itertools.product(*ends)) for ends in zip(origins, destinations, strict=True)]
        routes = iter(self.routes(*np.concatenate(choices).T))
        return [min(itertools.islice(routes, len(each)), key=lambda route: route.seconds) for each in choices]

    def route(self, origin: str, destination: str) -> Route:
        """Between places as `find_nodes` takes them."""
        (found,) = self.between(*([find_nodes(self.network, each)] for each in (origin, destination)))
        if np.isinf(found.seconds):
            raise InputError(
                f"no road leads from {origin} to {destination}: the map is in pieces, or one-way roads bar the way"
            )
        return found
