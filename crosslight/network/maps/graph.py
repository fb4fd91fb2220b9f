"""From osmnx's graph to a `Network`."""

from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
import osmnx
import pandas as pd

from crosslight.errors import InputError
from crosslight.network.maps import tags
from crosslight.network.maps.signals import lit_nodes, number_signals
from crosslight.network.roads import NO_SIGNAL, Network

CREDIT = "© OpenStreetMap contributors"
COLUMNS = ["start", "end", "type", "lanes", "lanes_at_end", "length", "speed", "name", "roundabout", "shape"]
SIMPLIFIED = (
    "This graph was simplified before it was saved, which drops the lights on stop lines. "
    "For all signalised junctions, give the .osm file or the place."
)


def _drivable(graph: Any, name: str) -> Any:
    if not graph.is_directed():
        if any({"geometry", "oneway"} & data.keys() for *_, data in graph.edges(data=True)):
            raise InputError(f"{name} is undirected, which hides the way that its roads run: save the directed graph")
        graph = nx.MultiDiGraph(graph)
    graph.remove_edges_from([edge[:3] for edge in graph.edges(keys=True, data=True) if not tags.is_drivable(edge[3])])
    graph.remove_nodes_from(list(nx.isolates(graph)))
    if not graph.edges:
        raise InputError(f"{name} has no drivable roads")
    if not all("x" in data and "y" in data for _, data in graph.nodes(data=True)):
        raise InputError(f"{name} has nodes without the coordinates x and y")
    if osmnx.projection.is_projected(graph.graph.setdefault("crs", osmnx.settings.default_crs)):
        graph = osmnx.project_graph(graph, to_latlong=True)
    if any(abs(data["x"]) > 180 or abs(data["y"]) > 90 for _, data in graph.nodes(data=True)):
        raise InputError(f"x and y in {name} are not degrees: name their system in the graph's attribute crs")
    return (
        graph
        if all("length" in data for *_, data in graph.edges(data=True))
        else osmnx.distance.add_edge_lengths(graph)
    )


def to_network(graph: Any, name: str) -> Network:
    graph = _drivable(graph, name)
    lit, was_simplified = lit_nodes(graph), str(graph.graph.get("simplified")) == "True"
    for *_, data in graph.edges(data=True):
        data["parts"] = (tags.part(data),)
    if not was_simplified:
        graph.graph["simplified"] = False
        graph = osmnx.simplify_graph(
            graph, remove_rings=False, edge_attr_aggs={"length": sum, "parts": lambda each: sum(each, ())}
        )
    nodes = pd.DataFrame(
        [(data["x"], data["y"], NO_SIGNAL) for _, data in graph.nodes(data=True)], columns=["lon", "lat", "signal"]
    )
    nodes.index, place = pd.Index([str(node) for node in graph]), {node: index for index, node in enumerate(graph)}
    coordinates, rows = nodes[["lon", "lat"]].to_numpy(), {}
    for start, end, key, data in graph.edges(keys=True, data=True):
        kind, ends = tags.road_type(tags.values(data, "highway")), [place[start], place[end]]
        rows[f"{start}-{end}" + f"-{key}" * bool(key)] = (
            *ends,
            kind,
            *tags.lanes(data["parts"], tags.values(data, "highway")),
            max(float(data["length"]), 0.1),
            tags.speed(data["parts"], kind),
            " / ".join(tags.values(data, "name") or tags.values(data, "ref")),
            "roundabout" in tags.values(data, "junction"),
            np.array(data["geometry"].coords)[:, :2] if "geometry" in data else coordinates[ends],
        )
    roads = pd.DataFrame.from_dict(rows, "index", columns=COLUMNS)
    network = Network(name, roads, nodes, credit=CREDIT, notes=(SIMPLIFIED,) * was_simplified)
    has_light = np.array([node in lit for node in graph])
    signals = number_signals(
        network.plane.metres(coordinates), has_light, network["start"], network["end"], network["length"]
    )
    return replace(network, nodes=nodes.assign(signal=signals))
