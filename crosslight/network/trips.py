"""An origin-destination table: its routes, and the turning shares that they give."""

from pathlib import Path

import numpy as np
import pandas as pd

from crosslight.errors import InputError
from crosslight.files import about
from crosslight.network.roads import Floats, Network
from crosslight.network.routing import Route, Router, find_nodes
from crosslight.sheets.column import is_number
from crosslight.sheets.roles import read_roles
from crosslight.sheets.sheet import plain

HEADINGS = {
    "origin": "(origin|from|source|o)( node)?( id)?",
    "destination": "(destination|dest|to|target|d)( node)?( id)?",
    "trips": "(.* )?(trips?|flow|volume|count|demand|vehicles)( .*)?",
}
ENDS = ("origin", "destination")
LAYOUT = "give a row for each pair, with the columns origin, destination and trips, and a place as an id or as LAT LON"
UNROUTED = 0.02  # of a road's traffic, that still goes by capacity; so no turn is barred


def route_trips(router: Router, path: str | Path) -> tuple[pd.DataFrame, list[Route]]:
    """The rows, with minutes and kilometres, and their routes. Without a column of trips, each row is one."""
    roles, network = read_roles(Path(path), HEADINGS, required=ENDS, remedy=LAYOUT), router.network
    with about(path):
        numeric = [each.heading for each in roles.unused if each.share(is_number) > 0.5 and plain(each.heading) != "id"]
        if numeric and "trips" not in roles:
            raise InputError(f"if {numeric[0]!r} holds the number of trips, call it trips; otherwise remove it")
        ends = [roles[name].each(lambda text: find_nodes(network, text)) for name in ENDS]
        trips = roles.numbers("trips", 0, 10**9) if "trips" in roles else 1.0
        routes, length = router.between(*ends), network["length"]
        table = pd.DataFrame({name: roles.texts(name) for name in ENDS}).assign(trips=trips)
        minutes = np.array([each.seconds / 60 for each in routes])
        if np.isinf(minutes).all():
            raise InputError("no road leads from any origin to its destination")
    found = np.isfinite(minutes)
    km = np.array([length[each.roads].sum() / 1000 for each in routes])
    return table.assign(minutes=np.where(found, minutes, np.nan), km=np.where(found, km, np.nan)).round(3), routes


def routed_weights(network: Network, routes: list[Route], trips: Floats) -> Floats:
    """For each turn. Roads that no route leaves keep shares by capacity."""
    source, target = network.turns
    steps = np.concatenate([each.roads[:-1] * len(network) + each.roads[1:] for each in routes])
    amounts = np.repeat(trips, [max(len(each.roads) - 1, 0) for each in routes])
    routed = np.bincount(np.searchsorted(source * len(network) + target, steps), amounts, len(source))
    usual = network.capacity[target] / np.bincount(source, network.capacity[target])[source]
    return routed + usual * np.maximum(UNROUTED * np.bincount(source, routed)[source], 1e-9)
