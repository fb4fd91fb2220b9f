"""A Q-network for the observation `lanes` that has the junction's symmetries built in."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from torch import nn

from crosslight.envs.batch import Batch
from crosslight.envs.observations import Lanes
from crosslight.errors import InputError, whole_number


def _groups(green: NDArray[np.bool_], rivals: NDArray[np.intp]) -> NDArray[np.bool_]:
    """[phase, rival, group, lane]: whether a lane is green under the phase, the rival, both or neither."""
    now, then = green[:, None], green[rivals]
    groups = np.stack([now & ~then, ~now & then, now & then, ~now & ~then], axis=2)
    return groups[:, :, groups.any(axis=(0, 1, 3))]


class LaneSets(nn.Module):
    """One encoder reads every lane. The phase that is green meets each other one, its *rival*, in a duel: a head sees
    the codes summed by group, and gives the state's value and the advantages of keeping and of changing.
    """

    groups: torch.Tensor
    places: torch.Tensor
    kinds: torch.Tensor
    names: torch.Tensor

    def __init__(
        self, batch: Batch | None, space: spaces.Space[Any], outputs: int, code: int = 32, hidden: int = 96
    ) -> None:
        super().__init__()
        if batch is None or not isinstance(batch.observe, Lanes):
            raise InputError("the network lane-sets needs the observation lanes: for another, set agent.network to mlp")
        code, hidden = whole_number("code", code, 1, 1024), whole_number("hidden", hidden, 2, 4096)
        (self.phases, self.lanes), self.outputs = batch.traffic.green_lanes.shape, outputs
        self.width = 2 * batch.observe.cells
        rivals = np.array([np.delete(np.arange(self.phases), phase) for phase in range(self.phases)])
        groups = _groups(batch.traffic.green_lanes, rivals)
        places = np.c_[np.arange(self.phases), rivals].argsort()  # of each phase, among keeping and the rivals
        kinds = [(turns, arm.speed) for arm in batch.junction.arms for turns in arm.lanes]
        distinct = list(dict.fromkeys(kinds))
        self.register_buffer("groups", torch.tensor(groups).float().flatten(1, 2), persistent=False)
        self.register_buffer("places", torch.tensor(places), persistent=False)
        self.register_buffer("kinds", torch.tensor([distinct.index(each) for each in kinds]), persistent=False)
        alike = len(np.unique(batch.traffic.green_lanes, axis=0)) < self.phases  # so numbers must tell them apart
        pairs = np.stack(np.broadcast_arrays(np.arange(self.phases)[:, None], rivals), axis=2)
        self.register_buffer("names", torch.eye(self.phases)[pairs, : self.phases * alike].flatten(2), persistent=False)
        timers = batch.observe.reading_size(batch.junction) - self.lanes * self.width - self.phases
        self.encoder, self.by_kind = nn.Linear(self.width, code), nn.Parameter(torch.zeros(len(distinct), code))
        self.head = nn.Sequential(
            nn.Linear(groups.shape[2] * code + timers + self.names.shape[2], hidden),
            nn.ReLU(inplace=True),
            nn.Linear(hidden, 2 * hidden // 3),
            nn.ReLU(inplace=True),
            nn.Linear(2 * hidden // 3, 3),
        )

    def forward(self, observation: torch.Tensor) -> torch.Tensor:
        count, rivals, signal = len(observation), self.phases - 1, self.lanes * self.width
        phase = observation[:, signal : signal + self.phases].argmax(dim=1)
        codes = self.encoder(2 * observation[:, :signal].reshape(-1, self.width)).view(count, self.lanes, -1)
        if len(self.by_kind) > 1:
            codes = codes + self.by_kind[self.kinds]
        summed = (self.groups.index_select(0, phase) @ codes.relu()).view(count * rivals, -1)
        timers = (2 * observation[:, signal + self.phases :]).repeat_interleave(rivals, dim=0)
        duels = self.head(torch.cat([summed, timers, self.names.index_select(0, phase).flatten(0, 1)], dim=1))
        if rivals > 1:
            duels = duels.view(count, rivals, 3)
            duels = torch.cat([duels[..., :2].mean(dim=1), duels[..., 2]], dim=1)
        order = nn.functional.pad(self.places + 1, (1, 0))[:, -self.outputs :]  # without duelling, no state's value
        return duels.gather(1, order.index_select(0, phase))
