"""Imputation on real tables: errors, times, the claimed order of the methods, and how the default scales.

FOLDER holds pems_8x36x288.csv and hangzhou_metro_tensor.mat.
"""

import argparse
import time
import tracemalloc
from pathlib import Path

import numpy as np
import scipy.io

from crosslight.detectors import read_table
from crosslight.detectors.benchmark import benchmark, findings, pivot
from crosslight.detectors.imputation import fill


def metro(folder):
    """Under the mask of Chen, Yang and Sun's LRTC-TNN; zeros are missing, and are not scored."""
    tensor = scipy.io.loadmat(folder / "hangzhou_metro_tensor.mat")["tensor"].astype(float)
    chances = np.random.RandomState(1000).rand(*tensor.transpose(0, 2, 1).shape).transpose(0, 2, 1)
    hidden = np.round(chances + 0.5 - 0.3) == 0
    start = time.perf_counter()
    errors = (fill(np.where(hidden | (tensor == 0), np.nan, tensor)) - tensor)[hidden & (tensor != 0)]
    print(f"metro tensor: RMSE {np.sqrt(np.mean(errors**2)):.2f} in {time.perf_counter() - start:.1f} s")


def scaling(flow):
    """More stations are made from the table's, each with its days shuffled and new counting noise."""
    rng = np.random.default_rng(0)
    for copies in (1, 10, 100):
        cube = np.concatenate([rng.poisson(rng.permutation(flow, axis=1)) for _ in range(copies)]).astype(float)
        cube[rng.random(cube.shape) < 0.3] = np.nan
        tracemalloc.start()
        start = time.perf_counter()
        fill(cube)
        seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{len(cube)} stations: {seconds:.1f} s, {peak / 1e6:.0f} MB of arrays")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    table = read_table(folder / "pems_8x36x288.csv")
    results = benchmark(table, shares=[30])
    print(pivot(results, "rmse").round(2), pivot(results, "seconds").round(1), *findings(results), sep="\n")
    metro(folder)
    scaling(table.flow)
