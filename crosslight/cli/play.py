"""`crosslight play`"""

import argparse
import math
from pathlib import Path
from typing import Any

from crosslight.cli.options import CONDITIONS, add_common, add_conditions, add_episode, add_names, add_runs, given


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "play",
        help="watch controllers side by side",
        description="Watch up to four controllers on the same arrivals, in a window or written to a file.",
    )
    add_runs(parser)
    add_names(
        parser, "--controllers", "as for evaluate, or human; default: actuated-tuned, and fixed if there is no run"
    )
    add_episode(parser)
    parser.add_argument("--start", type=float, metavar="S", help="the second to start from, or that a PNG shows")
    parser.add_argument("--speed", type=float, metavar="X", help="times real time; default 4, or 2 for a human")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write a .gif, .mp4 or .png; needs no display")
    parser.add_argument(
        "--seconds",
        type=float,
        metavar="S",
        help="of traffic in that file (default 60), or in the window on CARLA (300)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace FILE")
    add_common(parser)
    add_conditions(parser)
    parser.set_defaults(execute=execute)


def execute(options: argparse.Namespace) -> None:
    from crosslight.errors import InputError, number
    from crosslight.experiments.watching import HUMAN, WINDOW_SECONDS, recordings
    from crosslight.reports.playback import export, window
    from crosslight.writing import require_file

    if options.out is None:
        window.require_display()
    elif HUMAN in (options.controllers or ()):
        raise InputError("a human needs the window: leave out --out")
    else:
        require_file(options.out, export.FORMATS, options.overwrite)
    settings = given(options, "controllers", "demand", "episode", "seed", "trust_code", *CONDITIONS)
    length = options.seconds or (WINDOW_SECONDS if options.out is None else export.SECONDS)
    settings["seconds"] = (
        math.ceil(number("start", options.start or 0, 0, 10**7) + number("seconds", length, 0.1, 10**7)) + 1
    )
    watched = recordings(options.runs, progress_bar=not options.quiet, **settings)
    try:
        if options.out is None:
            print(window.play(watched, **given(options, "start", "speed")))
        else:
            clip = given(options, "start", "seconds", "speed", "overwrite")
            export.export(watched, options.out, progress_bar=not options.quiet, **clip)
            print(f"Wrote {options.out}")
    finally:
        for recording in watched:
            recording.close()
