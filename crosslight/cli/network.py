"""The arguments of `crosslight network`. Its work is in `network_commands`."""

import argparse
import functools
import importlib
from pathlib import Path
from typing import Any

from crosslight.cli.options import add_group, add_names, add_output, assignment
from crosslight.cli.table_options import add_table_options

PLACE = "a node's id, a junction's such as J3, or LAT,LON (@LAT,LON if it begins with a minus)"


def _run(name: str, options: argparse.Namespace) -> None:
    getattr(importlib.import_module("crosslight.cli.network_commands"), name.replace("-", "_"))(options)


def _add_map(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "map", metavar="MAP", help="a .osm or .graphml file, a table of links, a place, or bbox:WEST,SOUTH,EAST,NORTH"
    )
    group = parser.add_argument_group("the map")
    group.add_argument("--driving-side", choices=["left", "right"], help="default: what the map shows")
    group.add_argument("--column", action="append", type=assignment, metavar="ROLE=HEADING", help="of a table of links")
    group.add_argument("--overpass", metavar="URL", help="the server to download from")
    group.add_argument("--nominatim", metavar="URL", help="the server that finds a place")


def _add_model(parser: argparse.ArgumentParser, trips: str = "whose routes set the turning shares") -> None:
    group = parser.add_argument_group("the model")
    group.add_argument(
        "--fit", type=Path, metavar="DIR", help="what `network fit` wrote; default: the uncalibrated model"
    )
    group.add_argument("--matrix", type=Path, metavar="FILE", help="the 8×8 matrix, laid out as the fit's matrix.csv")
    group.add_argument("--day", choices=["weekday", "weekend"], help="default weekday")
    group.add_argument("--load", type=float, metavar="X", help="a factor on all trips; default 1")
    group.add_argument("--minutes", type=float, metavar="M", help="in a slot of the results; default 15")
    group.add_argument("--od", type=Path, metavar="FILE", help=f"a table of origin, destination and trips, {trips}")


def _add_stations(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stations",
        type=Path,
        metavar="FILE",
        help="each station's road, or its lat, lon and bearing; default: stations are named after roads",
    )


def register(commands: Any) -> None:
    group = add_group(commands, "network", "model a district's traffic, and take a junction's demand from it")

    def add(name: str, purpose: str, out: str, required: bool = True) -> argparse.ArgumentParser:
        parser = group(name, purpose, functools.partial(_run, name))
        _add_map(parser)
        add_output(parser, "DIR", f"the folder for {out}", required)
        return parser

    parser = add("info", "list a map's roads and signalised junctions", "a map and the tables of ids", False)
    parser.add_argument("--json", action="store_true", help="print JSON")

    parser = add("simulate", "run a day of traffic", "congestion maps, still and animated, and the series")
    parser.add_argument("--model", choices=["road-type", "random-walk"], default="road-type")
    _add_model(parser)

    parser = add("fit", "calibrate the model on congestion, speeds or counts", "the fitted model and its report")
    parser.add_argument(
        "tables", nargs="+", type=Path, metavar="TABLE", help="detector tables; each is read on its own"
    )
    _add_stations(parser)
    parser.add_argument("--held-out", type=int, metavar="DAYS", help="the last days, only scored; default 3 in 10")
    parser.add_argument("--steps", type=int, metavar="N", help="of gradient descent over the whole day; default 10")
    parser.add_argument("--seed", type=int, metavar="N", help="default 0")
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")
    add_table_options(parser)

    parser = add("weak-spots", "rank the roads that jam, and try a change", "the ranking and its maps")
    add_names(parser, "--add-lane", "ids of roads that get one more lane")
    add_names(parser, "--close", "ids of roads to close")
    _add_model(parser)

    parser = add("route", "find the fastest way under the traffic", "the routes and a map", False)
    parser.add_argument("--from", dest="origin", metavar="PLACE", help=PLACE)
    parser.add_argument("--to", dest="destination", metavar="PLACE")
    parser.add_argument("--at", metavar="HH:MM", help="take the model's congestion then; default: empty roads")
    parser.add_argument(
        "--states", type=Path, metavar="FILE", help="from `detectors states`, for the roads that have stations"
    )
    parser.add_argument("--date", metavar="YYYY-MM-DD", help="of those states; default: their last")
    _add_stations(parser)
    _add_model(parser, "to route in the place of --from and --to")

    parser = add("demand", "write a junction and its day of traffic, to train on", "junction.yaml and demand.csv")
    parser.add_argument(
        "--junction", required=True, metavar="ID", help="as `network info` lists it, or one of its nodes"
    )
    _add_model(parser)
