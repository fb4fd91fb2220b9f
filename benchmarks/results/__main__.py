"""Trains the agents, plays all controllers in the emulator and in SUMO, tests three claims, and writes the page."""

import argparse
from pathlib import Path

from benchmarks.results import page, plan

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.results", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/results"), help="what it already holds is not run again")
    parser.add_argument("--page", type=Path, help="the folder for results.md and its figure; default: --out")
    options = parser.parse_args()
    runs = plan.train(options.out)
    print(f"Wrote {page.write(runs, plan.play(runs, options.out), options.page or options.out)}")
