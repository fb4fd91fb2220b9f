"""The road-type model's step, in torch, for simulation and fitting alike. Tensors are [road, case]."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from crosslight.network.roads import SHORTEST, Indices, Network
from crosslight.units import HOUR

STEP = 5  # s
WAVE_SPEED = 5.0  # m/s, backwards
SATURATION = 0.5  # vehicles a second and lane
TINY = 1e-9


class _Pattern:
    """Where a sparse matrix has its entries, one for each turn."""

    def __init__(self, rows: Indices, columns: Indices, size: int) -> None:
        order = np.argsort(rows, kind="stable")
        self.rows, self.columns, self._order = (torch.tensor(each) for each in (rows, columns, order))
        self._layout = [
            torch.tensor(each, dtype=torch.int32)
            for each in (np.searchsorted(rows[order], np.arange(size + 1)), columns[order])
        ]
        self._size = size

    def matrix(self, values: Tensor) -> Tensor:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that sparse tensors are in beta
            starts, columns = self._layout
            entries, shape = values.detach()[self._order], (self._size, self._size)
            return torch.sparse_csr_tensor(starts, columns, entries, shape, check_invariants=False)


def _times(matrix: Tensor, dense: Tensor) -> Tensor:
    return matrix @ dense if dense.shape[1] > 1 else (matrix @ dense[:, 0])[:, None]


class _Product(torch.autograd.Function):
    """A sparse matrix times a dense one. Torch's own gradient for the entries would be dense in the roads."""

    @staticmethod
    def forward(
        context: Any, values: Tensor, dense: Tensor, pattern: _Pattern, matrix: Tensor, transpose: Tensor
    ) -> Tensor:
        context.save_for_backward(dense)
        context.pattern, context.transpose = pattern, transpose
        return _times(matrix, dense)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (dense,), pattern = context.saved_tensors, context.pattern
        by_turn = gradient.index_select(0, pattern.rows).mul_(dense.index_select(0, pattern.columns)) @ dense.new_ones(
            dense.shape[1]
        )
        return by_turn, _times(context.transpose, gradient.contiguous()), None, None, None


class Roads:
    """What the step needs of a network, and never changes."""

    def __init__(self, network: Network, dtype: torch.dtype = torch.float32) -> None:
        length, (source, target) = np.maximum(network["length"], SHORTEST), network.turns
        self.dtype = dtype
        self.into = _Pattern(target, source, len(network))
        self.out_of = _Pattern(source, target, len(network))
        self.source, self.target = self.out_of.rows, self.into.rows
        self.types = torch.tensor(network["type"][source]), torch.tensor(network["type"][target])
        self.capacity, self.storage = self.tensor(network.capacity), self.tensor(network.storage)[:, None]
        self.forward = self.tensor(np.minimum(network["speed"] * STEP / length, 1))[:, None]
        self.backward = self.tensor(np.minimum(WAVE_SPEED * STEP / length, 1))[:, None]
        self.saturation = self.tensor(network["lanes"] * SATURATION * network.green * STEP)[:, None]

    def tensor(self, values: Any) -> Tensor:
        return torch.tensor(np.asarray(values), dtype=self.dtype)

    def shares(self, weights: Tensor) -> Tensor:
        """Weights of the turns, scaled to add up to 1 for the road that they leave."""
        return weights / weights.new_zeros(len(self.storage)).index_add(0, self.source, weights)[self.source]


class Span(NamedTuple):
    load: Tensor  # at its end
    congestion: Tensor  # its mean
    flow: Tensor  # vehicles an hour that left each road


class Dynamics:
    def __init__(self, roads: Roads, matrix: Tensor, shares: Tensor, ending: Tensor, cases: int = 1) -> None:
        """Of each road's traffic, `ending` stops there, and the rest turns by `shares`."""
        self.roads, self.passing = roads, matrix[roads.types] * shares * (1 - ending[roads.source])
        self._matrices = roads.into.matrix(self.passing), roads.out_of.matrix(self.passing)
        constants = roads.storage, roads.forward, roads.backward, roads.saturation, ending[:, None]
        # Broadcasting over a short last axis is several times slower than this.
        self._storage, self._forward, self._backward, self._saturation, self._ending = (
            each.expand(-1, cases).contiguous() for each in constants
        )

    def _product(self, dense: Tensor, transposed: bool) -> Tensor:
        matrices = self._matrices[:: -1 if transposed else 1]
        if not torch.is_grad_enabled():
            return _times(matrices[0], dense)
        return _Product.apply(self.passing, dense, self.roads.out_of if transposed else self.roads.into, *matrices)

    def offers(self, load: Tensor, sources: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """What each road could send, what wants to enter it, and the share of that for which it has room."""
        send = (load * self._forward).clamp(max=self._saturation)
        room = ((self._storage - load) * self._backward).clamp(max=self._saturation)
        wanting = self._product(send, False) + sources
        return send, wanting, (room / (wanting + TINY)).clamp(max=1)

    def step(self, load: Tensor, sources: Tensor) -> tuple[Tensor, Tensor]:
        """The next load, and the vehicles that left each road. Trips that find no room to start are not made."""
        send, wanting, accepted = self.offers(load, sources)
        leaving = send * (self._product(accepted, True) + self._ending)
        return torch.addcmul(load - leaving, wanting, accepted), leaving

    def run(self, load: Tensor, hourly_sources: Tensor, seconds: int) -> Span:
        steps, sources = seconds // STEP, (hourly_sources * (STEP / HOUR)).contiguous()
        loads, flows = torch.zeros_like(load), torch.zeros_like(load)
        for _ in range(steps):
            load, leaving = self.step(load, sources)
            loads, flows = loads.add_(load), flows.add_(leaving)
        return Span(load, loads / (steps * self._storage), flows * (HOUR / (steps * STEP)))


def hourly(knots: Tensor, days: Tensor, seconds: Tensor) -> Tensor:
    """[..., case] from values [..., day, hour] at the full hours, round the clock."""
    hours, count = seconds / HOUR, knots.shape[-1]
    before, share = hours.floor().long(), (hours % 1).to(knots.dtype)
    return torch.lerp(knots[..., days, before % count], knots[..., days, (before + 1) % count], share)
