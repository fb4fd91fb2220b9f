"""Maps of a network, still and moving."""

import io
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from PIL import Image, ImageDraw, ImageFont

from crosslight.lines import distances
from crosslight.network.day import Day
from crosslight.network.geometry import along
from crosslight.network.roads import LAST_MAJOR, TYPES, Floats, Indices, Network
from crosslight.presenting.figures import COLOURS, GREY, INK, WIDTH
from crosslight.units import HOUR
from crosslight.words import clock

CONGESTION = LinearSegmentedColormap.from_list("congestion", ["#d5dbe1", "#4a9fd8", "#f2c230", "#d7301f", "#5c0011"])
SCALE = PowerNorm(0.6, 0, 1)  # most roads are nearly empty
TYPE_COLOURS = ("#7b3294", "#CC79A7", "#D55E00", "#E69F00", "#0072B2", "#9aa1a9", "#c3c8ce", "#dde0e4")
WIDTHS = np.array([1.6, 1.5, 1.3, 1.1, 0.9, 0.55, 0.45, 0.4])  # points, by type
FRAME_WIDTH, FRAME_MILLISECONDS, MOST_FRAMES = 900, 160, 72
LEVELS = 24


def _sided(network: Network) -> tuple[list[Floats], Floats, Floats]:
    """Each road's line, moved to its own side so that both directions show; and the map's corner and size."""
    points, counts = np.concatenate(network.lines), np.array([len(line) for line in network.lines])
    corner, size = points.min(axis=0), np.maximum(np.ptp(points, axis=0), max(np.ptp(points, axis=0).max() / 3, 1))
    steps = np.diff(points, axis=0, append=points[-1:])
    steps[counts.cumsum() - 1] = steps[counts.cumsum() - 2]
    side = (
        steps[:, ::-1] * (1, -1) / (np.hypot(*steps.T)[:, None] + 1e-9) * (1 if network.driving_side == "right" else -1)
    )
    return np.split(points + side * size.max() / 650, counts.cumsum()[:-1]), corner - size * 0.02, size * 1.04


def _map(network: Network, order: Indices, widen: Any = 1, **colouring: Any) -> tuple[Figure, Axes, LineCollection]:
    """Roads are drawn in `order`, which `colouring` has already."""
    lines, corner, size = _sided(network)
    figure = Figure((WIDTH, WIDTH * np.clip(size[1] / size[0], 0.4, 1.1) + 0.5), layout="constrained")
    widths = (WIDTHS[network["type"]] * widen * np.clip((3000 / len(network)) ** 0.3, 0.4, 2))[order]
    axes = figure.subplots()
    roads = LineCollection([lines[each] for each in order], linewidths=widths, capstyle="round", **colouring)
    axes.add_collection(roads)
    axes.set(xlim=(corner[0], corner[0] + size[0]), ylim=(corner[1], corner[1] + size[1]), aspect="equal")
    axes.set_axis_off()
    bar = 10 ** np.floor(np.log10(size[0] / 3))
    axes.plot(corner[0] + np.array([0, bar]), [corner[1]] * 2, color=INK, linewidth=2, clip_on=False)
    axes.annotate(f"{bar / 1000:g} km", tuple(corner), (0, 3), textcoords="offset points", size=6.5)
    axes.text(1, 0, network.credit, transform=axes.transAxes, ha="right", size=6, color=GREY)
    return figure, axes, roads


def _mark(axes: Axes, points: Floats, labels: Any, colours: Any = INK) -> None:
    axes.scatter(points[:, 0], points[:, 1], s=12, c=colours, edgecolors="white", linewidths=0.5, zorder=3)
    halo, size = [withStroke(linewidth=1.5, foreground="white")], 7.5 if len(points) < 40 else 5
    for point, label in list(zip(points, labels, strict=True))[:500]:
        axes.annotate(label, tuple(point), (2, 2), textcoords="offset points", size=size, path_effects=halo, zorder=4)


def _places(network: Network, roads: Indices) -> Floats:
    """Two thirds along each road, which keeps apart a street's two directions, and the roads into one junction."""
    lines = [network.lines[each] for each in roads]
    return np.array([along(line, 2 / 3 * distances(line)[-1]) for line in lines])


def overview(network: Network, junctions: pd.DataFrame) -> Figure:
    order = np.argsort(-network["type"], kind="stable")
    figure, axes, _ = _map(network, order, colors=np.array(TYPE_COLOURS)[network["type"][order]].tolist())
    keys = [Line2D([], [], color=TYPE_COLOURS[kind], label=list(TYPES)[kind]) for kind in np.unique(network["type"])]
    if len(junctions):
        _mark(
            axes,
            network.plane.metres(junctions[["lon", "lat"]]),
            junctions["id"],
            np.where(junctions["usable"], INK, GREY),
        )
        keys += [
            Line2D([], [], color=colour, marker="o", linestyle="", markersize=3, label=label)
            for colour, label in ((INK, "lights"), (GREY, "lights, not usable"))
        ]
    figure.legend(handles=keys, loc="outside lower center", ncols=5)
    return figure


