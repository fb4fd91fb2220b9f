"""Writes an evaluation's folder: results.csv, summary.csv and one self-contained report.html."""

import itertools
from pathlib import Path

import numpy as np

from crosslight import writing
from crosslight.experiments import tuning
from crosslight.experiments.labels import FORESIGHT, label
from crosslight.experiments.recording import Recording
from crosslight.experiments.results import Results
from crosslight.experiments.rollout import DRAIN_SECONDS
from crosslight.experiments.run import versions
from crosslight.experiments.statistics import LEVEL, RESAMPLES
from crosslight.presenting.figures import data_uri, render, style
from crosslight.presenting.pages import REPORT, template
from crosslight.presenting.spreadsheets import write_table
from crosslight.reports import episode, plots, tables
from crosslight.reports.playback.export import frames, gif

FILES = ("results.csv", "summary.csv", REPORT)
SHOWN_SECONDS = 360  # of one episode
CLIP_SECONDS, CLIP_SPEED, CLIP_RATE, CLIP_SIDE = 50, 5, 10, 340  # s of traffic; × real time; frames a second; pixels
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
    writing.require_free(Path(folder), FILES, overwrite)


def _showcase(results: Results) -> tuple[str, list[Recording]]:
    """A demand of middling traffic, and on it the best of the user's controllers (or of all) and the reference."""
    traffic = results.metrics[results.reference]["vehicles"][:, 0]
    demand = results.demands[np.argsort(traffic, kind="stable")[len(traffic) // 2]]
    others = [name for name in results.ranking() if name not in (results.reference, FORESIGHT)]
    names = [name for name in others if name in results.own][:2] or others[:1]
    return demand, [results.record(name, demand, SHOWN_SECONDS) for name in (*names, results.reference)]


def _clip(recordings: list[Recording]) -> str:
    end = min(max(len(each.seconds) for each in recordings), 3 * CLIP_SECONDS)
    times = np.arange(max(end - CLIP_SECONDS, 0), end, CLIP_SPEED / CLIP_RATE, dtype=np.float64)
    return data_uri("image/gif", gif(frames(recordings, times, CLIP_SIDE, f"{CLIP_SPEED}×"), CLIP_RATE))


def _page(results: Results) -> str:
    demand, recordings = _showcase(results)
    with style():
        figures = {
            name: {
                "caption": caption,
                "svg": data_uri("image/svg+xml", render(figure, "svg")),
                "pdf": data_uri("application/pdf", render(figure, "pdf")),
            }
            for name, caption, figure in itertools.chain(plots.figures(results), episode.figures(recordings))
        }
    return template("reports/report.html").render(
        title="Crosslight evaluation",
        findings=tables.verdicts(results),
        notes=tables.caveats(results),
        results=results,
        ranking=results.ranking(),
        conditions=results.comparison.conditions,
        junction=results.comparison.junction,
        backend=label(results.comparison.conditions.backend),
        figures=figures,
        shown_demand=demand,
        clip=_clip(recordings),
        colours=plots.colours(results),
        tables=tables,
        details=DETAILS,
        versions=versions(),
        level=LEVEL,
        resamples=RESAMPLES,
        drain=DRAIN_SECONDS,
        tuning_episodes=tuning.episodes(results.comparison.conditions, results.comparison.demands.values()),
    )


def write_report(results: Results, folder: str | Path, *, overwrite: bool = False) -> Path:
    """Returns the path of the HTML report."""
    check_folder(folder, overwrite)
    folder = Path(folder)
    write_table(results.table.round(4), folder / "results.csv")
    write_table(tables.summary_table(results).round(4), folder / "summary.csv")
    writing.write_text(folder / REPORT, _page(results))
    return folder / REPORT
