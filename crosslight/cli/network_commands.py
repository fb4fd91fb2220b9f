"""What the commands of `crosslight network` do and print. Those that need no simulation load no torch."""

import argparse
import json
import shlex
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crosslight import writing
from crosslight.cli.options import given
from crosslight.cli.table_options import table_options
from crosslight.detectors import read_table
from crosslight.errors import InputError
from crosslight.junction.yaml_file import to_yaml
from crosslight.network import Network, load_network, pages, trips, upstream
from crosslight.network import weak_spots as planning
from crosslight.network.day import AT_CAPACITY, CONGESTED
from crosslight.network.junctions import find_site
from crosslight.network.parameters import Parameters, default_parameters, load_parameters, read_matrix
from crosslight.network.routing import Router
from crosslight.network.states import from_states
from crosslight.presenting.spreadsheets import write_table
from crosslight.sheets.times import second_of_day
from crosslight.words import some

JUNCTION_FILES = ("junction.yaml", "demand.csv")


def _network(options: argparse.Namespace, files: tuple[str, ...]) -> Network:
    if options.out is not None:
        writing.require_free(options.out, files, options.overwrite)
    return load_network(
        options.map, columns=dict(options.column or ()), **given(options, "driving_side", "overpass", "nominatim")
    )


def _parameters(options: argparse.Namespace, network: Network) -> Parameters:
    parameters = default_parameters(network) if options.fit is None else load_parameters(options.fit, network)
    return parameters if options.matrix is None else replace(parameters, matrix=read_matrix(options.matrix))


def _routed(router: Router, options: argparse.Namespace) -> tuple[pd.DataFrame, Any]:
    table, routes = trips.route_trips(router, options.od)
    if lost := table["minutes"].isna().sum():
        print(f"{lost:,} of the {len(table):,} pairs in {options.od} have no route.")
    return table, routes


def _day(options: argparse.Namespace, network: Network, parameters: Parameters, routed: bool = True) -> Any:
    from crosslight.network.simulation import simulate

    weights = None
    if routed and options.od is not None:
        table, routes = _routed(Router(network), options)
        weights = trips.routed_weights(network, routes, table["trips"].to_numpy())
    return simulate(network, parameters, weights=weights, **given(options, "day", "load", "minutes"))


def _show(table: pd.DataFrame) -> None:
    if len(table):
        print(f"\n{table.to_string(index=False, max_colwidth=60)}")


def info(options: argparse.Namespace) -> None:
    network = _network(options, pages.FILES["info"])
    junctions, types = upstream.junctions_table(network), pages.by_type(network)
    report = options.out and pages.write_info(network, junctions, options.out)
    if options.json:
        sizes = {"roads": len(network), "signals": network.signals, "turns": len(network.turns.source)}
        lists = {"types": types.to_dict("records"), "junctions": junctions.to_dict("records"), "notes": network.notes}
        print(json.dumps(sizes | {"driving_side": network.driving_side} | lists, indent=2))
        return
    print(pages.summary(network), *network.notes, sep="\n")
    _show(types)
    _show(junctions.drop(columns=["lat", "lon"]))
    print(f"\nMap: {report}" if report else "\nFor a map and the roads' ids, add --out DIR.")


def simulate(options: argparse.Namespace) -> None:
    if options.model == "random-walk" and (unused := given(options, "fit", "matrix", "day", "load", "od")):
        raise InputError(f"the random walk takes no --{next(iter(unused))}")
    network = _network(options, pages.FILES["simulate"])
    from crosslight.network.simulation import random_walk

    is_walk = options.model == "random-walk"
    day = (
        random_walk(network, **given(options, "minutes"))
        if is_walk
        else _day(options, network, _parameters(options, network))
    )
    print(pages.summary(network))
    _show(pages.totals(day))
    print(f"\nReport: {pages.write_day(day, options.out)}")


def fit(options: argparse.Namespace) -> None:
    network = _network(options, pages.FILES["fit"])
    tables = [read_table(path, **table_options(options)) for path in options.tables]
    print(pages.summary(network), *(table.summary() for table in tables), sep="\n", flush=True)
    from crosslight.network import fitting

    found = fitting.fit(
        network, tables, progress_bar=not options.quiet, **given(options, "stations", "held_out", "steps", "seed")
    )
    print(
        "",
        *found.notes,
        "\nRMSE one step ahead:",
        found.scores.to_string(float_format="{:.4g}".format),
        "",
        *found.findings(),
        sep="\n",
    )
    print(f"\nReport: {pages.write_fit(found, options.out)}")


