"""Which approach and turn each station counts: as its name gives away, or as the user says."""

import re
from typing import Any

import numpy as np
import pandas as pd

from crosslight.detectors.table import Table
from crosslight.errors import InputError, unknown
from crosslight.junction.parts import APPROACHES, TURN_NAMES
from crosslight.sheets.sheet import matching, plain
from crosslight.words import some

Route = tuple[str, str]  # the approach, and the turn or ""

REMEDY = "map them, as in {name: FILE, approaches: {north: A, east left: B}}, or keep one site with where"

_COMPASS = "north|east|south|west|[nesw]"
_TURNS = TURN_NAMES | {"thru": "through", "ahead": "through", "lt": "left", "rt": "right", "th": "through"}
_TURN = "|".join(sorted(_TURNS, key=len, reverse=True))
_BOUND = re.compile(rf"\b(?P<arm>{_COMPASS})(?: ?bound| ?b|(?<!\w\w) / b)(?: ?/? ?(?P<turn>{_TURN})(?: turn)?)?\b")
_FROM = re.compile(
    rf"(?:^|/ )(?:from |approach |arm )?(?P<arm>{_COMPASS})(?: approach| arm| leg| in)?"
    rf"(?: (?:/ )?(?P<turn>{_TURN})(?: turn)?)?(?: (?:/ )?(?:lane )?\d+)?(?: /|$)"
)
_SIDE = re.compile(rf"\w (?P<arm>{_COMPASS}) of (?P<turn>)\w")  # Warrigal Rd N of High St
_NO_ROUTE = re.compile(
    r"\b((north|south) ?(east|west)|[ns] [ew] ?b|u ?turns?|peds?|pedestrians?|bikes?|bicycles?|cyclists?)"
)


def route_in(name: str) -> Route | None:
    """Eastbound traffic comes from the west. A bare compass point under the heading `direction` could be either."""
    text = plain(name)
    if (match := _BOUND.search(text) or _FROM.search(text) or _SIDE.search(text)) is None or _NO_ROUTE.search(text):
        return None
    apart = re.search(r"(?:^|/ )(left|right|through|thru|straight)(?: turn)?(?: /|$)", text)
    index = "nesw".index(match["arm"][0]) + 2 * (match.re is _BOUND)
    return APPROACHES[index % len(APPROACHES)], _TURNS.get(match["turn"] or (apart[1] if apart else ""), "")


def site_of(name: str) -> str:
    """The name without its lane, so that lanes of one place can be added up."""
    return re.sub(r"( /)? (lane \d+|\d)$", "", plain(name))


def mapped_routes(stations: list[str], approaches: Any) -> dict[int, Route]:
    if not isinstance(approaches, dict) or not approaches:
        raise InputError(
            f"approaches must name the stations of each, as in {{north: A, east left: [B, C]}}, not {approaches!r}"
        )
    routes: dict[int, Route] = {}
    for key, names in approaches.items():
        if (route := route_in(str(key))) is None:
            raise unknown("approach", key, [*APPROACHES, "north left", "east through"])
        for name in map(str, names if isinstance(names, list) else [names]):
            for index in matching("station", name, stations):
                if routes.setdefault(index, route) != route:
                    raise InputError(f"the station {stations[index]} is given to two approaches or turns")
    return routes


def inferred_routes(stations: list[str]) -> dict[int, Route]:
    routes, sites = {}, dict[Route, str]()
    for index, name in enumerate(stations):
        if (route := route_in(name)) is None:
            raise InputError(
                f"cannot tell which approach the station {name!r} counts (the table has {some(stations)}): {REMEDY}"
            )
        if site_of(sites.setdefault(route, name)) != site_of(name):
            raise InputError(f"both {sites[route]!r} and {name!r} count traffic from the {route[0]}: {REMEDY}")
        routes[index] = route
    for approach, turn in sites:
        if turn and (approach, "") in sites:
            raise InputError(f"{sites[approach, '']!r} may be the total of the turns from the {approach}: {REMEDY}")
    return routes


def stations_frame(table: Table) -> pd.DataFrame:
    """What each station holds, and where a demand would put it."""
    name, cube = next(iter(table.values.items()))
    amount = {"vehicles": np.nansum(cube, axis=(1, 2)).round(2)} if name == "flow" else {}
    missing = [f"{share:.1%}" for share in np.isnan(cube).mean(axis=(1, 2))]
    routes = [" ".join(route_in(station) or "?").strip() for station in table.stations]
    return pd.DataFrame({"station": table.stations, **amount, "missing": missing, "approach": routes})
