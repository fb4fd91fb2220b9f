"""`crosslight carla check`"""

import argparse
import secrets
import tempfile
from pathlib import Path
from typing import Any

from crosslight.cli.options import JUNCTION, add_group, add_output, given


def register(commands: Any) -> None:
    add = add_group(commands, "carla", "work with a CARLA server")
    parser = add("check", "test versions, junction, lights and cameras; this replaces the server's map", execute)
    parser.add_argument("--host", metavar="H", help="default 127.0.0.1")
    parser.add_argument("--port", type=int, metavar="P", help="default 2000")
    parser.add_argument("--junction", help=f"{JUNCTION}; default cross")
    parser.add_argument("--town", help="use a junction of this map, and list its signalised ones")
    parser.add_argument("--junction-id", type=int, metavar="N", help="of the town, or of the map that is loaded")
    parser.add_argument("--rendering", action=argparse.BooleanOptionalAction, help="default: as the server has it")
    parser.add_argument("--timeout", type=float, metavar="S", help="for each of the server's answers; default 10")
    add_output(parser, "DIR", "for the two pictures; default: a temporary folder", required=False)


def execute(options: argparse.Namespace) -> int:
    from crosslight.envs.backends.carla.check import PICTURES, check
    from crosslight.writing import require_free

    out = options.out or Path(tempfile.gettempdir(), f"crosslight-check-{secrets.token_hex(4)}")
    require_free(out, PICTURES, options.overwrite)
    settings = given(options, "host", "port", "junction", "town", "junction_id", "rendering", "timeout")
    failed = 0
    for subject, passed, text in check(out, **settings):
        print(f"{'ok' if passed else 'FAILED':8}{subject:10}{text}".replace("\n", "\n" + " " * 20), flush=True)
        failed += not passed
    print(f"{failed} of the checks failed." if failed else "All is well.")
    return min(failed, 1)
