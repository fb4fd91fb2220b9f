"""The folders that the network's commands write."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from crosslight.network import drawing
from crosslight.network.day import Day
from crosslight.network.parameters import DAYS, MODEL_FILE, matrix_frame
from crosslight.network.roads import TYPES, Floats, Indices, Network
from crosslight.presenting.figures import COLOURS, WIDTH, style
from crosslight.presenting.pages import REPORT, Section, write_page
from crosslight.presenting.spreadsheets import write_table
from crosslight.words import clock, counted

if TYPE_CHECKING:  # it loads torch
    from crosslight.network.fitting import Fit

FILES = {
    "info": ("roads.csv", "junctions.csv", "map.png", REPORT),
    "simulate": ("roads.csv", "day.parquet", "peak.png", "day.gif", "day.png", REPORT),
    "fit": (MODEL_FILE, "matrix.csv", "entries.csv", "scores.csv", "parameters.png", "observed.png", REPORT),
    "weak-spots": ("weak-spots.csv", "weak-spots.png", "change.csv", "change.png", REPORT),
    "route": ("route.csv", "routes.csv", "route.png", REPORT),
}
SHOWN = 15  # roads


def _page(
    folder: Path,
    network: Network,
    title: str,
    findings: Iterable[str],
    sections: list[Section],
    drawn: Mapping[str, Callable[[], Figure | bytes]],
    notes: Iterable[str] = (),
) -> Path:
    """A network without coordinates gets no maps."""
    with style():
        pictures = {
            name: draw()
            for name, draw in drawn.items()
            if network.has_coordinates or name in ("day.png", "parameters.png")
        }
        shown = [each if each.picture in pictures else each._replace(picture="") for each in sections]
        return write_page(
            folder,
            f"{title}: {network.name}",
            findings,
            notes,
            [each for each in shown if each.picture or each.table is not None],
            pictures,
        )


def by_type(network: Network) -> pd.DataFrame:
    roads = network.table().assign(km=network["length"] / 1000, holds=network.storage)
    table = roads.groupby("type").agg(
        roads=("road", "size"), km=("km", "sum"), lanes=("lanes", "mean"), holds=("holds", "sum")
    )
    return table.reindex([name for name in TYPES if name in table.index]).round(1).astype({"holds": int}).reset_index()


def summary(network: Network) -> str:
    sizes = (
        counted(len(network), "directed road"),
        counted(len(network.turns.source), "turn"),
        counted(network.signals, "signalised junction"),
    )
    return f"{network.name}: {', '.join(sizes)}."


def write_info(network: Network, junctions: pd.DataFrame, folder: Path) -> Path:
    write_table(network.table(), folder / "roads.csv")
    write_table(junctions, folder / "junctions.csv")
    sections = [
        Section("Map", picture="map.png"),
        Section("Roads", table=by_type(network)),
        Section("Signalised junctions", table=junctions),
    ]
    return _page(
        folder,
        network,
        "Roads",
        [summary(network)],
        sections,
        {"map.png": lambda: drawing.overview(network, junctions)},
        network.notes,
    )


def totals(day: Day) -> pd.DataFrame:
    return pd.DataFrame(
        {"over the day": list(day.totals()), "total": [f"{each:,.0f}" for each in day.totals().values()]}
    )


def write_day(day: Day, folder: Path) -> Path:
    network, (slots, roads) = day.network, day.flow.shape
    peaks = {
        "peak_congestion": day.congestion.max(axis=0).astype(float).round(3),
        "peak_flow_per_hour": day.flow.max(axis=0).round(),
    }
    write_table(network.table().assign(**peaks), folder / "roads.csv")
    series: dict[str, Any] = {
        "time": pd.Categorical.from_codes(
            np.repeat(np.arange(slots), roads), pd.Index([clock(slot * day.interval) for slot in range(slots)])
        ),
        "road": pd.Categorical.from_codes(np.tile(np.arange(roads), slots), network.roads.index),
    }
    write_table(
        pd.DataFrame(series | {"congestion": day.congestion.ravel(), "flow_per_hour": day.flow.ravel()}),
        folder / "day.parquet",
    )
    peak = int((day.congestion @ network.storage).argmax())
    drawn: dict[str, Any] = {
        "peak.png": lambda: drawing.congestion_map(network, day.congestion[peak], f"At {clock(peak * day.interval)}"),
        "day.gif": lambda: drawing.animation(day),
        "day.png": lambda: drawing.day_chart(day),
    }
    sections = [
        Section("The busiest moment", picture="peak.png"),
        Section("The day", picture="day.gif"),
        Section("Totals", table=totals(day), picture="day.png"),
    ]
    return _page(folder, network, "A day of traffic", [], sections, drawn)


def _parameters_figure(fit: "Fit") -> Figure:
    figure = Figure((WIDTH, 3.1), layout="constrained")
    left, right = figure.subplots(1, 2)
    sure = fit.entries["determined"].to_numpy().reshape(fit.parameters.matrix.shape)
    left.imshow(np.where(sure, fit.parameters.matrix, np.nan), "YlGnBu", vmin=0, vmax=1.8)
    for (row, column), value in np.ndenumerate(fit.parameters.matrix):
        left.text(column, row, f"{value:.2f}" if sure[row, column] else "·", ha="center", va="center", size=6.5)
    left.set_xticks(range(len(TYPES)), TYPES, rotation=45, ha="right")
    left.set(yticks=range(len(TYPES)), yticklabels=list(TYPES), xlabel="to", ylabel="from")
    for name, profile, colour in zip(DAYS, fit.parameters.profile, COLOURS, strict=False):
        right.plot([*profile, profile[0]], color=colour, label=name)
    right.set(xlabel="hour", ylabel="trips, relative", xticks=range(0, 25, 4), xlim=(0, 24), ylim=0)
    right.legend()
    return figure


def write_fit(fit: "Fit", folder: Path) -> Path:
    network, observed = fit.network, np.zeros(len(fit.network))
    fit.parameters.save(folder)
    write_table(matrix_frame(fit.parameters.matrix.round(4)), folder / "matrix.csv")
    write_table(fit.entries.round(4), folder / "entries.csv")
    write_table(fit.scores.reset_index(), folder / "scores.csv")
    for series in fit.observations.series.values():
        observed[series.roads] = 1
    unsure = fit.entries[~fit.entries["determined"] & fit.entries["error"].notna()][["from", "to", "value", "why not"]]
    sections = [
        Section(
            "Forecasts one step ahead",
            "RMSE. Flows are in vehicles an hour.",
            fit.scores.map("{:.4g}".format).reset_index(),
        ),
        Section(
            "The matrix and the profile", "A dot is an entry that the data cannot determine.", picture="parameters.png"
        ),
        Section(
            "Entries that the data cannot determine", "Besides those for which the map has no turn.", unsure.round(2)
        ),
        Section("Observed roads", picture="observed.png"),
    ]
    drawn = {
        "parameters.png": lambda: _parameters_figure(fit),
        "observed.png": lambda: drawing.chosen_map(network, observed > 0),
    }
    return _page(folder, network, "Calibration", fit.findings(), sections, drawn, fit.notes)


def write_weak_spots(
    day: Day, ranking: pd.DataFrame, change: tuple[Day, pd.DataFrame, Indices] | None, folder: Path
) -> Path:
    network, top = day.network, ranking.head(SHOWN)
    write_table(ranking, folder / "weak-spots.csv")
    drawn = {
        "weak-spots.png": lambda: drawing.congestion_map(
            network, day.congestion.max(axis=0), "Each road at its worst", top.index.to_numpy()
        )
    }
    sections = [
        Section(
            "Weak spots",
            "Numbers on the map are ranks.",
            top.set_axis(range(1, len(top) + 1)).rename_axis("rank").reset_index(),
            "weak-spots.png",
        )
    ]
    for name in ("change.csv", "change.png"):
        (folder / name).unlink(missing_ok=True)  # of an earlier run, which this one overwrites
    if change is not None:
        after, comparison, marked = change
        write_table(comparison.reset_index(), folder / "change.csv")
        drawn["change.png"] = lambda: drawing.change_map(day, after, marked)
        sections.append(Section("Before and after the change", table=comparison.reset_index(), picture="change.png"))
    return _page(folder, network, "Weak spots", [], sections, drawn)


def write_route(
    network: Network, congestion: Floats, finding: str, table: pd.DataFrame, roads: Indices, folder: Path
) -> Path:
    write_table(table, folder / "route.csv")
    drawn = {"route.png": lambda: drawing.route_map(network, congestion, finding, roads)}
    return _page(folder, network, "Route", [finding], [Section("Roads", table=table, picture="route.png")], drawn)
