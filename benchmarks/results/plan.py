"""What is trained and what is played."""

import pandas as pd

from benchmarks import CONFIGS
from crosslight.agents.baselines import Actuated
from crosslight.experiments.evaluation import evaluate
from crosslight.experiments.labels import REFERENCE
from crosslight.reports import write_report
from crosslight.sweeps.grid import make_grid
from crosslight.sweeps.pools import make_pool
from crosslight.sweeps.scheduling import train_all

SEEDS = range(5)
AGENTS = ("lanes", "camera", "counts")
LONG_CAMERA, EQUAL_COUNTS = "camera, long", "counts, equal traffic"
VARIANTS = {  # config, changes, seeds; the slowest first, so that the cores finish together
    LONG_CAMERA: ("camera", {"training.steps": [10_500_000]}, SEEDS[:1]),
    "camera": ("camera", {}, SEEDS),
    "lanes": ("lanes", {}, SEEDS),
    "counts": ("counts", {}, SEEDS),
    EQUAL_COUNTS: ("counts", {"env.demand": ["uniform"]}, SEEDS),
}
PRIMITIVE = ("fixed", "greedy", "longest-wait")
UNNAMED = {  # by any config
    "lopsided": {"name": "constant", "rate": [150, 800, 450, 90]},
    "surges": {"name": "bursts", "rate": 200, "extra": 1500, "length": 120},
    "platoons": {"name": "platoons", "rate": 450, "period": 90, "share": 0.3},
    "night": {"name": "constant", "rate": 20},
}
ONE_ROAD = {
    "north-south empty": {"name": "roads", "north_south": 0, "east_west": 600},
    "east-west empty": {"name": "roads", "north_south": 600, "east_west": 0},
}
SHORT_SIGHTED = "actuated, 60 m"


def train(folder):
    """Each variant's runs, by seed."""
    jobs = {
        name: make_grid([CONFIGS / f"{config}.yaml"], seeds, changes, [], folder)
        for name, (config, changes, seeds) in VARIANTS.items()
    }
    if waiting := [job for each in jobs.values() for job in each if not job.is_finished()]:
        with make_pool(None, None, 1) as pool:
            train_all(waiting, pool, progress_bar=True)
    return {name: [job.run for job in each] for name, each in jobs.items()}


def play(runs, folder, **smaller):
    """Each evaluation's table of episodes. Its report stays in `folder`."""

    def of(*variants):
        return [run.folder for name in variants for run in runs[name]]

    beside = {name: name for name in (*PRIMITIVE, REFERENCE)} | {SHORT_SIGHTED: Actuated(30, 60)}
    first_seeds = [runs[name][0].folder for name in AGENTS]
    evaluations = {
        "suite": {"runs": of(*runs)},
        "unnamed": {"runs": of(*AGENTS), "controllers": beside, "demands": UNNAMED},
        "one-road": {"runs": of("counts", EQUAL_COUNTS), "controllers": [REFERENCE], "demands": ONE_ROAD},
        "every-second": {"controllers": [REFERENCE], "decision_interval": 1},
        "sumo": {"runs": first_seeds, "backend": "sumo"},
    }
    for name, settings in evaluations.items():
        if not (folder / name / "report.html").exists():
            write_report(evaluate(**settings, **smaller), folder / name, overwrite=True)
    return {name: pd.read_csv(folder / name / "results.csv") for name in evaluations}
