"""A sweep's tables and page."""

import itertools
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from crosslight.experiments.labels import REFERENCE
from crosslight.experiments.statistics import LEVEL
from crosslight.presenting.figures import COLOURS, GREY, INK, WIDTH, short, style
from crosslight.presenting.pages import Section, write_page
from crosslight.presenting.spreadsheets import write_table
from crosslight.sweeps.scoring import Summary

DRAWN = 40  # variants at most


def _intervals(summary: Summary) -> Figure:
    table = summary.variants.head(DRAWN)
    figure, rows = Figure((WIDTH, 0.8 + 0.32 * len(table)), layout="constrained"), np.arange(len(table))
    axes = figure.subplots()
    colours = list(itertools.islice(itertools.chain(COLOURS, itertools.repeat(GREY)), len(table)))
    axes.hlines(rows, table["iqm_low"], table["iqm_high"], colors=colours, linewidth=6, alpha=0.45)
    axes.scatter(table["iqm"], rows, s=18, c=colours, zorder=3)
    axes.axvline(1, color=INK, linewidth=0.7, linestyle="--")
    axes.set_yticks(rows, [short(name) for name in table["variant"]])
    axes.set(ylim=(len(table) - 0.4, -0.6), xlabel=f"delay relative to {REFERENCE}; lower is better")
    axes.grid(True, axis="x")
    return figure


def _learning(summary: Summary) -> Figure:
    figure = Figure((WIDTH, 3), layout="constrained")
    axes, lines, names = figure.subplots(), [], summary.variants["variant"][: len(COLOURS)]
    for name, colour in zip(names, COLOURS, strict=False):
        curve = summary.curves[summary.curves["variant"] == name]
        lines += axes.plot(curve["steps"] / 1e6, curve["value"], "o-", markersize=3, color=colour)
        axes.fill_between(curve["steps"] / 1e6, curve["low"], curve["high"], color=colour, alpha=0.2, linewidth=0)
    axes.axhline(1, color=INK, linewidth=0.7, linestyle="--")
    axes.set(xlabel="decisions (millions)", ylabel="validation score", xlim=(0, None))
    axes.grid(True)
    figure.legend(lines, [short(name) for name in names], loc="outside right upper")
    return figure


def findings(summary: Summary) -> list[str]:
    if not summary.comparable:
        return [
            "The variants differ in junction, sensors, decision interval or own demand. Each is scored against the "
            "baseline under its own conditions, so a lower figure does not make it the better agent."
        ]
    best = summary.variants.iloc[0]
    lines = [f"{best['variant']} has the lowest interquartile mean: {best['iqm']:.3f} of {REFERENCE}'s delay."]
    if best["seeds"] < 3:
        return [*lines, "Fewer than three seeds say little about the variation between runs."]
    if overlapping := int((summary.variants["iqm_low"][1:] <= best["iqm_high"]).sum()):
        lines.append(f"Its interval overlaps that of {overlapping} of the others.")
    return lines


def write_report(summary: Summary, folder: Path) -> Path:
    write_table(summary.variants.round(4), folder / "variants.csv")
    write_table(summary.runs.round(4), folder / "runs.csv")
    method = (
        f"The interquartile mean (iqm) is over all seeds and demands, of mean delay relative to {REFERENCE} on "
        f"held-out episodes. Bars are {LEVEL}% stratified bootstrap intervals. "
        "A run's score is the geometric mean of its ratios."
    )
    sections = [Section("Over training seeds", method, summary.variants.round(3), "variants.png")]
    with style():
        pictures = {"variants.png": _intervals(summary)}
        if len(summary.curves):
            text = f"The best variants on validation episodes: the iqm over seeds, with its {LEVEL}% interval."
            sections.append(Section("Learning", text, picture="learning.png"))
            pictures["learning.png"] = _learning(summary)
        return write_page(folder, "Crosslight sweep", findings(summary), summary.notes, sections, pictures)
