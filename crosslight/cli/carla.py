"""`crosslight carla check`"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from crosslight.cli.options import JUNCTION, given


def register(commands: Any) -> None:
    group = commands.add_parser("carla", help="try a CARLA server out", description="Work with a CARLA server.")
    parser = group.add_subparsers(title="commands", metavar="COMMAND", required=True).add_parser(
        "check",
        help="test versions, junction, lights and cameras",
        description="Test a running server: versions, junction, lights and cameras. This replaces the server's map.",
    )
    parser.add_argument("--host", metavar="H", help="default 127.0.0.1")
    parser.add_argument("--port", type=int, metavar="P", help="default 2000")
    parser.add_argument("--junction", help=f"{JUNCTION}; default cross")
    parser.add_argument("--town", help="use a junction of this map, and list its signalised ones")
    parser.add_argument("--junction-id", type=int, metavar="N", help="of the town, or of the map that is loaded")
    parser.add_argument("--rendering", action=argparse.BooleanOptionalAction, help="default: as the server has it")
    parser.add_argument("--timeout", type=float, metavar="S", help="for each of the server's answers; default 10")
    parser.add_argument("--out", type=Path, metavar="DIR", help="for the two pictures; default: a temporary folder")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier pictures in DIR")
    parser.set_defaults(execute=execute)


def execute(options: argparse.Namespace) -> int:
    from crosslight.envs.backends.carla.check import PICTURES, check
    from crosslight.writing import require_free

    out = options.out or Path(tempfile.mkdtemp(prefix="crosslight-check-"))
    require_free(out, PICTURES, options.overwrite)
    settings = given(options, "host", "port", "junction", "town", "junction_id", "rendering", "timeout")
    failed = 0
    for subject, passed, text in check(out, **settings):
        print(f"{'ok' if passed else 'FAILED':8}{subject:10}{text}".replace("\n", "\n" + " " * 20), flush=True)
        failed += not passed
    print(f"{failed} of the checks failed." if failed else "All is well.")
    return min(failed, 1)
