"""Writes an evaluation's folder: results.csv, summary.csv and one self-contained report.html."""

import base64
from pathlib import Path

import jinja2

from crosslight.errors import InputError
from crosslight.experiments import storage
from crosslight.experiments.results import Results
from crosslight.experiments.rollout import DRAIN_SECONDS
from crosslight.experiments.run import versions
from crosslight.experiments.statistics import LEVEL, RESAMPLES
from crosslight.experiments.tuning import EPISODES as TUNING_EPISODES
from crosslight.junction import make_junction
from crosslight.reports import plots, tables

FILES = ("results.csv", "summary.csv", "report.html")
DETAILS = {  # metric: heading, digits
    "delay_p95": ("95th-percentile delay (s)", 1),
    "travel_time_mean": ("Travel time (s)", 1),
    "wait_max": ("Longest wait in an episode (s)", 0),
    "stops_mean": ("Stops per vehicle", 2),
    "throughput": ("Throughput (vehicles per hour)", 0),
    "unfinished": ("Unfinished vehicles per episode", 1),
    "switches": ("Phase changes per episode", 0),
}


def check_folder(folder: str | Path, overwrite: bool = False) -> None:
    """Refuse a folder that holds earlier results, or that could not be written."""
    storage.require_writable(Path(folder))
    if not overwrite and (present := [name for name in FILES if Path(folder, name).exists()]):
        raise InputError(f"{folder} already holds {present[0]}: choose another --out, or pass --overwrite")


def _data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _page(results: Results) -> str:
    with plots.style():
        figures = {
            name: {
                "caption": caption,
                "svg": _data_uri("image/svg+xml", plots.render(figure, "svg")),
                "pdf": _data_uri("application/pdf", plots.render(figure, "pdf")),
            }
            for name, caption, figure in plots.figures(results)
        }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("crosslight", "reports"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return templates.get_template("report.html").render(
        results=results,
        ranking=results.ranking(),
        conditions=results.comparison.conditions,
        junction=make_junction(results.comparison.conditions.junction),
        figures=figures,
        colours=plots.colours(results),
        tables=tables,
        details=DETAILS,
        versions=versions(),
        level=LEVEL,
        resamples=RESAMPLES,
        drain=DRAIN_SECONDS,
        tuning_episodes=TUNING_EPISODES,
    )


def write_report(results: Results, folder: str | Path, *, overwrite: bool = False) -> Path:
    """Returns the path of the HTML report."""
    check_folder(folder, overwrite)
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    storage.write_text(folder / "results.csv", tables.to_csv(results.table))
    storage.write_text(folder / "summary.csv", tables.to_csv(tables.summary_table(results)))
    storage.write_text(folder / "report.html", _page(results))
    return folder / "report.html"
