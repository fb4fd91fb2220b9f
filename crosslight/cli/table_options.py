"""The options of every command that reads a detector table."""

import argparse
from pathlib import Path
from typing import Any

from crosslight.cli.options import assignment, given

COLUMNS = {
    "time": "the timestamp, or the date and the time of day",
    "station": "what tells stations apart",
    "flow": "the counts: summed if there is a station column, and otherwise a station each",
    "speed": "the speeds",
    "occupancy": "the occupancies",
    "congestion": "congestion levels from 0 to 1",
}
CHOICES = {
    "measure": (
        "flow speed occupancy congestion jam_factor",
        "what columns hold whose headings do not say; default flow",
    ),
    "unit": ("per-slot per-hour", "of the flows"),
    "date_order": ("day-first month-first year-first", "for dates such as 01/02/03"),
    "decimal": ("point comma", "the decimal mark, for numbers such as 1,234"),
    "stamps": ("start end", "of its slot is what a time gives"),
    "repeated": ("sum mean last", "for rows with the same station and time that disagree"),
}
OTHERS = ("interval", "timezone", "sheet", "per_vehicle", "keep_stuck")


def add_table_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "reading the table", "Only where it is not obvious. In a column or a value, * stands for anything."
    )
    for name, description in COLUMNS.items():
        group.add_argument(f"--{name}", action="append", metavar="COLUMN,...", help=description)
    group.add_argument(
        "--where",
        action="append",
        type=assignment,
        metavar="COLUMN=VALUE",
        help="keep only such rows; repeat it for more values",
    )
    for name, (choices, description) in CHOICES.items():
        group.add_argument(f"--{name.replace('_', '-')}", choices=choices.split(), help=description)
    group.add_argument("--interval", type=float, metavar="MINUTES", help="the length of a slot")
    group.add_argument(
        "--timezone", metavar="ZONE", help="put times with an offset on this clock, such as Europe/Berlin"
    )
    group.add_argument("--sheet", help="of a workbook")
    group.add_argument("--per-vehicle", action=argparse.BooleanOptionalAction, help="whether each row is a vehicle")
    group.add_argument("--keep-stuck", action="store_true", default=None, help="keep long runs of one value")


def add_tables(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tables", nargs="+", type=Path, metavar="TABLE", help="CSV, TSV, Excel or Parquet files, or a folder of them"
    )
    add_table_options(parser)


def table_options(options: argparse.Namespace) -> dict[str, Any]:
    settings = given(options, *COLUMNS, *CHOICES, *OTHERS)
    for column, value in options.where or ():
        settings.setdefault("where", {}).setdefault(column, []).append(value)
    return settings
