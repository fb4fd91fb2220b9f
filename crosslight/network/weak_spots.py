"""Where the network jams, and what a change to it would do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crosslight.errors import InputError
from crosslight.network.day import CONGESTED, Day
from crosslight.network.roads import Indices, Network
from crosslight.units import HOUR


def _heads(day: Day, slot: int) -> Indices:
    """For each congested road, the head of its queue: it follows the congested road to which it sends most."""
    (source, target), congested = day.network.turns, day.congestion[slot] > CONGESTED
    turns = np.flatnonzero(congested[source] & congested[target])
    turns = turns[np.argsort(day.turning[slot, turns], kind="stable")]
    ahead = np.arange(len(congested))
    ahead[source[turns]] = target[turns]
    lowest = np.minimum(np.arange(len(ahead)), ahead)
    for _ in range(int(congested.sum()).bit_length()):
        ahead, lowest = ahead[ahead], np.minimum(lowest, lowest[ahead])
    return lowest[ahead]  # a ring of queues has one head too


def rank(day: Day) -> pd.DataFrame:
    """Roads by the kilometre-hours of the queues that they head, their own included; then by their own hours."""
    jams, caused = day.jams, np.zeros(len(day.network))
    behind = np.zeros(len(day.network))
    for slot in np.flatnonzero(jams.any(axis=1)).tolist():
        heads = _heads(day, slot)
        caused += np.bincount(heads, jams[slot], len(caused))
        behind += np.bincount(heads, jams[slot] * (heads != np.arange(len(heads))), len(caused))
    table = day.network.table().assign(
        hours_congested=(day.congestion > CONGESTED).sum(axis=0) * day.interval / HOUR,
        km_hours_behind=behind,
        km_hours_in_all=caused,
        peak_congestion=day.congestion.max(axis=0).astype(float),
    )
    return table.sort_values(["km_hours_in_all", "hours_congested", "peak_congestion"], ascending=False).round(3)


def changed(network: Network, add_lane: Sequence[str] = (), close: Sequence[str] = ()) -> Network:
    """Closing a road also closes those that lead nowhere else."""
    lanes, closed = network["lanes"].copy(), np.zeros(len(network), bool)
    np.add.at(lanes, [network.road(each) for each in add_lane], 1)
    closed[[network.road(each) for each in close]] = True
    for _ in range(len(network)):
        exits = np.bincount(network["start"][~closed], minlength=len(network.nodes))
        if not (stranded := (exits[network["end"]] == 0) & ~network.leads_nowhere & ~closed).any():
            break
        closed |= stranded
    if closed.all():
        raise InputError("that change would close every road")
    return replace(network, roads=network.roads.assign(lanes=lanes)).only(~closed)


def compare(before: Day, after: Day) -> pd.DataFrame:
    """Trips that would have started on a road that is now closed count as not made."""
    after = replace(after, wanted=before.wanted)
    table = pd.DataFrame({"before": before.totals(), "after": after.totals()}).rename_axis("over the day")
    return table.assign(change=table["after"] - table["before"]).round(1)
