"""The model's forecast of the next observation, for many moments at once."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from crosslight.detectors.imputation.nearest import mean
from crosslight.detectors.table import Cube
from crosslight.network.dynamics import Dynamics, Roads, hourly
from crosslight.network.fitting.observations import CONGESTION, FLOW, Observations
from crosslight.network.parameters import Parameters
from crosslight.network.roads import Indices, Network
from crosslight.network.simulation import turn_weights

CELLS = 50_000  # roads × moments at a time, so that a step's tensors stay in the processor's cache
SETTLING = 3  # slots, in which the roads forget how they started


class Tensors(NamedTuple):
    matrix: Tensor
    profile: Tensor
    starts: Tensor
    ending: Tensor
    pull: Tensor
    local: Tensor


class Forecaster:
    """Observed roads start from their latest congestion. The others start from where the model last left them.

    A *moment* is a slot of a usual day, weekdays' first. A *series* is a measure on an observed road; they are
    scaled so that congestion and counts weigh alike.
    """

    def __init__(self, network: Network, seen: Observations, start: Parameters, seed: int, progress_bar: bool) -> None:
        self.network, self.seen, self.roads = network, seen, Roads(network)
        self.rng, self.progress_bar = np.random.default_rng(seed), progress_bar
        self.kinds, self.batch = np.unique(seen.kinds[: seen.training]), max(CELLS // len(network), 1)
        self._usual = {name: seen.usual(each.values).reshape(len(each.roads), -1) for name, each in seen.series.items()}
        self._scales = {name: float(np.sqrt(np.nanmean(each**2))) + 1e-6 for name, each in self._usual.items()}
        targets = np.vstack([each / self._scales[name] for name, each in self._usual.items()])  # [series, moment]
        self.targets, self.known = torch.tensor(np.nan_to_num(targets)), torch.tensor(~np.isnan(targets))
        self.sizes = np.sqrt(mean(targets**2, 0)[0]) + 1e-3
        self.moments = np.flatnonzero(
            ~np.isnan(self.sizes) & np.isin(np.arange(2 * seen.slots) // seen.slots, self.kinds)
        )
        self._loads = torch.zeros(len(network), 2 * seen.slots)  # as each moment begins
        self.usual_days(self.tensors(start))

    def tensors(self, parameters: Parameters) -> Tensors:
        return Tensors(*(self.roads.tensor(getattr(parameters, name)) for name in Tensors._fields))

    def bar(self, rounds: range, title: str) -> "tqdm[int]":
        return tqdm(rounds, title, leave=False, disable=not self.progress_bar)

    def when(self, moments: Indices) -> tuple[Tensor, Tensor]:
        """Each one's kind of day, and the second in its middle."""
        kinds, slots = np.divmod(moments, self.seen.slots)
        return torch.tensor(kinds), torch.tensor((slots + 0.5) * self.seen.interval)

    def _shifted(self, moments: Indices, slots: int) -> Indices:
        return moments - moments % self.seen.slots + (moments + slots) % self.seen.slots

    def batches(self, moments: Indices) -> list[Indices]:
        """The moments of one lie far apart, so that each hands its loads on to the next."""
        stride = -(-len(moments) // self.batch)
        return [moments[first::stride] for first in range(stride)]

    def _run(self, model: Tensors, moments: Indices, latest: Cube | None, keep: bool) -> dict[str, Tensor]:
        """Each measure, [observed road, moment]. `latest` is the congestion a slot earlier."""
        roads, load, when = self.roads, self._loads[:, moments], self.when(moments)
        if latest is not None:
            rows = self.seen.series[CONGESTION].roads
            given = torch.tensor(latest, dtype=load.dtype) * roads.storage[rows]
            load[rows] = torch.where(given.isnan(), load[rows], given)
        dynamics = Dynamics(
            roads, model.matrix, roads.shares(turn_weights(roads, model.pull)), model.ending, len(moments)
        )
        sources = model.starts[:, None] * hourly(model.local, *when) * hourly(model.profile, *when)
        span = dynamics.run(load, sources, self.seen.interval)
        if keep:
            self._loads[:, self._shifted(moments, 1)] = span.load.detach()
        return {
            name: (span.flow if name == FLOW else span.congestion)[each.roads]
            for name, each in self.seen.series.items()
        }

    def _on_usual_day(self, model: Tensors, moments: Indices, keep: bool) -> dict[str, Tensor]:
        latest = self._usual[CONGESTION][:, self._shifted(moments, -1)] if CONGESTION in self._usual else None
        return self._run(model, moments, latest, keep)

    def predict(self, model: Tensors, moments: Indices, keep: bool = False) -> Tensor:
        """[series, moment], from the training days' mean. With `keep`, later forecasts start from these loads."""
        return torch.cat([each / self._scales[name] for name, each in self._on_usual_day(model, moments, keep).items()])

    def errors(self, model: Tensors, moments: Indices, keep: bool) -> Tensor:
        """0 where nothing was observed."""
        return (self.predict(model, moments, keep) - self.targets[:, moments]) * self.known[:, moments]

    @torch.no_grad()
    def usual_days(self, model: Tensors) -> dict[str, Cube]:
        """[observed road, kind of day, slot]. This also brings the unobserved roads' loads in line with the model."""
        batches = self.batches(np.arange(2 * self.seen.slots))
        found = {name: np.empty(each.shape, np.float32) for name, each in self._usual.items()}
        for moments in [*(batches * SETTLING)[-SETTLING:], *batches]:
            for name, each in self._on_usual_day(model, moments, True).items():
                found[name][:, moments] = each
        return {name: each.reshape(len(each), 2, -1) for name, each in found.items()}

    @torch.no_grad()
    def on_days(self, model: Tensors, days: Indices) -> dict[str, Cube]:
        """[observed road, day, slot], each from the slot before."""
        seen, found = self.seen, {name: list[Cube]() for name in self.seen.series}
        day, slots = np.repeat(days, seen.slots), np.tile(np.arange(seen.slots), len(days))
        earlier = previous(seen, seen.series[CONGESTION].values) if CONGESTION in seen.series else None
        for first in self.bar(range(0, len(slots), self.batch), "scoring"):
            part = slice(first, first + self.batch)
            latest = None if earlier is None else earlier[:, day[part], slots[part]]
            for name, each in self._run(model, seen.kinds[day[part]] * seen.slots + slots[part], latest, False).items():
                found[name].append(each.numpy())
        return {name: np.hstack(parts).reshape(-1, len(days), seen.slots) for name, parts in found.items()}


def previous(seen: Observations, values: Cube) -> Cube:
    """[road, day, slot]: what was observed a slot earlier."""
    earlier = np.roll(values.reshape(len(values), -1), 1, axis=1).reshape(values.shape)
    earlier[:, np.r_[True, np.diff(seen.days).astype(int) > 1], 0] = np.nan
    return earlier