def chosen_map(network: Network, chosen: Any) -> Figure:
    order = np.argsort(chosen, kind="stable")
    return _map(network, order, 1 + chosen, colors=np.where(chosen[order], COLOURS[0], TYPE_COLOURS[-2]).tolist())[0]


def congestion_map(network: Network, levels: Floats, title: str, ranked: Indices | None = None) -> Figure:
    """`ranked` roads are numbered."""
    order = np.argsort(levels, kind="stable")
    figure, axes, roads = _map(
        network, order, 1 + 1.5 * levels.clip(0, 1), array=levels[order], cmap=CONGESTION, norm=SCALE
    )
    figure.colorbar(
        roads,
        location="bottom",
        shrink=0.45,
        aspect=40,
        pad=0.01,
        ticks=[0, 0.1, 0.25, 0.5, 1],
        label="congestion: load over storage",
    )
    axes.set_title(title, loc="left", weight="bold")
    if ranked is not None:
        _mark(axes, _places(network, ranked), [str(at + 1) for at in range(len(ranked))])
    return figure


def change_map(before: Day, after: Day, marked: Indices) -> Figure:
    network = before.network
    peaks = [pd.Series(each.congestion.max(axis=0), each.network.roads.index) for each in (before, after)]
    change = (peaks[1].reindex(network.roads.index, fill_value=0) - peaks[0]).to_numpy()
    order, reach = np.argsort(np.abs(change)), max(np.abs(change).max(), 0.05)
    shades = LinearSegmentedColormap.from_list("change", [COLOURS[1], "#d5dbe1", "#d7301f"])
    figure, axes, roads = _map(
        network, order, 1 + 2 * np.abs(change) / reach, array=change[order], cmap=shades, clim=(-reach, reach)
    )
    figure.colorbar(roads, location="bottom", shrink=0.45, aspect=40, pad=0.01, label="change in peak congestion")
    _mark(axes, _places(network, marked), network.roads.index[marked])
    return figure


def route_map(network: Network, levels: Floats, title: str, roads: Indices) -> Figure:
    figure = congestion_map(network, levels, title)
    if len(roads):
        line = np.concatenate([network.lines[each] for each in roads])
        figure.axes[0].plot(*line.T, color=INK, linewidth=2, alpha=0.75)
        _mark(figure.axes[0], line[[0, -1]], ["from", "to"])
    return figure


def day_chart(day: Day) -> Figure:
    figure, network = Figure((WIDTH, 2.2), layout="constrained"), day.network
    hours, (left, right) = (np.arange(len(day.flow)) + 0.5) * day.interval / HOUR, figure.subplots(1, 2, sharex=True)
    for kind in np.unique(network["type"]):
        own, colour = network["type"] == kind, TYPE_COLOURS[min(kind, LAST_MAJOR + 2)]
        left.plot(
            hours, np.median(day.flow[:, own] / network["lanes"][own], axis=1), color=colour, label=list(TYPES)[kind]
        )
    right.fill_between(hours, day.jams.sum(axis=1) * HOUR / day.interval, color="#d7301f", linewidth=0)
    left.set(ylabel="median flow (veh/h/lane)", xlabel="hour", xticks=range(0, 25, 4), xlim=(0, 24), ylim=0)
    right.set(ylabel="km congested", xlabel="hour", ylim=0)
    figure.legend(loc="outside upper center", ncols=8, fontsize=7)
    return figure


def animation(day: Day) -> bytes:
    """A GIF of the day. The roads are drawn once, each in its own number, and a frame looks their colours up."""
    network, (lines, corner, size) = day.network, _sided(day.network)
    scale = FRAME_WIDTH / size.max()
    numbers = Image.new("I", (max(int(size[0] * scale), 420), int(size[1] * scale) + 30), len(network))
    pen, top = ImageDraw.Draw(numbers), corner[1] + size[1] + 30 / scale
    for road in np.argsort(day.congestion.max(axis=0)).tolist():
        pixels = (lines[road] - (corner[0], top)) * (scale, -scale)
        pen.line(pixels.ravel().tolist(), road, int(1 + (network["type"][road] <= LAST_MAJOR) + (len(network) < 1000)))
    palette = np.vstack(
        [CONGESTION(np.linspace(0, 1, LEVELS), bytes=True)[:, :3], [(255, 255, 255), (22, 24, 27)]]
    ).astype(np.uint8)
    font = ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf", 14)
    roads, frames = np.asarray(numbers), []
    for slot in range(0, len(day.congestion), -(-len(day.congestion) // MOST_FRAMES)):
        shades = np.r_[np.asarray(SCALE(day.congestion[slot].clip(0, 1))) * (LEVELS - 1), LEVELS].astype(np.uint8)
        frames.append(frame := Image.fromarray(shades[roads]))
        frame.putpalette(palette.tobytes())
        ImageDraw.Draw(frame).text((8, 6), f"{clock(slot * day.interval)}     {network.credit}", LEVELS + 1, font)
    file = io.BytesIO()
    frames[0].save(
        file, "GIF", save_all=True, append_images=frames[1:], duration=FRAME_MILLISECONDS, loop=0, optimize=False
    )
    return file.getvalue()
