"""Calibration: recovering a known matrix on a real map, and forecasting Aarhus.

FOLDER holds osm/istanbul_kadikoy.graphml, and congestion/ with trafficMetaData.csv and aarhus_2014_5min.npz.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from crosslight.detectors import Table
from crosslight.detectors.imputation.nearest import mean
from crosslight.network import load_network
from crosslight.network.fitting import fit
from crosslight.network.parameters import default_parameters
from crosslight.network.simulation import simulate


def made_up_series(network, seed, days=5, observed=1 / 3, noise=0.1):
    """Weekdays under a random matrix and another profile. Each has its own level, and each reading its own noise."""
    rng, usual = np.random.default_rng(seed), default_parameters(network)
    profile = usual.profile * 0.8 * np.exp(0.2 * np.sin(np.arange(24) * np.pi / 6 + rng.uniform(0, 6)))
    truth = replace(usual, matrix=rng.uniform(0.3, 1, usual.matrix.shape), profile=profile)
    roads = rng.permutation(len(network))[: round(observed * len(network))]
    runs = [simulate(network, truth, minutes=20, load=rng.uniform(0.95, 1.05)) for _ in range(days)]
    clean = np.array([each.congestion[:, roads] for each in runs]).transpose(2, 0, 1)
    noisy = (clean * rng.normal(1, noise, clean.shape) + rng.normal(0, 0.002, clean.shape)).clip(0, 1)
    dates = np.datetime64("2024-05-13") + np.arange(days)
    return Table(network.roads.index[roads].tolist(), dates, {"congestion": noisy}), truth.matrix


def recovery(network, seed):
    table, matrix = made_up_series(network, seed)
    start = time.perf_counter()
    found = fit(network, table)
    entries = found.entries.assign(off=np.abs(found.entries["value"] / matrix.ravel() - 1))
    sure = entries[entries["determined"]]
    print(
        f"seed {seed}: {len(sure)} of the map's {entries['error'].notna().sum()} entries are determined; "
        f"they are off by {sure['off'].median():.1%} in the median and {sure['off'].max():.1%} at most; "
        f"{time.perf_counter() - start:.0f} s"
    )
    return entries


def aarhus_table(folder):
    """Congestion is 1 less the speed in a 20-minute step over its 85th percentile. No vehicle is a gap."""
    data = np.load(folder / "aarhus_2014_5min.npz")
    speeds = np.where((data["speed_kmh"] >= 0) & (data["vehicle_count"] > 0), data["speed_kmh"], np.nan)
    days = np.unique(data["time"].astype("datetime64[D]"))
    steps = mean(speeds.T.reshape(-1, len(days), 72, 4), 3)[..., 0]
    congestion = (1 - steps / np.nanpercentile(steps, 85, axis=(1, 2), keepdims=True)).clip(0)
    return Table([*map(str, data["report_id"])], days, {"congestion": congestion})


def aarhus(folder):
    start = time.perf_counter()
    found = fit(load_network(folder / "trafficMetaData.csv"), aarhus_table(folder), held_out=18)
    print(*found.notes, found.scores.round(4), *found.findings(), f"{time.perf_counter() - start:.0f} s", sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    options = parser.parse_args()
    aarhus(options.folder / "congestion")
    district = load_network(options.folder / "osm/istanbul_kadikoy.graphml")
    for seed in options.seeds:
        recovery(district, seed)
