"""Agents trained in the emulator, scored there and in SUMO on the same arrivals, beside SUMO's own programs."""

import argparse

import pandas as pd

from crosslight.agents.baselines import SUMO_PROGRAMS
from crosslight.experiments.evaluation import evaluate

BASELINES = ["fixed", "fixed-tuned", "actuated", "actuated-tuned"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--episodes", type=int, default=8)
    options = parser.parse_args()
    scores = {}
    for backend, controllers in (("emulator", BASELINES), ("sumo", [*SUMO_PROGRAMS, *BASELINES])):
        results = evaluate(options.runs, controllers, backend=backend, episodes=options.episodes)
        scores[backend] = {name: results.score(name).value for name in results.controllers}
    print(pd.DataFrame(scores).sort_values("sumo").eval("difference = sumo - emulator").round(3))


if __name__ == "__main__":
    main()
