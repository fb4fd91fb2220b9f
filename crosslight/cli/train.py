"""`crosslight train`"""

import argparse
import shlex
from typing import Any

from crosslight.cli.options import BACKEND, JUNCTION, add_common, given, spec


def register(commands: Any) -> None:
    parser = commands.add_parser("train", help="train a DQN", description="Train a DQN into a new run folder.")
    parser.add_argument("config", nargs="?", help="a YAML file; default: the counts agent, or with --resume the run's")
    parser.add_argument("--out", required=True, metavar="RUN", help="the run's folder")
    parser.add_argument("--seed", type=int, metavar="N")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="override a setting: training.steps=1e6"
    )
    parser.add_argument("--junction", help=f"{JUNCTION}; short for --set env.junction=...")
    parser.add_argument("--demand", type=spec, help="a name or a file; short for --set env.demand=...")
    parser.add_argument("--backend", type=spec, help=f"{BACKEND}; short for --set env.backend=...")
    parser.add_argument("--resume", action="store_true", help="continue an interrupted run")
    add_common(parser)
    parser.set_defaults(execute=execute)


def execute(options: argparse.Namespace) -> None:
    from crosslight.experiments.config import assignments, load_config
    from crosslight.experiments.run import Run

    env = given(options, "junction", "demand", "backend")
    overrides = assignments({f"env.{key}": value for key, value in env.items()}) + options.set
    overrides += [] if options.seed is None else [f"seed={options.seed}"]
    run = Run(options.out)
    if options.resume and options.config is None:
        config = run.config_to_resume(overrides, options.trust_code)
    else:
        config = load_config(options.config, overrides)

    from crosslight.experiments.training import train  # loads torch, so only once the config is known to be good

    train(config, run.folder, resume=options.resume, progress_bar=not options.quiet)
    print(f"The agent is trained. Next: crosslight evaluate {shlex.quote(options.out)} --out DIR")
