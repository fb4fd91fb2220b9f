"""The emulator against SUMO: mean delay on the same arrivals, under `fixed` and `actuated`."""

import argparse
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter
from tqdm import tqdm

from benchmarks.hangzhou import hours
from crosslight.experiments.evaluation import evaluate
from crosslight.generators import SUITE
from crosslight.junction import PRESETS
from crosslight.presenting import figures

KEEPS_UP = 0.95  # demand is below capacity if SUMO gets this share of the vehicles out within the hour
FLEET = {"name": "uniform", "heavy_share": 0.15, "speed_spread": 0.1}


def compare(name, junction, demands, episodes):
    tables = [
        evaluate(
            [],
            ["fixed", "actuated"],
            demands,
            junction=junction,
            backend=backend,
            episodes=episodes,
            progress_bar=False,
        )
        .table.groupby(["demand", "controller"], sort=False)
        .mean()
        for backend in ("emulator", "sumo")
    ]
    here, there = tables
    columns = {"junction": name, "emulator": here["delay_mean"], "sumo": there["delay_mean"]}
    table = pd.DataFrame(columns).assign(below_capacity=there["throughput"] >= KEEPS_UP * there["vehicles"])
    return table.assign(gap=100 * (table["emulator"] / table["sumo"] - 1)).reset_index()


def draw(table, path):
    with figures.style():
        figure = Figure((figures.WIDTH, 3), layout="constrained")
        axes = figure.subplots()
        for limit, shade in ((10, "#f3f4f6"), (5, "#e3e6ea")):
            axes.axhspan(-limit, limit, color=shade, linewidth=0, zorder=0)
        for (name, rows), colour in zip(table.groupby("junction", sort=False), figures.COLOURS, strict=False):
            below, above = rows[rows["below_capacity"]], rows[~rows["below_capacity"]]
            axes.scatter(below["sumo"], below["gap"], s=16, color=colour, label=name)
            axes.scatter(above["sumo"], above["gap"], s=16, facecolor="none", edgecolor=colour)
        axes.axhline(0, color=figures.INK, linewidth=0.6)
        axes.set(
            xscale="log", xlabel="mean delay in SUMO (s); hollow: over capacity", ylabel="emulator against SUMO (%)"
        )
        axes.xaxis.set_major_formatter(ScalarFormatter())
        figure.legend(loc="outside upper center", ncols=6)
        figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder of CityFlow's hangzhou_1x1_* folders")
    parser.add_argument("--episodes", type=int, default=8)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    cases = [
        (name, name, {each: each for each in SUITE} | {"mixed fleet": FLEET})
        for name in PRESETS
        if name != "protected-8"  # these controllers run it as protected-4
    ]
    if options.data:
        cases.append(("Hangzhou", *hours(options.data)))
    table = pd.concat([compare(*case, options.episodes) for case in tqdm(cases)], ignore_index=True)
    print(table.round(2).to_string(index=False), end="\n\n")
    sizes = table.assign(size=table["gap"].abs()).groupby(["junction", "below_capacity"], sort=False)["size"]
    print(sizes.agg(["count", "mean", "max"]).round(1))
    if options.plot:
        draw(table, options.plot)


if __name__ == "__main__":
    main()
