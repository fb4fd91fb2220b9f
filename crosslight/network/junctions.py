"""The signalised junctions of a network, with their arms."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crosslight.errors import InputError
from crosslight.junction import APPROACHES
from crosslight.lines import turn_between
from crosslight.network.geometry import bearing
from crosslight.network.roads import NO_SIGNAL, Indices, Network

SAME_ARM = 30  # degrees between the two directions of one road, at most
LONGEST_INSIDE = 120  # m; a longer road between a junction's own nodes has left it
OFF_AXIS = 45  # degrees by which an arm may miss its compass point, once the junction is turned


@dataclass(frozen=True)
class Site:
    network: Network
    number: int
    entering: Indices
    leaving: Indices
    inside: Indices  # roads between its own nodes

    @property
    def id(self) -> str:
        return f"J{self.number + 1}"

    @property
    def name(self) -> str:
        roads = np.r_[self.entering, self.leaving]
        names = self.network["name"][roads[np.argsort(-self.network.capacity[roads], kind="stable")]]
        return " × ".join(list(dict.fromkeys(filter(None, names)))[:2]) or "unnamed roads"

    def _grouped(self) -> tuple[list[Indices], np.ndarray]:
        """Its roads by arm, clockwise, and each arm's bearing from the junction."""
        lines, roads = self.network.lines, np.r_[self.entering, self.leaving]
        outward = np.array(
            [*(bearing(lines[each][::-1]) for each in self.entering), *(bearing(lines[each]) for each in self.leaving)]
        )
        order = np.argsort(outward)
        apart = np.diff(outward[order], prepend=outward[order[-1:]] - 360) > SAME_ARM
        groups = (
            np.split(np.roll(order, -apart.argmax()), np.flatnonzero(np.roll(apart, -apart.argmax()))[1:])
            if len(roads)
            else []
        )
        return [roads[each] for each in groups], np.array(
            [np.angle(np.exp(1j * np.radians(outward[each])).sum(), deg=True) for each in groups]
        )

    def arms(self) -> dict[str, Indices]:
        """Each arm's roads, in and out, under the compass point that the emulator gives it."""
        groups, bearings = self._grouped()
        if self.network["roundabout"][np.r_[self.entering, self.inside]].any():
            raise InputError("it is part of a roundabout")
        if (self.network["length"][self.inside] > LONGEST_INSIDE).any():
            raise InputError("a road leaves it and comes back")
        if any(min(np.isin(roads, each).sum() for each in (self.entering, self.leaving)) > 1 for roads in groups):
            raise InputError(f"two roads meet it less than {SAME_ARM}° apart")
        if len(groups) not in (3, 4):
            raise InputError(f"it has {len(groups)} arms, and the emulator takes 3 or 4")

        def misfit(points: tuple[int, ...]) -> tuple[float, float]:
            """How far an arm is from its point once all are turned alike, and that turn."""
            offsets = turn_between(90 * np.array(points), bearings)
            turn = np.angle(np.exp(1j * np.radians(offsets)).sum(), deg=True)
            return round(float(np.abs(turn_between(turn, offsets)).max()), 3), abs(turn)

        points = min(itertools.permutations(range(len(APPROACHES)), len(groups)), key=misfit)
        if misfit(points)[0] > OFF_AXIS:
            raise InputError("its arms meet at angles too sharp for a crossroads or a tee")
        return {APPROACHES[point]: roads for point, roads in sorted(zip(points, groups, strict=True))}


def sites(network: Network) -> list[Site]:
    leaves, enters = network.signal_of

    def by_signal(signals: Indices, chosen: np.ndarray) -> list[Indices]:
        roads = np.flatnonzero(chosen & (signals != NO_SIGNAL))
        roads = roads[np.argsort(signals[roads], kind="stable")]
        return np.split(roads, np.searchsorted(signals[roads], range(1, network.signals)))

    groups = (
        by_signal(enters, enters != leaves),
        by_signal(leaves, enters != leaves),
        by_signal(enters, enters == leaves),
    )
    return [Site(network, number, *roads) for number, *roads in zip(range(network.signals), *groups, strict=False)]


def find_site(network: Network, name: str) -> Site:
    """By its id, such as J3, or by that of one of its nodes."""
    found = {site.id: site for site in sites(network)}
    signal = network.nodes["signal"].get(str(name), NO_SIGNAL)
    if (key := str(name).upper() if signal == NO_SIGNAL else f"J{signal + 1}") not in found:
        known = (
            f"its ids run from J1 to J{len(found)}, and `crosslight network info` lists them"
            if found
            else "it has none"
        )
        raise InputError(f"{network.name} has no signalised junction {name!r}: {known}")
    return found[key]


def places(network: Network) -> pd.DataFrame:
    """The middle of each, and one of its nodes."""
    lit = network.nodes[network.nodes["signal"] != NO_SIGNAL].rename_axis("node").reset_index()
    return lit.groupby("signal").agg(node=("node", "first"), lat=("lat", "mean"), lon=("lon", "mean"))
