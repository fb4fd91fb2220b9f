"""A signalised junction as the emulator takes it, and the traffic that the network sends there."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crosslight.errors import InputError
from crosslight.junction import TURNS, Arm, Junction, Movement, Phase
from crosslight.junction.links import find_conflicts, find_links
from crosslight.junction.parts import MAX_LANES_PER_ARM
from crosslight.junction.presets import ROADS
from crosslight.network.day import Day
from crosslight.network.junctions import Site, places, sites
from crosslight.network.roads import Floats, Indices, Network
from crosslight.units import HOUR
from crosslight.words import clock

ARM_LENGTHS = (150.0, 400.0)  # m; a shorter road would hide its queue from the agent


def _through_site(site: Site, turning: NDArray[np.floating]) -> Floats:
    """[..., entering road, leaving road], from the flows [..., turn] that follow each other across the junction."""
    source, target = site.network.turns
    starts, ends = np.r_[site.entering, site.inside], np.r_[site.inside, site.leaving]
    turns = np.flatnonzero(np.isin(source, starts) & np.isin(target, ends))
    flows = np.zeros((*turning.shape[:-1], len(starts), len(ends)))
    rows, columns = (
        np.argmax(roads[turns, None] == among, axis=1) for roads, among in ((source, starts), (target, ends))
    )
    flows[..., rows, columns] = turning[..., turns]
    count, inner = len(site.entering), len(site.inside)
    shares = flows[..., count:, :] / (flows[..., count:, :].sum(axis=-1, keepdims=True) * (1 + 1e-9) + 1e-30)
    onward = np.linalg.solve(np.eye(inner) - shares[..., :inner], shares[..., inner:])
    return flows[..., :count, inner:] + flows[..., :count, :inner] @ onward


def _by_movement(site: Site, arms: dict[str, Indices], turning: NDArray[np.floating]) -> dict[Movement, Floats]:
    """U-turns are shared out among the others."""
    flows, found = _through_site(site, turning), dict[Movement, Floats]()
    for name, roads in arms.items():
        own = flows[..., np.isin(site.entering, roads), :].sum(axis=-2)
        ways = [each for turn in TURNS if (each := Movement(name, turn)).exit in arms]
        parts = np.array([own[..., np.isin(site.leaving, arms[each.exit])].sum(axis=-1) for each in ways])
        found |= dict(zip(ways, parts * own.sum(axis=-1) / (parts.sum(axis=0) + 1e-30), strict=True))
    return found


def _lanes(count: int, turns: list[str], far_turn: str) -> tuple[tuple[str, ...], ...]:
    """From left to right. From three lanes on, the turn across traffic has one of its own."""
    turns = [turn for turn in ("left", "through", "right") if turn in turns]
    if count == 1 or len(turns) < 2:
        return (tuple(turns),) * count * bool(turns)
    if "through" not in turns:
        return (("left",),) * (count // 2) + (("left", "right"),) * (count % 2) + (("right",),) * (count // 2)
    left, right = ((turn,) * (turn in turns) for turn in ("left", "right"))
    first = left if left and far_turn == "left" and count > 2 else (*left, "through")
    last = right if right and far_turn == "right" and count > 2 else ("through", *right)
    return (first, *[("through",)] * (count - 2), last)


def _phases(arms: tuple[Arm, ...], driving_side: str) -> tuple[Phase, ...]:
    """One for each road or, if only one has traffic coming, for each of its ends. What conflicts in it yields."""
    conflicts, priority = find_conflicts(find_links(arms, driving_side), driving_side), ("through", driving_side)
    ordered = sorted(conflicts, key=lambda each: (*priority, each.turn).index(each.turn))
    groups = [group for road in ROADS if (group := [each for each in ordered if each.approach in road])]
    if len(groups) < 2:
        groups = [group for arm in arms if (group := [each for each in ordered if each.approach == arm.name])]
    if len(groups) < 2:
        raise InputError("traffic comes from one arm at most, so there is nothing to control")
    phases = []
    for group in groups:
        yielding = [each for at, each in enumerate(group) if conflicts[each] & set(group[:at])]
        phases.append(Phase(tuple(each for each in group if each not in yielding), tuple(yielding)))
    return tuple(phases)


def _junction(site: Site) -> Junction:
    network, by_name = site.network, site.arms()
    possible = [
        each for each, flow in _by_movement(site, by_name, np.ones(len(network.turns.source))).items() if flow > 0
    ]
    far_turn, arms = "left" if network.driving_side == "right" else "right", {}
    for name, roads in by_name.items():
        count, exits = (
            min(int(network[lanes][np.intersect1d(roads, each)].sum()), MAX_LANES_PER_ARM)
            for each, lanes in ((site.entering, "lanes_at_end"), (site.leaving, "lanes"))
        )
        main = max(roads, key=lambda road: (road in site.entering, network.capacity[road]))
        lanes = _lanes(count, [each.turn for each in possible if each.approach == name], far_turn)
        length = float(np.clip(round(network["length"][main]), *ARM_LENGTHS))
        arms[name] = Arm(
            name, length, round(float(network["speed"][main]), 2), lanes, exits if lanes else max(exits, 1)
        )
    for approach, turn in possible:
        needed, leaving = sum(turn in each for each in arms[approach].lanes), arms[Movement(approach, turn).exit]
        arms[leaving.name] = replace(leaving, exit_lanes=max(leaving.exit_lanes, needed))
    phases = _phases(tuple(arms.values()), network.driving_side)
    return Junction(f"{site.id} {site.name}", tuple(arms.values()), phases, driving_side=network.driving_side)


def junction_of(site: Site) -> Junction:
    try:
        return _junction(site)
    except InputError as error:
        raise InputError(f"the emulator cannot represent {site.id} ({site.name}): {error}") from None


def demand_of(site: Site, day: Day) -> pd.DataFrame:
    """A count table of one day: vehicles per slot, for each movement."""
    movements, flows = junction_of(site).movements, _by_movement(site, site.arms(), day.turning)
    times = [clock(second) for second in range(0, len(day.flow) * day.interval, day.interval)]
    parts = [
        pd.DataFrame(
            {"time": times, "approach": each.approach, "turn": each.turn, "flow": flows[each] * day.interval / HOUR}
        )
        for each in movements
    ]
    return pd.concat(parts).sort_index(kind="stable").round(2)


def arms_table(site: Site, demand: pd.DataFrame) -> pd.DataFrame:
    rows, slots = [], demand.groupby(["approach", "time"])["flow"].sum()
    for arm, roads in zip(junction_of(site).arms, site.arms().values(), strict=True):
        own = slots.get(arm.name, pd.Series([0.0]))
        names, lanes = " / ".join(dict.fromkeys(site.network["name"][roads])), ", ".join(map("+".join, arm.lanes))
        rows.append(
            (arm.name, names, lanes, round(3.6 * arm.speed), round(own.sum()), round(own.max() * len(own) / 24))
        )
    return pd.DataFrame(rows, columns=["arm", "road", "lanes", "km/h", "vehicles a day", "an hour at the peak"])


def junctions_table(network: Network) -> pd.DataFrame:
    """Each signalised junction, and what the emulator makes of it."""
    rows = []
    for site, place in zip(sites(network), places(network).round(6).to_dict("records"), strict=True):
        try:
            junction = _junction(site)
            verdict = True, f"{len(junction.arms)} arms, {junction.links[-1].lane + 1} lanes in"
        except InputError as error:
            verdict = False, str(error)
        rows.append((site.id, site.name, *place.values(), *verdict))
    return pd.DataFrame(rows, columns=["id", "name", "node", "lat", "lon", "usable", "layout"])
