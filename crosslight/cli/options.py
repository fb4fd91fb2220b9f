"""Options that several commands share."""

import argparse
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crosslight.errors import InputError

CONDITIONS = ("junction", "backend", "decision_interval", "episode_seconds", "missed_detections", "false_detections")
JUNCTION = "cross, tee, permissive, protected-4, protected-8, a junction file, or a CityFlow roadnet"
BACKEND = "emulator, sumo, carla, file.py:Class, or with settings: '{name: carla, port: 2010}'"


def spec(text: str) -> Any:
    """A name, or settings in YAML's braces."""
    from crosslight.files import parse_yaml

    try:
        return parse_yaml(text, text) if text.startswith("{") else text
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} lacks an equals sign")
    return name, value


def _specs(text: str) -> list[Any]:
    """Split at the commas outside braces."""
    depths = itertools.accumulate((letter == "{") - (letter == "}") for letter in text)
    marked = "".join(
        "\0" if letter == "," and not depth else letter for letter, depth in zip(text, depths, strict=True)
    )
    return [spec(part.strip()) for part in marked.split("\0") if part.strip()]


def add_names(parser: argparse.ArgumentParser, flag: str, description: str) -> None:
    parser.add_argument(flag, type=_specs, action="extend", metavar="A,B", help=description)


def add_group(commands: Any, name: str, purpose: str) -> Callable[..., argparse.ArgumentParser]:
    """A command with commands of its own. Returns the function that adds one: its name, purpose and work."""
    group = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
    members = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, purpose: str, execute: Callable[[argparse.Namespace], int | None]) -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = members.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
        )
        parser.set_defaults(execute=execute)
        return parser

    return add


def add_output(parser: argparse.ArgumentParser, kind: str, description: str, required: bool = True) -> None:
    parser.add_argument("--out", type=Path, required=required, metavar=kind, help=description)
    parser.add_argument("--overwrite", action="store_true", help="replace earlier output there")


def add_common(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--trust-code", action="store_true", help="run the Python files that a stored run names")
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")


def add_runs(parser: argparse.ArgumentParser) -> None:
    shipped = "pretrained:counts, pretrained:lanes, pretrained:camera"
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"folders that `crosslight train` wrote, or {shipped}")


def add_episode(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--demand", type=spec, help="a name, a file of counts or arrivals, or file.py:name; default uniform"
    )
    parser.add_argument("--episode", type=int, metavar="N", help="which of an evaluation's episodes; default 0")
    parser.add_argument("--seed", type=int, metavar="N", help="that evaluation's seed; default 0")


def add_conditions(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("conditions")
    group.add_argument("--junction", help=f"{JUNCTION}; default: the runs', or cross")
    group.add_argument("--backend", type=spec, help=f"{BACKEND}; default emulator")
    group.add_argument("--decision-interval", type=int, metavar="S", help="for the baselines; default 2")
    group.add_argument("--episode-seconds", type=int, metavar="S", help="default: a file's length, or 3600")
    group.add_argument("--missed-detections", type=float, metavar="P", help="default: the runs', or 0")
    group.add_argument("--false-detections", type=float, metavar="P", help="default: the runs', or 0")


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that the user set. Defaults belong to the functions that take them."""
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}
