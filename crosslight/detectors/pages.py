"""The folders that `detectors benchmark` and `detectors states` write."""

from pathlib import Path

import numpy as np
import pandas as pd

from crosslight.detectors import plots
from crosslight.detectors.benchmark import findings, pivot, sample_correlations
from crosslight.detectors.states import States
from crosslight.detectors.table import Table
from crosslight.presenting.figures import style
from crosslight.presenting.pages import REPORT, Section, write_page
from crosslight.presenting.spreadsheets import write_table

BENCHMARK_FILES = ("benchmark.csv", "errors.png", "correlations.png", "table.png", REPORT)
STATES_FILES = ("states.csv", "fundamental-diagram.png", "states-by-time.png", REPORT)


def write_benchmark(table: Table, results: pd.DataFrame, folder: Path) -> Path:
    write_table(results.round(4), folder / "benchmark.csv")
    matrix, stations = sample_correlations(table)
    pairs = matrix[np.triu_indices(len(matrix), 1)]
    spread = (
        "Of all pairs, 98% lie between {:.2f} and {:.2f}.".format(*np.percentile(pairs, [1, 99])) if len(pairs) else ""
    )
    sections = [
        Section(
            "Errors",
            "MCAR hides single cells, MAR runs, and MIXED half of each. Errors far above the rest run off the top.",
            picture="errors.png",
        ),
        *(
            Section(title, table=pivot(results, score).map("{:.2f}".format).reset_index())
            for score, title in (("rmse", "RMSE"), ("mae", "MAE"), ("seconds", "Seconds"))
        ),
        Section("Correlation", f"A sample is one station's day. {spread}", picture="correlations.png"),
        Section("The table", table.summary(), picture="table.png"),
    ]
    with style():
        figures = plots.errors(results), plots.correlation_analysis(matrix, stations), plots.overview(table)
        pictures = dict(zip(BENCHMARK_FILES[1:], figures, strict=False))
        return write_page(folder, "Imputation benchmark", findings(results), [], sections, pictures)


def write_states(states: States, folder: Path) -> Path:
    write_table(states.to_frame(), folder / "states.csv")
    sections = [
        Section("States", "The centre of each.", states.centres().map("{:.4g}".format).reset_index()),
        Section("Fundamental diagram", "Crosses mark the centres.", picture="fundamental-diagram.png"),
        Section("By station and time", "Grey slots have no state.", picture="states-by-time.png"),
        Section("The table", states.table.summary()),
    ]
    with style():
        figures = plots.fundamental_diagram(states), plots.states_by_time(states)
        return write_page(
            folder, "Traffic states", [], states.notes(), sections, dict(zip(STATES_FILES[1:], figures, strict=False))
        )
