"""Downloads a place's street graph through osmnx, unsimplified."""

import re
from pathlib import Path
from typing import Any

import osmnx
import platformdirs
import requests
import shapely
from tqdm import tqdm

from crosslight.errors import InputError
from crosslight.network.geometry import Plane
from crosslight.network.maps.osm_settings import NOTHING, settings

MAX_AREA = 2500  # km²
_BOX = re.compile(r"(?:bbox:)?" + r"[\s,]+".join([r"\s*(-?\d+(?:\.\d+)?)"] * 4))


def _area(place: str) -> Any:
    if (match := _BOX.fullmatch(place.strip())) is None:
        try:
            return osmnx.geocode_to_gdf(place).union_all()
        except (NOTHING, TypeError):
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
        with settings(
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
