"""Ties a detector table's stations to roads."""

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from crosslight.detectors.table import some
from crosslight.errors import InputError
from crosslight.files import about
from crosslight.network.geometry import sampled, turn_between
from crosslight.network.roads import Indices, Network
from crosslight.presenting.spreadsheets import as_written
from crosslight.sheets.roles import Roles, read_roles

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


def _located(network: Network, roles: Roles) -> Indices:
    places = network.plane.metres(np.transpose([roles.numbers("lon", -180, 180), roles.numbers("lat", -90, 90)]))
    points, bearings, owners = sampled(network.lines, SPACING)
    found = []
    for place, wanted, near in zip(
        places, roles.numbers("bearing", 0, 360), KDTree(points).query_ball_point(places, REACH), strict=True
    ):
        aligned = np.array(near, int)[np.abs(turn_between(bearings[near], wanted)) <= ALIGNED]
        found.append(owners[aligned[np.hypot(*(points[aligned] - place).T).argmin()]] if len(aligned) else NOWHERE)
    return np.array(found, np.intp)


def _listed(network: Network, path: Path) -> dict[str, int]:
    roles = read_roles(path, HEADINGS, required=["station"])
    with about(path):
        if "road" in roles and all(roles["road"].texts):
            roads = roles["road"].each(network.road)
        elif {"lon", "lat", "bearing"} <= roles.keys():
            roads = _located(network, roles)
        else:
            raise InputError("each station needs a road, or lat, lon and the bearing in which its traffic moves")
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
