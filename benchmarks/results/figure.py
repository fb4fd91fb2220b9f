"""The results page's picture: every controller's score in both simulators, and how the agents learn."""

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from crosslight.experiments.labels import REFERENCE
from crosslight.presenting.figures import COLOURS, GREY, INK, WIDTH, render, style


def _plain_log(axis, ticks):
    axis.set(ticks=ticks, major_formatter="{x:g}", minor_formatter=NullFormatter())


def _scores(axes, scores, colours):
    rows = scores.sort_values("SUMO", na_position="first")
    shades = [colours.get(name, GREY) for name in rows.index]
    axes.scatter(rows["emulator"], range(len(rows)), s=34, c=shades, label="emulator")
    axes.scatter(rows["SUMO"], range(len(rows)), s=60, c=INK, marker="|", linewidths=1, label="SUMO")
    axes.axvline(1, color=INK, linewidth=0.7, linestyle="--", zorder=0)
    axes.set_yticks(range(len(rows)), rows.index)
    axes.set(xscale="log", ylim=(len(rows) - 0.5, -0.5), xlabel=f"delay over {REFERENCE}'s")
    _plain_log(axes.xaxis, [0.8, 1, 1.5, 2, 3, 4])
    axes.grid(True, axis="y")
    axes.legend(loc="upper right").legend_handles[0].set_color(GREY)


def _learning(axes, curves, colours):
    for name, each in curves.items():
        for seed, curve in enumerate(each):
            axes.plot(
                curve["seconds"] / 60, curve["score"], color=colours[name], linewidth=1, label=None if seed else name
            )
    axes.axhline(1, color=INK, linewidth=0.7, linestyle="--")
    axes.set(xscale="log", ylim=(0.85, 1.12), xlabel="minutes of training", ylabel="validation score")
    _plain_log(axes.xaxis, [0.2, 0.5, 1, 2, 5, 10, 30])
    axes.legend(loc="upper left")


def draw(scores, curves):
    """A PNG. `scores` has a column for each simulator, and `curves` the runs of each agent."""
    with style():
        figure, colours = Figure((WIDTH, 3.2), layout="constrained"), dict(zip(curves, COLOURS, strict=False))
        left, right = figure.subplots(1, 2)
        _scores(left, scores, colours)
        _learning(right, curves, colours)
        return render(figure, "png")
