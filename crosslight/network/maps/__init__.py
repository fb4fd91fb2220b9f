"""From a place, a bounding box, an OSM or GraphML file, or a table of links to a `Network`."""

import importlib.util
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from crosslight.detectors.reading import SUFFIXES
from crosslight.errors import InputError, unknown
from crosslight.network.maps.driving_side import find_driving_side
from crosslight.network.maps.links import read_links
from crosslight.network.roads import Network

MAP_SUFFIXES = (".osm", ".xml", ".bz2", ".gz", ".graphml")


def load_network(
    source: str | os.PathLike[str],
    driving_side: str | None = None,
    columns: Mapping[str, str] | None = None,
    overpass: str | None = None,
    nominatim: str | None = None,
) -> Network:
    """`columns` names those of a table of links. `overpass` and `nominatim` are servers in the place of osmnx's."""
    if driving_side not in (None, "left", "right"):
        raise unknown("driving side", driving_side, ("left", "right"))
    path = Path(source)
    if path.suffix.lower() in SUFFIXES:
        network = read_links(path, columns or {})
    elif importlib.util.find_spec("osmnx") is None:
        raise InputError("maps need osmnx. In Crosslight's folder, run: pip install '.[network]'")
    else:
        from crosslight.network.maps import downloads, files, graph

        is_file = (
            not isinstance(source, str)
            or path.exists()
            or path.suffix.lower() in (*MAP_SUFFIXES, ".pbf")
            or path.name != source
        )
        network = graph.to_network(
            files.read(path) if is_file else downloads.download(str(source), overpass, nominatim), path.name
        )
    side, reason = (driving_side, "as given") if driving_side else find_driving_side(network)
    return replace(network, driving_side=side, notes=(f"Traffic keeps {side}, {reason}.", *network.notes))
