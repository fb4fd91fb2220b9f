"""The camera agent's network: an encoder for each camera, their codes added, and a decoder."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import nn
from torch.nn import functional

from crosslight.agents.sparse_stage import sparse_stage
from crosslight.envs.camera import CAMERAS, CROP
from crosslight.errors import InputError

SMALLEST_CROP = 44  # pixels; anything less leaves under 2×2 of the last feature map
CODE = 8 * 2 * 2
POOL = 3
DENSE_SHARE = 0.25  # of pixels that are not black, above which the plain layers are the faster


class Encoder(nn.Module):
    """conv 16, ReLU, max-pool, conv 64, ReLU, max-pool, conv 8. ReLU and max-pool commute, so the pool goes first."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second, self.third = nn.Conv2d(channels, 16, 3), nn.Conv2d(16, 64, 3), nn.Conv2d(64, 8, 3)

    def _plain(self, pictures: torch.Tensor) -> torch.Tensor:
        features = pictures.to(torch.float32, memory_format=torch.channels_last) / 255
        features = functional.max_pool2d(self.first(features), POOL).relu()
        return functional.max_pool2d(self.second(features), POOL).relu()

    def _sparse(self, pictures: torch.Tensor) -> torch.Tensor:
        black = torch.zeros(pictures.shape[1])
        maps = sparse_stage(pictures.permute(0, 2, 3, 1), black, self.first.weight / 255, self.first.bias)
        differences, background = sparse_stage(*maps, self.second.weight, self.second.bias)
        return (differences + background).permute(0, 3, 1, 2)

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        mostly_black = pictures.is_cpu and np.count_nonzero(pictures.numpy()) < DENSE_SHARE * pictures.numel()
        features = self.third(self._sparse(pictures) if mostly_black else self._plain(pictures))
        return (features if features.shape[-1] == 2 else functional.adaptive_avg_pool2d(features, 2)).flatten(1)


class DualEncoder(nn.Module):
    def __init__(self, space: spaces.Space[Any], outputs: int) -> None:
        super().__init__()
        if not isinstance(space, spaces.Dict) or set(space) != {*CAMERAS, "signal"}:
            raise InputError("the network dual-encoder needs the observation camera")
        channels, crop, _ = space[CAMERAS[0]].shape or ()
        if crop < SMALLEST_CROP:
            raise InputError(
                f"the dual encoder cannot take crops of {crop}×{crop} pixels: "
                f"the camera's size must be at least {SMALLEST_CROP / CROP:.0f}"
            )
        self.encoders = nn.ModuleDict({name: Encoder(channels) for name in CAMERAS})
        inputs = CODE + spaces.flatdim(space["signal"])
        self.decoder = nn.Sequential(
            nn.Linear(inputs, 2 * inputs),
            nn.ReLU(),
            nn.Linear(2 * inputs, 8 * inputs),
            nn.ReLU(),
            nn.Linear(8 * inputs, outputs),
        )

    def forward(self, observation: dict[str, torch.Tensor]) -> torch.Tensor:
        first, second = (encoder(observation[name]) for name, encoder in self.encoders.items())
        return self.decoder(torch.cat([first + second, observation["signal"]], dim=1))
