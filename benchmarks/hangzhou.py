"""Trains on random demand at CityFlow's Hangzhou junction, and evaluates on its real hours."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import CONFIGS
from benchmarks.footprint import measure
from crosslight.experiments.evaluation import evaluate
from crosslight.experiments.labels import FORESIGHT
from crosslight.experiments.tuning import TUNED
from crosslight.junction import make_junction
from crosslight.reports import summary_text

DRIVER = "{acceleration: 2, tau: 2, top_speed: 11.11}"  # the vehicles of the flow files


def hours(data):
    """The roadnet, which all hours share, and each hour's flow file."""
    folders = sorted(data.glob("hangzhou_1x1_*"))
    if len({make_junction(folder / "roadnet.json") for folder in folders}) != 1:
        raise SystemExit(f"{data} must hold folders hangzhou_1x1_* with one and the same roadnet")
    flows = {folder.name.removeprefix("hangzhou_1x1_").removesuffix("_1h"): folder / "flow.json" for folder in folders}
    return folders[0] / "roadnet.json", flows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of CityFlow's hangzhou_1x1_* folders")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="keep the run here")
    options = parser.parse_args()
    roadnet, flows = hours(options.data)
    with tempfile.TemporaryDirectory() as scratch:
        run = (options.out or Path(scratch)) / "agent"
        settings = ["--junction", roadnet, "--set", f"env.demand.driver={DRIVER}", "--seed", options.seed]
        seconds, megabytes, _ = measure("-m", "crosslight", "train", CONFIGS / "turns.yaml", *settings, "--out", run)
        results = evaluate(run, demands=flows)
    print(f"{summary_text(results)}\n\ntraining: {seconds:.0f} s, peak {megabytes:.0f} MB")
    delays = results.table.pivot_table("delay_mean", "demand", "controller", sort=False)
    baselines = delays.drop(columns=["agent", FORESIGHT])
    rivals = {"best tuned": baselines[list(TUNED)], "best of all": baselines}
    ratios = pd.DataFrame({name: delays["agent"] / each.min(axis=1) for name, each in rivals.items()})
    ratios.loc["geometric mean"] = ratios.prod() ** (1 / len(ratios))
    print(f"the agent's delay over that of each hour's best baseline:\n{ratios.round(3)}")


if __name__ == "__main__":
    main()
