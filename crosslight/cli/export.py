"""`crosslight export`"""

import argparse
import shlex
from typing import Any

from crosslight.cli.options import JUNCTION, add_episode, given


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "export",
        help="write a junction and its traffic for SUMO",
        description="Write a junction and one episode's vehicles as files that sumo and sumo-gui open.",
    )
    parser.add_argument("format", choices=["sumo"])
    parser.add_argument("--out", required=True, metavar="DIR")
    parser.add_argument("--junction", help=f"{JUNCTION}; default cross")
    add_episode(parser)
    parser.add_argument("--episode-seconds", type=int, metavar="S", help="default: a file's length, or 3600")
    parser.add_argument("--program", help="static (the default, like fixed), actuated or delay_based")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export in DIR")
    parser.set_defaults(execute=execute)


def execute(options: argparse.Namespace) -> None:
    from crosslight.experiments.sumo_export import export_sumo

    settings = given(options, "junction", "demand", "episode", "seed", "episode_seconds", "program", "overwrite")
    print(f"Open it with: sumo-gui -c {shlex.quote(str(export_sumo(options.out, **settings)))}")
