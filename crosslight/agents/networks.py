"""Q-networks. A network is any module built as `Network(observation_space, outputs)`."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import nn

from crosslight import plugins
from crosslight.agents.dual_encoder import DualEncoder
from crosslight.agents.lane_sets import LaneSets
from crosslight.envs.batch import Batch
from crosslight.envs.nested import apply
from crosslight.errors import InputError, whole_number


class Mlp(nn.Module):
    """Linear layers with ReLU between them. Inputs with a finite upper bound are scaled by it first."""

    scale: torch.Tensor

    def __init__(self, space: spaces.Space[Any], outputs: int, hidden: Sequence[int] = (120, 84)) -> None:
        super().__init__()
        if not isinstance(space, spaces.Box):
            raise InputError("the network mlp takes a single array; for the observation camera, use dual-encoder")
        if not isinstance(hidden, list | tuple) or len(hidden) > 16:
            raise InputError(f"hidden must be a list of up to 16 layer sizes, not {hidden!r}")
        high = space.high.ravel()
        self.register_buffer("scale", torch.tensor(2 / np.where(np.isfinite(high) & (high > 0), high, 2)).float())
        sizes = [len(high), *(whole_number("a hidden layer's size", size, 1, 4096) for size in hidden), outputs]
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in itertools.pairwise(sizes))

    def forward(self, observation: torch.Tensor) -> torch.Tensor:
        *hidden, last = self.layers
        features = observation.flatten(1) * self.scale
        for layer in hidden:
            features = layer(features).relu_()
        return last(features)


class Duelling(nn.Module):
    """Reads a network's outputs as a state's value and each phase's advantage (Wang et al., 2016)."""

    combine: torch.Tensor

    def __init__(self, body: nn.Module, phases: int) -> None:
        super().__init__()
        self.body = body
        combine = torch.cat([torch.ones(1, phases), torch.eye(phases) - 1 / phases])
        self.register_buffer("combine", combine, persistent=False)

    def forward(self, observation: Any) -> torch.Tensor:
        return self.body(observation) @ self.combine


NETWORKS: dict[str, Callable[..., nn.Module]] = {"mlp": Mlp, "dual-encoder": DualEncoder}


def make_network(
    spec: Any, space: spaces.Space[Any], phases: int, duelling: bool, batch: Batch | None = None
) -> nn.Module:
    """`batch` is for the networks that are laid out after its junction."""
    outputs = phases + duelling
    network = plugins.build(
        "network", spec, NETWORKS | {"lane-sets": functools.partial(LaneSets, batch)}, space, outputs
    )
    if not isinstance(network, nn.Module):
        raise InputError(f"the network {spec!r} must be a torch module, not {type(network).__name__}")
    with torch.no_grad():
        shape = tuple(
            network.eval()(apply(lambda part: torch.tensor(np.zeros((2, *part.shape), part.dtype)), space)).shape
        )
    if shape != (2, outputs):
        raise InputError(f"for 2 observations the network {spec!r} must give the shape (2, {outputs}), not {shape}")
    return Duelling(network, phases).eval() if duelling else network


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("device is cuda, but torch finds no CUDA device; use cpu or auto")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")
