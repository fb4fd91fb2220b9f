"""Ties a detector table's stations to roads."""

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from crosslight.errors import InputError
from crosslight.files import about
from crosslight.lines import turn_between
from crosslight.network.geometry import sampled
from crosslight.network.roads import Floats, Indices, Network
from crosslight.presenting.spreadsheets import as_written
from crosslight.sheets.roles import Roles, read_roles
from crosslight.sheets.sheet import plain
from crosslight.words import some

HEADINGS = {
    "station": "(station|detector|site|sensor)( id| name)?|id",
    "road": "(road|link)( id)?",
    "lon": "lon|lng|long|longitude",
    "lat": "lat|latitude",
    "bearing": "(bearing|heading)( .*)?",
}
REACH, SPACING = 50.0, 5.0  # m from a station to its road; m between the points that are searched
ALIGNED = 45  # degrees
NOWHERE = -1
_POINTS = (
    "n north nb",
    "ne northeast",
    "e east eb",
    "se southeast",
    "s south sb",
    "sw southwest",
    "w west wb",
    "nw northwest",
)
COMPASS = {word: 45 * at for at, words in enumerate(_POINTS) for word in words.split()}


def _bearings(roles: Roles) -> Floats:
    column = roles["bearing"].changed(lambda text: str(COMPASS.get(plain(text).removesuffix("bound").strip(), text)))
    return roles.having("bearing", column).numbers("bearing", 0, 360)


def _located(network: Network, roles: Roles) -> Indices:
    places = network.plane.metres(np.transpose([roles.numbers("lon", -180, 180), roles.numbers("lat", -90, 90)]))
    points, bearings, owners = sampled(network.lines, SPACING)
    found = []
    for place, wanted, near in zip(
        places, _bearings(roles), KDTree(points).query_ball_point(places, REACH), strict=True
    ):
        aligned = np.array(near, int)[np.abs(turn_between(bearings[near], wanted)) <= ALIGNED]
        found.append(owners[aligned[np.hypot(*(points[aligned] - place).T).argmin()]] if len(aligned) else NOWHERE)
    return np.array(found, np.intp)


def _listed(network: Network, path: Path) -> dict[str, int]:
    roles = read_roles(path, HEADINGS, required=["station"])
    with about(path):
        roads, has_places = np.full(len(roles["station"].codes), NOWHERE), {"lon", "lat", "bearing"} <= roles.keys()
        if "road" in roles and has_places:  # a blank, or a street's name, leaves it to the place
            roads = roles["road"].each(lambda text: network.road(text) if text in network.roads.index else NOWHERE)
        elif "road" in roles:
            roads = roles["road"].each(network.road)
        elif not has_places:
            raise InputError("each station needs a road, or lat, lon and the bearing in which its traffic moves")
        if (left := roads == NOWHERE).any():
            roads[left] = _located(network, roles.rows(left))
        listed: dict[str, int] = {}
        for name, road in zip(roles.texts("station"), roads.tolist(), strict=True):
            if listed.setdefault(as_written(name).casefold(), road) != road:
                raise InputError(f"the station {name} is on two roads")
    return listed


def roads_of(network: Network, stations: list[str], listing: str | Path | None) -> tuple[Indices, list[str]]:
    """Each station's road or NOWHERE, and notes. One that the listing lacks may be named after its road."""
    listed = {} if listing is None else _listed(network, Path(listing))
    by_id = network.roads.index.get_indexer(np.array(stations, object))  # type: ignore[arg-type]
    roads = np.array([listed.get(name.casefold(), own) for name, own in zip(stations, by_id, strict=True)], np.intp)
    if (roads == NOWHERE).all():
        raise InputError(
            f"none of the stations {some(stations)} is on a road of {network.name}: "
            "list them with --stations FILE, in the columns station and road, or station, lat, lon and bearing"
        )
    lost = [name for name, road in zip(stations, roads, strict=True) if road == NOWHERE]
    return roads, [f"Left out {some(lost)}: not tied to a road, or over {REACH:g} m from one of that bearing."] * bool(
        lost
    )
