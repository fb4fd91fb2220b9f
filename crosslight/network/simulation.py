"""A day of traffic on a network."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy import sparse
from tqdm import tqdm

from crosslight.errors import InputError, look_up, number, require_memory
from crosslight.network.day import Day, Series
from crosslight.network.dynamics import STEP, Dynamics, Roads, Span, hourly
from crosslight.network.parameters import DAYS, Parameters, default_parameters
from crosslight.network.roads import Floats, Network
from crosslight.threads import torch_threads
from crosslight.units import DAY, HOUR

SOURCE_SECONDS = 300  # for which the sources stay the same
WARM_UP = HOUR  # before midnight
WALK_LOAD = 0.1  # of each road's storage, at the start of a random walk


def _slots(network: Network, minutes: float) -> tuple[int, int]:
    interval = round(60 * number("a slot's minutes", minutes, 1, 240))
    if DAY % interval or interval % STEP:
        raise InputError(f"slots of {minutes:g} minutes do not make a whole day")
    require_memory(
        "the day", 8 * (DAY // interval) * (2 * len(network) + len(network.turns.source)), "use longer slots"
    )
    return interval, DAY // interval


def _in_slots(values: Series, count: int) -> Series:
    """[slot, road], with as many slots."""
    return values[(2 * np.arange(count) + 1) * len(values) // (2 * count)]


def turn_weights(roads: Roads, pull: torch.Tensor) -> torch.Tensor:
    return (roads.capacity * pull)[roads.target]


def spans(dynamics: Dynamics, parameters: Parameters, day: int, interval: int) -> Iterator[tuple[Span, torch.Tensor]]:
    """Each slot of the day, with the mean sources in it."""
    roads, parts = dynamics.roads, interval // SOURCE_SECONDS if interval % SOURCE_SECONDS == 0 else 1
    knots = roads.tensor(parameters.starts[:, None] * parameters.local[:, day] * parameters.profile[day])[:, None]

    def sources(second: float) -> torch.Tensor:
        return hourly(knots, torch.tensor([0]), torch.tensor([second]))

    load = dynamics.run(torch.zeros_like(roads.storage), sources(-WARM_UP / 4), WARM_UP).load
    for start in range(0, DAY, interval):
        congestion: Any = 0
        flow: Any = 0
        asked: Any = 0
        for part in range(parts):
            now = sources(start + (part + 0.5) * interval / parts)
            load, level, leaving = dynamics.run(load, now, interval // parts)
            congestion, flow, asked = congestion + level / parts, flow + leaving / parts, asked + now / parts
        yield Span(load, congestion, flow), asked


@torch.no_grad()
def simulate(
    network: Network,
    parameters: Parameters | None = None,
    *,
    day: str = "weekday",
    load: float = 1,
    minutes: float = 15,
    weights: Floats | None = None,
    progress_bar: bool = True,
) -> Day:
    """The road-type model. `load` multiplies all trips, and `weights` of the turns replace their roads' capacities."""
    parameters = default_parameters(network) if parameters is None else parameters.on(network)
    parameters = replace(parameters, starts=parameters.starts * number("load", load, 0, 100))
    roads = Roads(network)
    kind = look_up("day", day, {name: at for at, name in enumerate(DAYS)})
    interval, count = _slots(network, minutes)
    shares = roads.shares(
        turn_weights(roads, roads.tensor(parameters.pull)) if weights is None else roads.tensor(weights)
    )
    dynamics = Dynamics(roads, roads.tensor(parameters.matrix), shares, ending := roads.tensor(parameters.ending))
    congestion, flow = np.empty((2, count, len(network)), np.float32)
    turning, wanted, made = np.empty((count, len(shares)), np.float32), 0.0, 0.0
    counted = torch.tensor((parameters.gains != 1).any(axis=(1, 2)))  # all that a detector counts goes on
    with torch_threads(1):
        slots = tqdm(
            spans(dynamics, parameters, kind, interval),
            "simulating",
            count,
            leave=False,
            delay=2,
            disable=not progress_bar,
        )
        for slot, (span, sources) in enumerate(slots):
            accepted = dynamics.offers(span.load, sources * STEP / HOUR)[2][:, 0]
            onward = dynamics.passing * accepted[roads.target]  # the split at the slot's end stands for all of it
            ways_out = (ending * ~counted).index_add(0, roads.source, onward) + 1e-12
            congestion[slot], flow[slot] = span.congestion[:, 0], span.flow[:, 0]
            turning[slot] = onward * (span.flow[:, 0] / ways_out)[roads.source]
            wanted += float(sources.sum()) * interval / HOUR
            made += float(sources[:, 0] @ accepted) * interval / HOUR
    offsets, gains = (_in_slots(each[:, kind].T, count) for each in (parameters.offsets, parameters.gains))
    turning *= gains[:, network.turns.source]
    congestion += offsets * (load / network.storage)
    return Day(network, congestion.clip(0, 1), flow * gains, turning, wanted, made)


def random_walk(network: Network, minutes: float = 15) -> Day:
    """The baseline: in each step a road's whole load moves on, split equally. It is closed, and knows no capacity."""
    (interval, count), (source, target) = _slots(network, minutes), network.turns
    ways = np.bincount(source, minlength=len(network))
    walk = sparse.csr_array((1 / ways[source], (target, source)), (len(network),) * 2) + sparse.diags_array(
        1.0 * (ways == 0)
    )
    load, means = WALK_LOAD * network.storage, np.zeros((count, len(network)), np.float32)
    for slot in tqdm(range(count), "simulating", leave=False, delay=2):
        for _ in range(interval // STEP):
            load = walk @ load + 1e-200  # or an emptying road's load would become denormal, and slow
            means[slot] += load * (STEP / interval)
    flow = means * np.float32(HOUR / STEP) * (ways > 0)
    return Day(
        network,
        (means / network.storage).astype(np.float32),
        flow,
        (flow[:, source] / ways[source]).astype(np.float32),
        0,
        0,
    )
