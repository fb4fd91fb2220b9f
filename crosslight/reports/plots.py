"""The report's figures."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from crosslight.experiments.results import Results
from crosslight.experiments.statistics import LEVEL, Estimate
from crosslight.presenting.figures import COLOURS, GREY, INK, WIDTH, short


def colours(results: Results) -> dict[str, str]:
    own = dict(zip(results.own, itertools.cycle(COLOURS)))
    return dict.fromkeys(results.controllers, GREY) | {results.reference: INK} | own


def _scale_x(axes: Axes, values: Sequence[float]) -> None:
    """Logarithmic where the values span a wide range."""
    positive = [value for value in values if value > 0]
    spread = max(positive) / min(positive) if positive else 1
    if spread > 3:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if spread > 100 else (1, 3) if spread > 12 else (1, 2, 5)))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.grid(True)


def _dots(axes: Axes, results: Results, names: list[str], estimates: list[Estimate]) -> None:
    """A row for each controller, the first on top."""
    palette, rows = [colours(results)[name] for name in names], np.arange(len(names))
    values, lows, highs = np.transpose(estimates)
    axes.hlines(rows, lows, highs, colors=palette, linewidth=1.3)
    axes.scatter(values, rows, s=14, c=palette, zorder=3)
    axes.set_yticks(rows, [short(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    _scale_x(axes, values.tolist())


def scores(results: Results) -> Figure:
    names = results.ranking()
    figure = Figure((WIDTH, 0.9 + 0.2 * len(names)), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, metric, title in zip(panels, ("delay_mean", "delay_p95"), ("Mean", "95th-percentile"), strict=True):
        estimates = [results.score(name, metric) for name in names]
        _dots(axes, results, names, estimates)
        axes.axvline(1, color=INK, linewidth=0.7, linestyle="--")
        for row, estimate in enumerate(estimates):
            place = (np.fmax(estimate.value, estimate.high), row)
            text = axes.annotate(
                f"{estimate.value:.2f}", place, (5, 0), textcoords="offset points", va="center", size=7
            )
            text.set_bbox({"facecolor": "white", "linewidth": 0, "pad": 0.5})
        axes.margins(x=0.12)
        axes.set(title=f"{title} delay", xlabel=f"relative to {short(results.reference)}")
    return figure


def delays(results: Results) -> Figure:
    names, count = results.ranking(), len(results.demands)
    columns = min(count, 4)
    rows = math.ceil(count / columns)
    figure = Figure((WIDTH, 0.25 + rows * (0.6 + 0.16 * len(names))), layout="constrained")
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    means = [results.means(name) for name in names]
    for index, demand in enumerate(results.demands):
        _dots(panels[index], results, names, [each[index] for each in means])
        panels[index].set_title(short(demand))
        if index % columns:
            panels[index].set_yticklabels([])
    for spare in panels[count:]:
        spare.remove()
    figure.supxlabel("mean delay per vehicle (s)", size=8)
    return figure


def differences(results: Results, names: list[str]) -> Figure:
    figure = Figure((WIDTH, 2.6), layout="constrained")
    axes, width = figure.subplots(), 0.7 / len(names)
    places = np.arange(len(results.demands))
    bars: list[Any] = []
    for index, name in enumerate(names):
        value, low, high = 100 * (np.transpose(results.ratios(name)) - 1)
        errors = np.maximum([value - low, high - value], 0)
        offset, colour = (index - (len(names) - 1) / 2) * width, colours(results)[name]
        bars.append(axes.bar(places + offset, value, width, yerr=errors, color=colour, error_kw={"linewidth": 0.9}))
    axes.axhline(0, color=INK, linewidth=0.7)
    axes.set_xticks(places, [short(demand) for demand in results.demands], rotation=90 * (len(places) > 8))
    axes.set_xlim(-0.75, len(places) - 0.25)
    axes.set_ylabel(f"delay against\n{short(results.reference)} (%)")
    axes.grid(True, axis="y")
    figure.legend(bars, [short(name) for name in names], loc="outside upper center", ncols=min(len(names), 5))
    return figure


def learning(results: Results, curves: dict[str, pd.DataFrame]) -> Figure:
    figure = Figure((WIDTH, 2.4), layout="constrained")
    axes = figure.subplots()
    lines = [
        axes.plot(curve["steps"] / 1e6, curve["score"], "o-", markersize=3, color=colours(results)[name])[0]
        for name, curve in curves.items()
    ]
    lines.append(axes.axhline(1, color=INK, linewidth=0.7, linestyle="--"))
    axes.set(xlabel="decisions (millions)", ylabel="validation score", xlim=(0, None))
    if max(curve["score"].max() for curve in curves.values()) > 2:
        axes.set_ylim(0.9 * min(1, *(curve["score"].min() for curve in curves.values())), 2)
    axes.grid(True)
    figure.legend(lines, [*map(short, curves), "actuated-tuned"], loc="outside upper center", ncols=5)
    return figure


def figures(results: Results) -> Iterator[tuple[str, str, Figure]]:
    """A name, a caption and a figure for each thing that these results can show."""
    bars = f"Lines are {LEVEL}% paired bootstrap intervals."
    if math.isfinite(results.score(results.reference).value):
        yield "scores", f"Geometric mean over the demands; lower is better. {bars}", scores(results)
        if own := [name for name in results.own if name != results.reference]:
            yield ("differences", f"Below zero is less delay than the reference. {bars}", differences(results, own))
    yield "delays", f"Each demand has its own axis. Lines are {LEVEL}% bootstrap intervals.", delays(results)
    if results.curves:
        caption = "The score during training, on validation episodes that this evaluation does not use."
        yield "learning", caption, learning(results, results.curves)