def weak_spots(options: argparse.Namespace) -> None:
    network = _network(options, pages.FILES["weak-spots"])
    parameters, change, edits = _parameters(options, network), None, given(options, "add_lane", "close")
    other = planning.changed(network, **edits) if edits else None
    day = _day(options, network, parameters)
    ranking = planning.rank(day)
    if not day.jams.any():
        load = 1.2 * (options.load or 1) * max(AT_CAPACITY / max(day.congestion.max(), 0.01), 1)
        print(f"No road is ever congested, so these are the fullest. To see what gives way, try --load {load:.1f}")
    _show(ranking.head(pages.SHOWN).drop(columns=["length_m", "speed_kmh"]))
    if other is not None:
        if closed := network.roads.index.difference(other.roads.index).tolist():
            print(f"\nClosed {some(closed)}. Trips that start there are not made, which itself eases the other roads.")
        after = _day(options, other, parameters)
        change = (
            after,
            planning.compare(day, after),
            np.array([network.road(each) for ids in edits.values() for each in ids]),
        )
        _show(change[1].reset_index())
    print(f"\nReport: {pages.write_weak_spots(day, ranking, change, options.out)}")


def _congestion(options: argparse.Namespace, network: Network) -> Any:
    if options.states is None and (unused := given(options, "stations", "date")):
        raise InputError(f"--{next(iter(unused))} needs --states")
    if options.at is None:
        if unused := given(options, "states", "fit", "matrix", "day", "load"):
            raise InputError(f"--{next(iter(unused))} needs a time of day: add --at HH:MM")
        return np.zeros(len(network))
    second, day = second_of_day(options.at), _day(options, network, _parameters(options, network), routed=False)
    if options.states is None:
        return day.congestion[day.slot(second)]
    congestion, notes = from_states(
        network, options.states, options.stations, second, options.date, day.congestion[day.slot(second)]
    )
    print(*notes, sep="\n")
    return congestion


def route(options: argparse.Namespace) -> None:
    if len(given(options, "origin", "destination")) != (0 if options.od else 2):
        raise InputError("give --from and --to, or else a table with --od")
    network = _network(options, pages.FILES["route"])
    router = Router(network, congestion := _congestion(options, network))
    if options.od is not None:
        table, routes = _routed(router, options)
        print(table.to_string(index=False, max_rows=30))
        if options.out is not None:
            write_table(
                table.assign(roads=[" ".join(network.roads.index[each.roads]) for each in routes]),
                options.out / "routes.csv",
            )
            print(f"\nWrote {options.out / 'routes.csv'}")
        return
    seconds, roads = router.route(options.origin, options.destination)
    table = network.table().assign(seconds=router.times.round(1)).iloc[roads]
    print(finding := f"{seconds / 60:.1f} minutes, {table['length_m'].sum() / 1000:.2f} km")
    _show(table)
    if options.out is not None:
        print(f"\nReport: {pages.write_route(network, congestion, finding, table, roads, options.out)}")


def demand(options: argparse.Namespace) -> None:
    network = _network(options, JUNCTION_FILES)
    site = find_site(network, options.junction)
    junction, (junction_file, demand_file) = upstream.junction_of(site), (options.out / name for name in JUNCTION_FILES)
    day = _day(options, network, _parameters(options, network))
    table = upstream.demand_of(site, day)
    write_table(table, demand_file)
    writing.write_text(junction_file, to_yaml(junction))
    print(f"{junction.name}. {network.notes[0]}", "The model is not calibrated: see --fit." * (options.fit is None))
    _show(upstream.arms_table(site, table))
    if jammed := network.roads.index[site.entering][
        (day.congestion[:, site.entering] > CONGESTED).any(axis=0)
    ].tolist():
        print(f"\nAt times the model jams {some(jammed)}. The demand is then what its lights pass, not all that waits.")
    files = f"--junction {shlex.quote(str(junction_file))} --demand {shlex.quote(str(demand_file))}"
    print(f"\nNext: crosslight train configs/turns.yaml {files} --out RUN")
