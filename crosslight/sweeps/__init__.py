"""Trains a grid of configs × seeds, on local processes or a Ray cluster. docs/sweeps.md describes it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from crosslight import writing
from crosslight.errors import InputError
from crosslight.generators import SUITE
from crosslight.presenting.pages import REPORT
from crosslight.sweeps.grid import make_grid
from crosslight.sweeps.pools import make_pool
from crosslight.sweeps.report import write_report
from crosslight.sweeps.scheduling import train_all
from crosslight.sweeps.scoring import Scorer, Summary

SEEDS = range(5)


def sweep(
    configs: Iterable[str | Path] | str | Path,
    out: str | Path,
    *,
    seeds: Iterable[int] = SEEDS,
    vary: Mapping[str, Sequence[Any]] = {},
    overrides: Iterable[str] = (),
    demands: Any = SUITE,
    episodes: int | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress_bar: bool = True,
) -> Summary:
    """Train what `out` still lacks, score all runs, and write the report there. `ray` is a cluster's address."""
    folder = Path(out)
    jobs = make_grid([configs] if isinstance(configs, str | Path) else configs, seeds, vary, overrides, folder)
    writing.require_writable(folder)
    if (folder / REPORT).exists() and not (folder / "variants.csv").exists():
        raise InputError(f"{folder / REPORT} is not a sweep's: choose another --out")
    scorer, waiting = Scorer(jobs, demands, episodes), [job for job in jobs if not job.is_finished()]
    if waiting:
        with make_pool(workers, ray, max(job.config.training.threads for job in waiting)) as pool:
            train_all(waiting, pool, progress_bar)
    summary = scorer.score(progress_bar)
    write_report(summary, folder)
    return summary
