"""A network from a table with a row for each directed link."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from crosslight.detectors.reading.headings import unit
from crosslight.errors import InputError
from crosslight.files import about
from crosslight.network.geometry import Plane
from crosslight.network.maps import tags
from crosslight.network.roads import NO_SIGNAL, TYPES, Network
from crosslight.sheets.roles import Roles, read_roles
from crosslight.sheets.sheet import plain

_START, _END = "(from|start|source|origin|u|a|(point|node) ?1)", "(to|end|target|destination|v|b|(point|node) ?2)"
_LON, _LAT = "(lon|lng|long|longitude)", "(lat|latitude)"
HEADINGS = {
    "from": f"{_START}( ?node)?( id| name)?",
    "to": f"{_END}( ?node)?( id| name)?",
    "id": "(link|road|edge|segment|report)( id)?|id",
    "length": "(length|distance)( .*)?",
    "speed": "(free ?(flow)? |max ?)?speed( .*)?|.* in (kmh|km / h|mph)",
    "lanes": "(number of )?lanes",
    "oneway": "one ?way",
    "type": "highway|(road )?(type|class)",
    "name": "(street|road name|name)|point 1 street",
    **{
        f"{end}_{axis}": f"{where} {word}|{word} {where}"
        for end, where in (("from", _START), ("to", _END))
        for axis, word in (("lon", _LON), ("lat", _LAT))
    },
}
SPEEDS = (90, 70, 55, 45, 38, 32, 20)  # km/h from which a link is of each type, where the table gives none
IN_METRES = {"km|kilomet(er|re)s?": 1000, "mi|miles?": 1609.344, "ft|feet": 0.3048}
IN_KMH = {"mph": 1.609344, "m/s": 3.6}


def _nodes(roles: Roles) -> tuple[pd.DataFrame, np.ndarray]:
    """And [start or end, link]: places among them."""
    places, names = pd.factorize(np.concatenate([roles.texts("from"), roles.texts("to")]))
    nodes = pd.DataFrame({"lon": np.nan, "lat": np.nan, "signal": NO_SIGNAL}, pd.Index(names))
    if all(f"{end}_{axis}" in roles for end in ("from", "to") for axis in ("lon", "lat")):
        for axis, limit in (("lon", 180), ("lat", 90)):
            degrees = np.concatenate([roles.numbers(f"{end}_{axis}", -limit, limit) for end in ("from", "to")])
            nodes[axis] = np.bincount(places, degrees) / np.bincount(places)
    return nodes, places.reshape(2, -1)


def _speeds(roles: Roles) -> np.ndarray:
    """In km/h. A cell's own unit goes before the heading's."""
    column = roles["speed"]
    usual = "m/s" if re.search(r"\b(ms|mps)$", plain(column.heading)) else unit(column.heading)
    bare = roles.having("speed", column.changed(lambda text: re.sub(r"(?i)\s*(mph|km/?h|kph|m/s)$", "", text)))
    factors = column.each(lambda text: IN_KMH.get(unit(text.lstrip("0123456789., ")) or usual or "", 1))
    return bare.numbers("speed", 0, 300, blank=True) * factors


def _with_ways_back(links: pd.DataFrame, two_way: np.ndarray) -> pd.DataFrame:
    """Adds the other direction of two-way links, unless the table lists it."""
    back = links[two_way].rename(columns={"start": "end", "end": "start"}).add_suffix(" back", axis=0)
    back["shape"] = [shape[::-1] for shape in back["shape"]]
    listed = pd.MultiIndex.from_frame(back[["start", "end"]]).isin(pd.MultiIndex.from_frame(links[["start", "end"]]))
    return pd.concat([links, back[~listed]])


def _types_and_speeds(roles: Roles) -> tuple[np.ndarray, np.ndarray]:
    """Either stands in for the other. Speeds are in km/h."""
    count, speeds = len(roles.texts("from")), np.full(len(roles.texts("from")), np.nan)
    if "speed" in roles:
        speeds = _speeds(roles)
    kinds = np.where(speeds > 0, np.searchsorted(-np.array(SPEEDS), -speeds), tags.NAMES.index("secondary"))
    if "type" in roles:
        named = roles["type"].each(lambda text: plain(text).replace(" ", "_"), object)
        known = np.array([name.removesuffix("_link") in (*TYPES, "living_street") for name in named], bool).reshape(
            count
        )
        kinds = np.where(known, [tags.road_type([name]) for name in named], kinds)
    usual = np.array([each.speed for each in TYPES.values()])[kinds]
    return kinds, np.clip(np.where(speeds > 0, speeds, usual), 5, 140)


def read_links(path: Path, columns: Mapping[str, str]) -> Network:
    roles = read_roles(path, HEADINGS, columns, required=("from", "to"), remedy="name it with --column ROLE=HEADING")
    with about(path):
        (nodes, ends), (kinds, speeds) = _nodes(roles), _types_and_speeds(roles)
        shapes = nodes[["lon", "lat"]].to_numpy()[ends.T]
        if "length" in roles:
            heading = plain(roles["length"].heading)
            factor = next((metres for units, metres in IN_METRES.items() if re.search(rf"\b({units})\b", heading)), 1)
            lengths = roles.numbers("length", 1e-4, 1e6) * factor
            if np.median(lengths) < 10:
                raise InputError("the lengths are too short for metres: put their unit in the heading, as in length_km")
        elif np.isnan(shapes).any():
            raise InputError("links need a length, or the longitude and latitude of both ends")
        else:
            lengths = np.maximum(np.hypot(*np.diff(Plane(*shapes[0, 0]).metres(shapes), axis=1)[:, 0].T), 1)
        usual = np.array([each.lanes for each in TYPES.values()])[kinds]
        lanes = roles.numbers("lanes", 1, tags.MAX_LANES, blank=True) if "lanes" in roles else usual
        ids = pd.Index(roles.texts("id") if "id" in roles else roles.texts("from") + "-" + roles.texts("to"))
        if ids.has_duplicates:
            raise InputError(f"two links are called {ids[ids.duplicated()][0]!r}: give each its own id")
    roads = {"start": ends[0], "end": ends[1], "type": kinds, "lanes": np.where(lanes > 0, lanes, usual).astype(int)}
    roads |= {
        "length": lengths,
        "speed": speeds / 3.6,
        "name": roles["name"].each(str, object) if "name" in roles else "",
    }
    frame = pd.DataFrame(roads | {"roundabout": False, "shape": list(shapes)}, ids)
    if "oneway" in roles:
        frame = _with_ways_back(frame, roles["oneway"].each(lambda text: plain(text) in ("no", "n", "false", "0")))
    return Network(path.name, frame, nodes, is_sample=True, notes=(f"Columns: {roles}.",))
