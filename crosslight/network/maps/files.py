"""Reads a street graph from an OSM XML or GraphML file."""

import ast
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import osmnx
import shapely

from crosslight.errors import InputError
from crosslight.network.maps.osm_settings import NOTHING, settings

MAX_MAP_BYTES = 500_000_000
_UNREADABLE = (ParseError, nx.NetworkXError, ValueError, KeyError, SyntaxError, TypeError, EOFError)


def _roads(elements: list[dict[str, Any]], known: set[int]) -> Iterator[dict[str, Any]]:
    """An extract cuts ways at its edge, and keeps their references to the nodes beyond."""
    for way in elements:
        if way["type"] == "way" and "highway" in way["tags"]:
            pieces = (list(nodes) for inside, nodes in itertools.groupby(way["nodes"], known.__contains__) if inside)
            yield from (way | {"nodes": nodes} for nodes in pieces if len(nodes) > 1)


def _osm(path: Path) -> Any:
    """The two halves of osmnx's `graph_from_xml`, which refuses a file in which any way lacks a node."""
    elements = osmnx._osm_xml._overpass_json_from_xml(path, "utf-8")["elements"]
    nodes = [each for each in elements if each["type"] == "node"]
    ways = (way | {"id": at} for at, way in enumerate(_roads(elements, {node["id"] for node in nodes})))
    with settings():
        return osmnx.graph._create_graph([{"elements": [*nodes, *ways]}], bidirectional=False)


def _graphml(path: Path) -> Any:
    """osmnx saves every attribute as text and reads no other kind, but networkx saves numbers as such."""
    graph = nx.read_graphml(path, force_multigraph=True)
    for *_, data in itertools.chain(graph.nodes(data=True), graph.edges(data=True)):
        for key, value in data.items():
            if key in ("x", "y", "length"):
                data[key] = float(value)
            elif key == "geometry":
                data[key] = shapely.from_wkt(value)
            elif str(value).startswith("[") and value.endswith("]"):
                data[key] = ast.literal_eval(value)
    return graph


def read(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    if path.suffix.lower() == ".pbf":
        raise InputError(f"{path} is PBF: convert it first, as with `osmium cat {path.name} -o map.osm`")
    if path.stat().st_size > MAX_MAP_BYTES:
        raise InputError(f"{path} is too large: a map may have {MAX_MAP_BYTES:,} bytes")
    try:
        return _graphml(path) if path.suffix.lower() == ".graphml" else _osm(path)
    except NOTHING:
        raise InputError(f"{path} has no roads") from None
    except (*_UNREADABLE, shapely.errors.ShapelyError) as error:
        raise InputError(f"{path} is not a map in OSM XML or GraphML: {error}") from None
