"""Three claims about agents, each with its test."""

from typing import NamedTuple

import numpy as np

from benchmarks.results.plan import PRIMITIVE
from benchmarks.results.tables import markdown, span

ERRATIC = 10  # changes of phase an hour, where one at most is needed


class Claim(NamedTuple):
    verdict: str
    evidence: str  # Markdown


def _verdict(*parts):
    return "It holds" if all(parts) else "It holds in part" if any(parts) else "It fails"


def beats_primitives(evaluations, agents):
    """A win needs the whole interval of the ratio to be below 1."""
    rows, wins = {}, []
    for rival in PRIMITIVE:
        found = {
            demand: ratio
            for each in evaluations
            for demand, ratio in zip(each.demands, each.against(agents, [rival])[0], strict=True)
        }
        wins.append([ratio.high < 1 for ratio in found.values()])
        rows[f"`{rival}`"] = {
            "wins": sum(wins[-1]),
            "cannot be told apart": ", ".join(name for name, ratio in found.items() if ratio.low <= 1 <= ratio.high),
            "loses": ", ".join(f"{name} ({ratio.value:.2f})" for name, ratio in found.items() if ratio.low > 1),
        }
    swept = np.all(wins, axis=0)
    verdict = f"{_verdict(swept.mean() > 0.5)}: it beats all three on {swept.sum()} of {len(swept)} demands."
    return Claim(verdict, markdown("against", rows))


def _seconds_to(runs, level):
    """Until the first validation at or below that score, in the median. A run that never gets there takes for ever."""
    curves = [run.curve() for run in runs]
    return np.median([min(each["seconds"][each["score"] <= level], default=np.inf) for each in curves])


def camera_ends_better(suite, long, cameras, counts):
    """The `long` run must beat the best counts agent, and `cameras` must take longer than those to get as good.

    The long run itself is validated too seldom to tell when it got there.
    """
    best = min((run.name for run in counts), key=suite.score)
    level = np.median([run.curve()["score"].iloc[-1] for run in counts])
    ratio, ours, theirs = suite.against([long.name], [best])[1], _seconds_to(cameras, level), _seconds_to(counts, level)
    return Claim(
        f"{_verdict(ours > theirs, ratio.high < 1)}: it has {ratio.value:.3f} ({ratio.low:.3f}-{ratio.high:.3f}) of "
        "the best counts agent's delay.",
        f"It trained for {long.curve()['seconds'].max() / 60:.0f} minutes and scores {suite.score(long.name):.3f}.\n"
        f"In the median, a validation first shows the counts agents' final score after {theirs:.0f} s of their runs, "
        f"and after {ours:.0f} s of the usual camera runs.",
    )


def variety_cures(one_road, equal, varied):
    """Most agents from equal traffic must be erratic with some road empty, and none from varied demand."""
    rows, erratic = {}, []
    for name, agents in (("equal traffic", equal), ("varied demand", varied)):
        switches = [one_road.means(agent, "switches").max() for agent in agents]
        erratic.append(sum(each > ERRATIC for each in switches))
        rows[name] = {
            "changes an hour, by seed": ", ".join(f"{each:.1f}" for each in switches),
            "delay over `actuated-tuned`'s": span([one_road.ratios(agent).max() for agent in agents], 2),
        }
    arises = erratic[0] > len(equal) / 2
    return Claim(
        f"{_verdict(arises, arises and not erratic[1])}: {erratic[0]} of {len(equal)} agents from equal traffic are "
        f"erratic, and {erratic[1]} of {len(varied)} from varied demand.",
        markdown("trained on", rows),
    )
