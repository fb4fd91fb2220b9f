"""The `crosslight` command. Each subcommand imports what it needs only when it runs, so that help is quick."""

import argparse
import sys
from collections.abc import Sequence

import crosslight
from crosslight.cli import carla, detectors, evaluate, export, network, play, sweep, train
from crosslight.errors import InputError

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="crosslight", description="Train traffic-signal agents and compare them with tuned classical control."
    )
    parser.add_argument("--version", action="version", version=f"crosslight {crosslight.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (train, evaluate, sweep, play, export, detectors, network, carla):
        command.register(commands)
    options = parser.parse_args(arguments)
    try:
        return options.execute(options) or 0
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"error: {f'{error.filename}: {error.strerror}' if error.filename else error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interruption:
        print(": ".join(["interrupted", *interruption.args]), file=sys.stderr)
        return INTERRUPTED
