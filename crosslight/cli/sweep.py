"""`crosslight sweep`"""

import argparse
import itertools
import re
import signal
from pathlib import Path
from typing import Any

from crosslight.cli.options import add_names, assignment, given
from crosslight.errors import InputError


def _seeds(text: str) -> list[range]:
    matches = [re.fullmatch(r"\s*(\d+)(?:\s*-\s*(\d+))?\s*", part) for part in text.split(",")]
    ranges = [range(int(each[1]), int(each[2] or each[1]) + 1) for each in matches if each]
    if len(ranges) < len(matches) or not all(ranges):
        raise argparse.ArgumentTypeError(f"seeds are written as 0-4 or 1,2,7, not {text!r}")
    return ranges


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "sweep",
        help="train a grid of configs and seeds",
        description="Train each config, with each combination of the varied settings, on each seed, and compare them.",
    )
    parser.add_argument("configs", nargs="+", metavar="CONFIG", help="YAML files")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="finished runs in it are not trained again"
    )
    parser.add_argument("--seeds", type=_seeds, metavar="A-B,C", help="default 0-4")
    parser.add_argument(
        "--vary", type=assignment, action="append", default=[], metavar="KEY=A,B", help="as in agent.gamma=0.9,0.97"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="override a setting in all runs"
    )
    add_names(parser, "--demand", "what the agents are scored on, as in evaluate; default: the suite")
    parser.add_argument("--episodes", type=int, metavar="N", help="of each demand, as in evaluate")
    parser.add_argument(
        "--workers", type=int, metavar="N", help="runs at a time; default: as many as there are cores for"
    )
    parser.add_argument("--ray", metavar="ADDRESS", help="train on this Ray cluster: HOST:PORT or ray://HOST:PORT")
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")
    parser.set_defaults(execute=execute)


def execute(options: argparse.Namespace) -> None:
    from crosslight.files import parse_yaml
    from crosslight.presenting.pages import REPORT
    from crosslight.sweeps import sweep
    from crosslight.sweeps.report import findings

    settings = given(options, "episodes", "workers", "ray")
    if options.seeds is not None:
        settings["seeds"] = itertools.chain(*options.seeds)
    if options.demand is not None:
        settings["demands"] = options.demand
    vary = {key.strip(): parse_yaml(f"[{values}]", f"--vary {key}") for key, values in options.vary}
    if len(vary) < len(options.vary):
        raise InputError("give all of a key's values in one --vary, with commas between them")
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers are stopped too
    try:
        summary = sweep(
            options.configs, options.out, vary=vary, overrides=options.set, progress_bar=not options.quiet, **settings
        )
    finally:
        signal.signal(signal.SIGTERM, usual)
    print(summary.variants.round(3).to_string(index=False), "", *findings(summary), *summary.notes, sep="\n")
    print(f"\nReport: {options.out / REPORT}")
