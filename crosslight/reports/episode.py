"""Figures of one recorded episode, with the controllers side by side."""

import itertools
from collections.abc import Iterator

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.figure import Figure

from crosslight.experiments.recording import Recording
from crosslight.junction import APPROACHES, TURNS
from crosslight.junction.tables import compile_tables, lane_table
from crosslight.presenting.figures import WIDTH, short
from crosslight.sim.state import HALTING_SPEED

LIGHTS = ListedColormap(["#f3c4c0", "#f2c230", "#2e9e5b"])  # red, yellow, green
SPEEDS = LinearSegmentedColormap.from_list("speeds", ["#c4142b", "#e69f00", "#2f6fb0"])
ARMS = ("#0072B2", "#E69F00", "#56B4E9", "#D55E00")


def _lights(recording: Recording) -> np.ndarray:
    """[movement, second]"""
    return np.transpose([second.moment.lights for second in recording.seconds])


def _queues(recording: Recording) -> np.ndarray:
    """[approach, second]: vehicles standing or in the backlog."""
    lanes = lane_table(compile_tables(recording.junction))
    queues = [
        moment.backlog + np.bincount(moment.cars["lane"][moment.cars["speed"] < HALTING_SPEED], minlength=len(lanes))
        for moment in (second.moment for second in recording.seconds)
    ]
    return (lanes["approach"] == np.arange(len(APPROACHES))[:, None]) @ np.transpose(queues)


def timeline(recordings: list[Recording]) -> Figure:
    movements = recordings[0].junction.movements
    heights = [0.11 * len(movements), 0.75] * len(recordings)
    figure = Figure((WIDTH, 0.7 + sum(heights) + 0.35 * len(recordings)), layout="constrained")
    rows = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    for recording, signal, queue in zip(recordings, rows[::2], rows[1::2], strict=True):
        lights = _lights(recording)
        extent = (0, lights.shape[1], len(movements) - 0.5, -0.5)
        signal.imshow(lights, LIGHTS, vmin=0, vmax=2, aspect="auto", interpolation="none", extent=extent)
        signal.set_yticks(range(len(movements)), [str(each).removesuffix(" through") for each in movements], size=6.5)
        signal.set_title(short(recording.name), loc="left", weight="bold")
        signal.spines[:].set_visible(False)
        signal.tick_params(length=0)
        stack = queue.stackplot(np.arange(lights.shape[1]) + 0.5, _queues(recording), colors=ARMS, linewidth=0)
        queue.set_ylabel("queue")
        queue.grid(True, axis="y")
        if queue is not rows[1]:
            queue.sharey(rows[1])
    rows[1].set_ylim(0, max(_queues(each).sum(axis=0).max() for each in recordings) + 1)
    rows[-1].set_xlabel("time (s)")
    figure.legend(stack, APPROACHES, loc="outside upper right", ncols=4)
    return figure


def time_space(recordings: list[Recording]) -> Figure:
    """Trajectories on the lane that carried the most."""
    junction = recordings[0].junction
    lanes = lane_table(compile_tables(junction))
    seen = np.concatenate([second.moment.cars for second in recordings[0].seconds])
    keys = seen["lane"] * len(TURNS) + seen["turn"]
    lane, turn = divmod(int(np.bincount(keys, minlength=1).argmax()), len(TURNS))
    approach, line = APPROACHES[lanes["approach"][lane]], lanes["stop_line"][lane]
    movement = next((at for at, each in enumerate(junction.movements) if each == (approach, TURNS[turn])), 0)

    figure = Figure((WIDTH, 0.6 + 1.5 * len(recordings)), layout="constrained")
    rows = figure.subplots(len(recordings), sharex=True, sharey=True, squeeze=False)[:, 0]
    speeds = Normalize(0, float(lanes["speed"][lane]))
    for recording, axes in zip(recordings, rows, strict=True):
        cars = [second.moment.cars[second.moment.cars["lane"] == lane] for second in recording.seconds]
        times, flat = np.repeat(np.arange(len(cars)), [*map(len, cars)]), np.concatenate(cars)
        ends = flat["position"] - line
        segments = np.transpose([[times, times + 1], [ends - flat["speed"], ends]], (2, 1, 0))
        paths = LineCollection(list(segments), array=flat["speed"], norm=speeds, cmap=SPEEDS, linewidth=0.8)
        axes.add_collection(paths)
        start = 0
        for light, spell in itertools.groupby(_lights(recording)[movement].tolist()):
            length = len(list(spell))
            axes.hlines(0, start, start + length, color=("#d62728", "#f2c230", "#2e9e5b")[light], linewidth=3)
            start += length
        axes.set(xlim=(0, len(cars)), ylim=(-line, line / 3))
        axes.set_title(short(recording.name), loc="left", weight="bold")
    rows[-1].set_xlabel("time (s)")
    figure.supylabel(f"metres past the {approach} stop line", size=8)
    figure.colorbar(paths, ax=list(rows), label="speed (m/s)", aspect=40, pad=0.015)
    return figure


def figures(recordings: list[Recording]) -> Iterator[tuple[str, str, Figure]]:
    yield "timeline", "Each movement's light, and below it the vehicles standing on each arm.", timeline(recordings)
    yield "time-space", "A line for each vehicle; the bar is the light at the stop line.", time_space(recordings)
