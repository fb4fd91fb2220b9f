"""Finds the signalised junctions. Lights are mostly tagged on stop lines, which simplifying a graph would drop."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from crosslight.network.geometry import Points
from crosslight.network.maps import tags
from crosslight.network.roads import NO_SIGNAL, Indices

STOP_LINE_REACH = 45.0  # m from a light to its junction
CROSSING_REACH = 20.0  # the same for a light on a pedestrian crossing, unless it is tagged with a direction
LINK = 35.0  # m; nodes with lights that a shorter road joins are one junction, as where carriageways cross
UNLIT_LINK = 20.0  # the same, where one of the two has no light of its own
WIDEST = 60.0  # m across a junction
NOT_A_JUNCTION = {"crossing", "pedestrian_crossing", "crossing_only", "ramp_meter", "emergency", "blinker"}


def _neighbours(graph: Any, node: Any) -> set[Any]:
    return {*graph.succ[node], *graph.pred[node]} - {node}


def _edge(graph: Any, start: Any, end: Any) -> dict[str, Any]:
    return next(iter(graph.get_edge_data(start, end, default={}).values()), {})


def _junctions_near(graph: Any, light: Any) -> Iterator[tuple[bool, float, Any]]:
    """Along the road either way: whether the light faces away from that junction, its distance, and the junction."""
    facing = {
        *tags.values(graph.nodes[light], "traffic_signals:direction"),
        *tags.values(graph.nodes[light], "direction"),
    }
    is_crossing = set(tags.values(graph.nodes[light], "crossing")) - {"no"} and not facing
    reach = CROSSING_REACH if is_crossing else STOP_LINE_REACH
    for first in _neighbours(graph, light):
        onward = _edge(graph, light, first)
        behind = not onward or facing == ({"forward"} if tags.values(onward, "reversed") == ["True"] else {"backward"})
        previous, node, distance = light, first, 0.0
        for _ in range(len(graph)):
            distance += (_edge(graph, previous, node) or _edge(graph, node, previous)).get("length", 0)
            others = _neighbours(graph, node) - {previous}
            if distance > reach or not others or node == light:
                break
            if len(others) > 1:
                yield behind, distance, node
                break
            previous, node = node, others.pop()


def lit_nodes(graph: Any) -> set[Any]:
    """The junctions' nodes to which some light belongs."""
    lit = set()
    for node, data in graph.nodes(data=True):
        if "traffic_signals" not in tags.values(data, "highway") or NOT_A_JUNCTION & set(
            tags.values(data, "traffic_signals")
        ):
            continue
        if len(_neighbours(graph, node)) > 2:
            lit.add(node)
        elif near := sorted(_junctions_near(graph, node), key=lambda each: each[:2]):
            lit.add(near[0][2])
    return lit


def number_signals(places: Points, lit: Any, start: Indices, end: Indices, length: Any) -> Indices:
    """For each node, its signalised junction. They are numbered from north to south."""
    groups = {node: [node] for node in np.flatnonzero(lit).tolist()}
    limit = np.select([lit[start] & lit[end], lit[start] | lit[end]], [LINK, UNLIT_LINK], 0)
    short = np.flatnonzero(length < limit)
    for road in short[np.argsort(length[short], kind="stable")]:
        one, other = (groups.get(int(node), [int(node)]) for node in (start[road], end[road]))
        if one is not other and math.hypot(*np.ptp(places[one + other], axis=0)) <= WIDEST:
            groups |= dict.fromkeys(both := one + other, both)
    signals = np.full(len(places), NO_SIGNAL)
    distinct = {id(group): group for group in groups.values()}.values()
    for number, group in enumerate(
        sorted(distinct, key=lambda group: tuple(places[group].mean(axis=0)[::-1] * (-1, 1)))
    ):
        signals[group] = number
    return signals
