"""Trains each config on several seeds through the command line, and scores the agents on the suite."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.footprint import measure
from crosslight.experiments.evaluation import evaluate
from crosslight.reports import summary_text

CONFIGS = Path(__file__).parents[1] / "configs"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="*", default=["counts", "lanes", "camera"], help="names in configs/")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--out", type=Path, help="keep the runs here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.out or Path(scratch)
        runs = {name: [folder / f"{name}-{seed}" for seed in range(options.seeds)] for name in options.configs}
        costs = {
            run: measure("-m", "crosslight", "train", CONFIGS / f"{name}.yaml", "--seed", seed, "--out", run)
            for name, each in runs.items()
            for seed, run in enumerate(each)
        }
        start = time.perf_counter()
        results = evaluate(costs)
        print(f"{summary_text(results)}\n\nevaluation, tuning included: {time.perf_counter() - start:.0f} s")
        for name, each in runs.items():
            scores = [results.score(run.name).value for run in each]
            tails = [results.score(run.name, "delay_p95").value for run in each]
            worst = max(ratio.value for run in each for ratio in results.ratios(run.name))
            seconds, megabytes = (max(costs[run][index] for run in each) for index in range(2))
            print(
                f"{name}: median score {statistics.median(scores):.3f} ({min(scores):.3f}-{max(scores):.3f}), "
                f"on the 95th percentile {min(tails):.3f}-{max(tails):.3f}, worst demand {worst:.3f}, "
                f"gap closed {statistics.median(results.gap_closed(run.name).value for run in each):.0%}, "
                f"slowest run {seconds:.0f} s, peak {megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main()
