"""`crosslight detectors`"""

import argparse
from pathlib import Path
from typing import Any

from crosslight.cli.options import add_group, add_names, add_output, given
from crosslight.cli.table_options import add_tables, table_options

METHODS = "boosted, tnai, tai, ppca, lrmc, clrmc, ensemble"


def _numbers(text: str) -> list[float]:
    return [float(part.strip(" %")) for part in text.split(",")]


def register(commands: Any) -> None:
    add = add_group(commands, "detectors", "read, fill and classify detector tables")
    add_tables(add("info", "say how a table is understood", info))

    parser = add("impute", "fill a table's gaps", impute)
    add_output(parser, "FILE", "the whole table, with estimates marked: .csv, .tsv, .xlsx or .parquet")
    parser.add_argument("--method", help=f"one of {METHODS}; default boosted")
    add_tables(parser)

    parser = add("benchmark", "compare the methods by hiding readings", benchmark)
    add_output(parser, "DIR", "the folder for report.html, benchmark.csv and the figures")
    add_names(parser, "--methods", f"default: all of {METHODS}")
    add_names(parser, "--masks", "default: MCAR (single cells), MAR (runs) and MIXED")
    parser.add_argument("--shares", type=_numbers, metavar="P,Q", help="per cent to hide; default 10,30,50,70")
    parser.add_argument("--seed", type=int, metavar="N", help="default 0")
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")
    add_tables(parser)

    parser = add("states", "identify traffic states, from free to jammed", states)
    add_output(parser, "DIR", "the folder for report.html, states.csv and the figures")
    parser.add_argument("--states", type=int, metavar="N", help="2 to 6; default 4")
    parser.add_argument("--seed", type=int, metavar="N", help="default 0")
    add_tables(parser)


def _read(options: argparse.Namespace) -> Any:
    from crosslight.detectors import read_table

    table = read_table(options.tables, **table_options(options))
    print(table.summary(), flush=True)
    return table


def info(options: argparse.Namespace) -> None:
    from crosslight.detectors.routes import stations_frame

    print(f"\n{stations_frame(_read(options)).to_string(index=False, max_rows=200)}")


def impute(options: argparse.Namespace) -> None:
    from crosslight.detectors import imputation
    from crosslight.errors import InputError
    from crosslight.presenting.spreadsheets import FORMATS, write_table
    from crosslight.writing import require_file

    if options.out.exists() and any(path.exists() and options.out.samefile(path) for path in options.tables):
        raise InputError(f"{options.out} is the table itself: choose another --out")
    require_file(options.out, FORMATS, options.overwrite)
    table = _read(options)
    filled = imputation.impute(table, **given(options, "method"))
    write_table(filled.to_frame(), options.out)
    print(*filled.notes[len(table.notes) :], f"Wrote {options.out}", sep="\n")


def benchmark(options: argparse.Namespace) -> None:
    from crosslight.detectors import benchmark, pages
    from crosslight.writing import require_free

    require_free(options.out, pages.BENCHMARK_FILES, options.overwrite)
    table, settings = _read(options), given(options, "methods", "masks", "shares", "seed")
    results = benchmark.benchmark(table, progress_bar=not options.quiet, **settings)
    report: Path = pages.write_benchmark(table, results, options.out)
    errors = benchmark.pivot(results, "rmse").round(2).to_string()
    print(f"\nRMSE on the hidden readings:\n{errors}\n", *benchmark.findings(results), f"\nReport: {report}", sep="\n")


def states(options: argparse.Namespace) -> None:
    from crosslight.detectors import pages
    from crosslight.detectors.states import identify
    from crosslight.writing import require_free

    require_free(options.out, pages.STATES_FILES, options.overwrite)
    found = identify(_read(options), **given(options, "states", "seed"))
    report = pages.write_states(found, options.out)
    print(f"\n{found.centres().round(3).to_string()}\n", *found.notes(), f"\nReport: {report}", sep="\n")
