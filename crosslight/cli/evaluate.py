"""`crosslight evaluate`"""

import argparse
from typing import Any

from crosslight.cli.options import CONDITIONS, add_common, add_conditions, add_names, add_runs, given


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "evaluate",
        help="compare agents and baselines",
        description="Play trained agents and baselines on the same held-out arrivals, and write a report.",
    )
    add_runs(parser)
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for report.html and results.csv")
    add_names(
        parser,
        "--controllers",
        "fixed, greedy, longest-wait, webster, max-pressure, sotl, actuated, fixed-tuned, actuated-tuned "
        "(default: all of them), sumo-actuated and sumo-delay-based (those too, on SUMO), "
        "the reference foresight (that too, beside a run in the emulator), or your own as file.py:name",
    )
    add_names(
        parser,
        "--demand",
        "names, files of counts or arrivals, file.py:name, {name: ..., setting: ...}, or own for the runs' demands; "
        "default: the suite of seven",
    )
    parser.add_argument(
        "--episodes",
        type=int,
        metavar="N",
        help="of each demand; default 32, down to 8 for long ones or outside the emulator",
    )
    parser.add_argument("--seed", type=int, metavar="N", help="default 0")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    add_common(parser)
    add_conditions(parser)
    parser.set_defaults(execute=execute)


def execute(options: argparse.Namespace) -> None:
    from crosslight.experiments.evaluation import evaluate
    from crosslight.reports import summary_text, write_report
    from crosslight.reports.report import check_folder

    check_folder(options.out, options.overwrite)
    settings = given(options, "controllers", "episodes", "seed", "trust_code", *CONDITIONS)
    if options.demand is not None:
        settings["demands"] = options.demand
    results = evaluate(options.runs, progress_bar=not options.quiet, **settings)
    report = write_report(results, options.out, overwrite=options.overwrite)
    print(f"{summary_text(results)}\n\nReport: {report}")
