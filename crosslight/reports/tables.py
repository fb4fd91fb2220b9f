"""Results as text: for a terminal, for a spreadsheet, and as sentences."""

import math

import pandas as pd

from crosslight.experiments.labels import FORESIGHT
from crosslight.experiments.results import Results
from crosslight.experiments.statistics import LEVEL, Estimate


def figure(value: float, digits: int) -> str:
    return f"{value:,.{digits}f}" if math.isfinite(value) else "n/a"


def interval(estimate: Estimate, digits: int) -> str:
    return f"{figure(estimate.low, digits)}-{figure(estimate.high, digits)}" if math.isfinite(estimate.low) else "n/a"


def verdict(results: Results, controller: str) -> str:
    """A difference is claimed only if its interval excludes 1."""
    score, reference = results.score(controller), results.reference
    if not math.isfinite(score.value):
        return f"{controller} has no score: there was no delay to compare."
    difference = f"{abs(score.value - 1):.1%} {'less' if score.value < 1 else 'more'} delay"
    if not math.isfinite(score.low):
        return f"{controller} had {difference} than {reference}, in one episode, which proves little."
    if score.low <= 1 <= score.high:
        return f"{controller} cannot be told apart from {reference} (score {score.value:.3f})."
    return f"{controller} has {difference} than {reference} (score {score.value:.3f})."


def _gap(results: Results, controller: str) -> str:
    if not (results.has_foresight and (share := results.gap_closed(controller)).value > 0):
        return ""
    span = f" ({share.low:.0%} to {share.high:.0%})" if math.isfinite(share.low) else ""
    return f" It closes {share.value:.0%}{span} of the gap to {FORESIGHT}."


def verdicts(results: Results) -> list[str]:
    return [verdict(results, name) + _gap(results, name) for name in results.own if name != results.reference]


def caveats(results: Results) -> list[str]:
    listed = [name for name, demand in results.comparison.demands.items() if demand.lists_vehicles]
    notes = list(results.notes)
    if results.has_foresight:
        notes.append(
            f"{FORESIGHT} is a reference that no real signal could run: it searches each episode, knowing every "
            "arrival and every driver's whim. It is not a proven optimum."
        )
    if listed:
        notes.append(
            f"The vehicles of {', '.join(listed)} are listed, so intervals there reflect driver noise only; "
            "tuned baselines were tuned on arrivals redrawn from the same rates."
        )
    if unfinished := [name for name in results.controllers if results.unfinished(name)]:
        notes.append(
            f"Under {', '.join(unfinished)}, some vehicles never got through. "
            "They count with their delay so far, which understates it."
        )
    return notes


def summary_text(results: Results) -> str:
    rows = {
        name: [
            *(figure(mean.value, 1) for mean in results.means(name)),
            figure(results.score(name).value, 3),
            interval(results.score(name), 3),
            f"{results.unfinished(name):,}",
        ]
        for name in results.ranking()
    }
    columns = [*results.demands, "score", f"{LEVEL}% interval", "unfinished"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns).to_string()
    heading = (
        f"Mean delay per vehicle (s), {results.episodes} episodes a demand. "
        f"Score: delay relative to {results.reference}; lower is better."
    )
    return "\n\n".join(filter(None, [heading, table, "\n".join(verdicts(results) + caveats(results))]))


def summary_table(results: Results) -> pd.DataFrame:
    """Mean delay and its ratio to the reference, with intervals; the demand `all` holds the score."""
    rows = []
    for name in results.ranking():
        for demand, mean, ratio in zip(results.demands, results.means(name), results.ratios(name), strict=True):
            rows.append((name, demand, *mean, *ratio))
        rows.append((name, "all", math.nan, math.nan, math.nan, *results.score(name)))
    estimates = [f"{what}{end}" for what in ("delay_mean", "ratio") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["controller", "demand", *estimates])
