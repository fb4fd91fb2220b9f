"""Each feature on a small job and on one ten times as large: as a command, and in a Python that has run it before."""

import argparse
import contextlib
import io
import itertools
import shlex
import tempfile
import time
from pathlib import Path

from benchmarks import CONFIGS
from benchmarks.footprint import measure
from crosslight import cli
from crosslight.agents.baselines import BASELINES
from crosslight.experiments.tuning import TUNED
from crosslight.junction import PRESETS
from examples import district, made_up

EPISODES, HOURS = ("--episodes 8", "--episodes 80"), ("--episode-seconds 1800", "--episode-seconds 18000")
TABLES, MAPS = ("{inputs}/14.csv", "{inputs}/140.csv"), ("{inputs}/8.osm", "{inputs}/26.osm")
CLIPS = "--seconds 30", "--seconds 300"
STEPS = {"counts": 100_000, "lanes": 100_000, "camera": 10_000}
FEATURES = {  # the command; what makes it small, and large
    **{f"baseline {name}": (f"evaluate --controllers {name}", *EPISODES) for name in BASELINES},
    **{f"tuning {name}": (f"evaluate --controllers {name} --episodes 1", *HOURS) for name in TUNED},
    "foresight": ("evaluate --controllers foresight", *EPISODES),
    **{f"junction {name}": (f"evaluate --controllers actuated --junction {name}", *EPISODES) for name in PRESETS},
    **{f"agent {name}": (f"evaluate pretrained:{name} --controllers fixed", *EPISODES) for name in STEPS},
    **{
        f"training {name}": (f"train {CONFIGS}/{name}.yaml", *(f"--set training.steps={n * steps}" for n in (1, 10)))
        for name, steps in STEPS.items()
    },
    "whole report": ("evaluate pretrained:lanes", *EPISODES),
    "counted day": ("evaluate --demand {inputs}/14.csv", "--episode-seconds 8640", "--episode-seconds 86400"),
    "SUMO": ("evaluate pretrained:lanes --backend sumo --controllers fixed --demand uniform --episodes 1", *HOURS),
    "playback GIF": ("play pretrained:lanes --out {out}/clip.gif", *CLIPS),
    "playback MP4": ("play pretrained:lanes --out {out}/clip.mp4", *CLIPS),
    "imputation": ("detectors impute --out {out}/filled.csv", *TABLES),
    "traffic states": ("detectors states", *TABLES),
    "network info": ("network info", *MAPS),
    "network day": ("network simulate", *MAPS),
    "network weak spots": ("network weak-spots --load 2.5", *MAPS),
    "network route": ("network route --from J1 --to J3 --at 08:00", *MAPS),
    "network demand": ("network demand --junction J1", *MAPS),
    "network fit": ("network fit --stations {inputs}/stations.csv", *(f"{each} {TABLES[0]}" for each in MAPS)),
}


def write_inputs(folder):
    for days in (14, 140):
        made_up.with_gaps(made_up.counts(days, 5, seed=1)).to_csv(folder / f"{days}.csv", index=False)
    for reach in (8, 26):
        (folder / f"{reach}.osm").write_text(district.district(reach).xml(), encoding="utf-8")
    (folder / "stations.csv").write_text(district.stations(), encoding="utf-8")


def in_this_process(arguments):
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        if cli.main(arguments):
            raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="time only the features whose names hold one of these")
    words = parser.parse_args().words
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(folder := Path(scratch))
        outs = (folder / f"out-{number}" for number in itertools.count())

        def arguments(command, size):
            text = f"{command} {size}" + " --out {out}" * ("--out" not in command)
            return shlex.split(text.format(inputs=folder, out=next(outs)))

        print(f"{'seconds':26}{'command':>9}{'×10':>7}{'Python':>9}{'×10':>7}{'peak MB':>9}")
        for name, (command, *sizes) in FEATURES.items():
            if any(word in name for word in words):
                in_this_process(arguments(command, sizes[0]))  # imports, and compiles
                small, large = (measure("-m", "crosslight", *arguments(command, size)) for size in sizes)
                calls = [in_this_process(arguments(command, size)) for size in sizes]
                print(
                    f"{name:26}{small[0]:9.1f}{large[0]:7.1f}{calls[0]:9.1f}{calls[1]:7.1f}{large[1]:9.0f}", flush=True
                )


if __name__ == "__main__":
    main()
