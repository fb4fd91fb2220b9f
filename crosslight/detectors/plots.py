"""Figures of tables, of imputation and of states."""

from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from crosslight.detectors.imputation import METHODS
from crosslight.detectors.states import UNKNOWN, States
from crosslight.detectors.table import Table
from crosslight.presenting.figures import COLOURS, INK, WIDTH, short
from crosslight.units import HOUR
from crosslight.words import clock, duration

MOST_LABELS = 40
MOST_POINTS = 20_000
MOST_COLUMNS = 3000
NO_DATA = "#e6e8eb"


def _by_station_and_time(table: Table, values: NDArray[Any], **colouring: Any) -> tuple[Figure, Any]:
    stations, days, _ = table.shape
    figure = Figure((WIDTH, 1.3 + 0.13 * np.clip(stations, 5, MOST_LABELS)), layout="constrained")
    axes, rows = figure.subplots(), values.reshape(stations, -1)
    shown = rows[:: -(-stations // MOST_COLUMNS), :: -(-rows.shape[1] // MOST_COLUMNS)]
    image = axes.imshow(
        shown, aspect="auto", interpolation="nearest", extent=(0, days, stations - 0.5, -0.5), **colouring
    )
    named = range(0, stations, -(-stations // MOST_LABELS))
    axes.set_yticks(named, [short(table.stations[each]).replace("\n", " ") for each in named], size=6.5)
    if days == 1:
        axes.set_xticks(np.arange(9) / 8, [clock(3 * HOUR * each) for each in range(9)])
    else:
        marked = range(0, days, -(-days // 8))
        axes.set_xticks(
            marked, [table.days[each].item().strftime("%a %d %b\n%Y") for each in marked], size=7, ha="left"
        )
    return figure, image


def overview(table: Table) -> Figure:
    """The first measure, with gaps in grey."""
    name, cube = next(iter(table.values.items()))
    figure, image = _by_station_and_time(table, cube, cmap=matplotlib.colormaps["viridis"].with_extremes(bad=NO_DATA))
    figure.colorbar(image, label=_label(table, name), aspect=25, pad=0.015)
    return figure


def _label(table: Table, name: str) -> str:
    unit = f"vehicles per {duration(table.interval)}" if name == "flow" else table.units.get(name)
    return f"{name} ({unit})" if unit else name


def errors(results: pd.DataFrame) -> Figure:
    masks, colours = results["mask"].unique(), dict(zip(METHODS, (*COLOURS, INK), strict=True))
    figure = Figure((WIDTH, 4.6), layout="constrained")
    grid = figure.subplots(2, len(masks), sharex=True, sharey="row", squeeze=False)
    for row, score in zip(grid, ("rmse", "mae"), strict=True):
        for axes, mask in zip(row, masks, strict=True):
            for method, cases in results[results["mask"] == mask].groupby("method", sort=False):
                axes.plot(cases["share"], cases[score], "o-", color=colours[str(method)], label=method, markersize=3)
            axes.set(title=mask if score == "rmse" else "", xticks=results["share"].unique())
            axes.grid(True)
        row[0].set_ylabel(score.upper())
        row[0].set_ylim(0, min(results[score].max(), 3 * results[score].median()) * 1.05 or 1)
    figure.supxlabel("readings hidden (%)", size=8)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=len(METHODS))
    return figure


def correlation_analysis(matrix: NDArray[np.floating], stations: NDArray[np.intp]) -> Figure:
    figure = Figure((WIDTH, 3), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(1, 1.2))
    figure.colorbar(left.imshow(matrix, "magma", vmax=1, interpolation="nearest"), aspect=30, label="correlation")
    left.set(xlabel="samples, by station and day", xticks=[], yticks=[])
    pairs, same = np.triu(np.ones(matrix.shape, bool), 1), stations == stations[:, None]
    groups = [matrix[pairs & same], matrix[pairs & ~same]]
    right.hist(
        groups,
        40,
        range=(min(matrix.min(), 0.99), 1),
        stacked=True,
        color=COLOURS[:2],
        label=["the same station", "different stations"],
    )
    right.set(xlabel="correlation between two samples", ylabel="pairs")
    right.legend(loc="upper left")
    return figure


def _state_colours(states: States) -> list[Any]:
    return list(
        matplotlib.colormaps["RdYlBu_r"](
            np.interp(np.linspace(0, 1, len(states.model.names)), [0, 0.4, 0.6, 1], [0.05, 0.3, 0.68, 0.97])
        )
    )


def _state_legend(figure: Figure, states: States) -> None:
    patches = [
        Patch(color=colour, label=name) for colour, name in zip(_state_colours(states), states.model.names, strict=True)
    ]
    figure.legend(handles=patches, loc="outside upper center", ncols=len(patches))


def _scatter(axes: Axes, states: States, x: str, y: str) -> None:
    table, known = states.table, np.flatnonzero(states.codes != UNKNOWN)
    shown = np.random.default_rng(0).choice(known, min(len(known), MOST_POINTS), replace=False)
    values, centres = {name: cube.ravel()[shown] for name, cube in table.values.items()}, states.model.centres
    if x == "density":
        values[x] = values["flow"] / np.maximum(values["speed"], 1e-9)
        centres = centres.assign(density=centres["flow"] / centres["speed"])
        axes.set_xlim(0, 1.1 * np.nanpercentile(values[x], 99.9) or 1)
    axes.scatter(values[x], values[y], 1.5, np.array(_state_colours(states))[states.codes.ravel()[shown]], linewidths=0)
    axes.scatter(centres[x], centres[y], 30, INK, marker="+")
    axes.set(xlabel="flow over speed" if x == "density" else _label(table, x), ylabel=_label(table, y))


def fundamental_diagram(states: States) -> Figure:
    features = states.model.features
    crowding = "occupancy" if "occupancy" in features else "density"
    known = {*features, *["density"] * ({"flow", "speed"} <= set(features))}
    pairs = [pair for pair in ((crowding, "flow"), ("flow", "speed"), (crowding, "speed")) if set(pair) <= known]
    figure = Figure((WIDTH, 2.7), layout="constrained")
    pairs = pairs or [(features[0], features[0])]
    for axes, pair in zip(figure.subplots(1, len(pairs), squeeze=False)[0], pairs, strict=True):
        _scatter(axes, states, *pair)
    _state_legend(figure, states)
    return figure


def states_by_time(states: States) -> Figure:
    colours = ListedColormap([NO_DATA, *_state_colours(states)])
    figure, _ = _by_station_and_time(
        states.table, states.codes, cmap=colours, vmin=-1.5, vmax=len(states.model.names) - 0.5
    )
    _state_legend(figure, states)
    return figure
