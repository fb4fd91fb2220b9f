"""Gets a street graph through osmnx, unsimplified wherever there is a choice."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import osmnx
import platformdirs
import requests
import shapely
from tqdm import tqdm

from crosslight.errors import InputError
from crosslight.network.geometry import Plane

MAX_MAP_BYTES = 500_000_000
MAX_AREA = 2500  # km²
NODE_TAGS = ["highway", "traffic_signals", "traffic_signals:direction", "direction"]
WAY_TAGS = [
    *("highway", "name", "ref", "oneway", "junction", "lanes", "lanes:forward", "lanes:backward", "maxspeed"),
    *("area", "access", "service", "motor_vehicle", "motorcar"),
]
_BOX = re.compile(r"(?:bbox:)?" + r"[\s,]+".join([r"\s*(-?\d+(?:\.\d+)?)"] * 4))
_NOTHING = osmnx._errors.InsufficientResponseError


@contextmanager
def _settings(**values: Any) -> Iterator[None]:
    values |= {"useful_tags_node": NODE_TAGS, "useful_tags_way": WAY_TAGS, "all_oneway": False}
    usual = {name: getattr(osmnx.settings, name) for name in values}
    vars(osmnx.settings).update(values)
    try:
        yield
    finally:
        vars(osmnx.settings).update(usual)


def read(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    if path.suffix.lower() == ".pbf":
        raise InputError(f"{path} is PBF: convert it first, as with `osmium cat {path.name} -o map.osm`")
    if path.stat().st_size > MAX_MAP_BYTES:
        raise InputError(f"{path} is too large: a map may have {MAX_MAP_BYTES:,} bytes")
    try:
        with _settings():
            if path.suffix.lower() != ".graphml":
                return osmnx.graph_from_xml(path, simplify=False, retain_all=True)
            as_text = dict.fromkeys(("osmid", "oneway", "reversed", "speed_kph", "travel_time"), str)
            return osmnx.load_graphml(path, edge_dtypes=as_text)
    except _NOTHING:
        raise InputError(f"{path} has no roads") from None
    except (
        ParseError,
        nx.NetworkXError,
        ValueError,
        KeyError,
        SyntaxError,
        TypeError,
        EOFError,
        shapely.errors.ShapelyError,
    ) as error:
        raise InputError(f"{path} is not a map that osmnx can read, as OSM XML or GraphML: {error}") from None


def _area(place: str) -> Any:
    if (match := _BOX.fullmatch(place.strip())) is None:
        try:
            return osmnx.geocode_to_gdf(place).union_all()
        except (_NOTHING, TypeError):
            raise InputError(f"there is no file {place!r}, and no district of that name with a boundary") from None
    west, south, east, north = map(float, match.groups())
    if not (-180 <= west < east <= 180 and -90 <= south < north <= 90):
        raise InputError(f"a bounding box is west,south,east,north in degrees, and {place} is none")
    return shapely.box(west, south, east, north)


def download(place: str, overpass: str | None, nominatim: str | None) -> Any:
    """Left alone, osmnx retries a busy server for ever, asks Google for names, and caches in the current folder."""
    servers = {
        "overpass_url": overpass or osmnx.settings.overpass_url,
        "nominatim_url": nominatim or osmnx.settings.nominatim_url,
    }
    hooks = {"hooks": {"response": lambda response, **_: response.raise_for_status()}}
    cache = Path(platformdirs.user_cache_dir("crosslight"), "maps")
    try:
        with _settings(
            **servers, requests_kwargs=hooks, overpass_rate_limit=False, doh_url_template=None, cache_folder=cache
        ):
            area = _area(place)
            width, height = Plane(*area.bounds[:2]).metres(area.bounds[2:]) / 1000
            if (size := abs(width * height) * area.area / area.envelope.area) > MAX_AREA:
                raise InputError(f"{place} covers {size:,.0f} km², and a download may cover {MAX_AREA:,}")
            with tqdm(desc=f"downloading {place}", bar_format="{desc}", leave=False, disable=None):
                return osmnx.graph_from_polygon(
                    area, network_type="drive", simplify=False, retain_all=True, truncate_by_edge=True
                )
    except InputError:
        raise
    except (requests.RequestException, osmnx._errors.ResponseStatusCodeError) as error:
        raise ConnectionError(
            f"could not download {place}: {error}. Try again later, or save the map as a .osm file"
        ) from None
    except ValueError as error:
        raise InputError(f"the server sent no roads for {place}: {error}") from None
