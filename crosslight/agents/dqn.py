"""Deep Q-learning (Mnih et al., 2015): acting, and the gradient step."""

import copy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from crosslight.agents.controller import Controller
from crosslight.agents.replay import Sample
from crosslight.agents.settings import DqnSettings
from crosslight.envs.nested import apply, select
from crosslight.envs.traffic import Traffic
from crosslight.threads import torch_threads

AVERAGE_EVERY = 10  # gradient steps


def squash(values: torch.Tensor) -> torch.Tensor:
    """The scale on which networks give values (Pohlen et al., 2018).

    An empty junction and a jammed one differ a thousandfold in value, and both need the right choice.
    """
    return values.sign() * ((values.abs() + 1).sqrt() - 1)


def unsquash(values: torch.Tensor) -> torch.Tensor:
    return values * (values.abs() + 2)


def td_targets(
    reward: torch.Tensor, discount: torch.Tensor, chooser: torch.Tensor, judge: torch.Tensor, mask: torch.Tensor
) -> torch.Tensor:
    """The return, plus what `judge` thinks of the allowed phase that `chooser` likes best.

    With the online network as chooser this is double Q-learning (van Hasselt et al., 2016).
    """
    best = chooser.masked_fill(mask == 0, -torch.inf).argmax(dim=1, keepdim=True)
    return squash(reward + discount * unsquash(judge.gather(1, best).squeeze(1)))


def target_interval(updates: int, longest: int) -> int:
    """Each copy to the target network lets values see one return further, so early copies come more often."""
    return min(longest, 1 << max(updates // 16, 4).bit_length())


def _tensors(arrays: Any, device: torch.device) -> Any:
    return apply(lambda part: torch.as_tensor(part, device=device), arrays)


class Agent(Controller):
    """Takes the phase of the highest value, wherever the signal leaves a choice."""

    def __init__(
        self, network: nn.Module, observation: Any, decision_interval: int, reward_scale: float, threads: int = 1
    ) -> None:
        self.network, self.observation, self.decision_interval = network, observation, decision_interval
        self.reward_scale, self._threads = reward_scale, threads
        self._device = next(network.parameters()).device

    @torch.inference_mode()
    def _outputs(self, observation: Any) -> torch.Tensor:
        with torch_threads(self._threads):
            return self.network(_tensors(observation, self._device)).cpu()

    def q_values(self, observation: Any) -> NDArray[np.float32]:
        """[env, phase], in the reward's units."""
        return unsquash(self._outputs(observation)).numpy() / np.float32(self.reward_scale)

    def act(self, observation: Any, traffic: Traffic) -> NDArray[np.int64]:
        actions, choosing = traffic.action_mask.argmax(axis=1), np.flatnonzero(traffic.action_mask.all(axis=1))
        if len(choosing):
            actions[choosing] = self._outputs(select(observation, choosing)).numpy().argmax(axis=1)
        return actions


class Learner:
    """The online network, its target, and the running average of its weights, which is the agent that is kept."""

    def __init__(self, network: nn.Module, settings: DqnSettings, device: torch.device) -> None:
        self.settings, self.device, self.updates = settings, device, 0
        self.online = network.to(device)
        self.target, self.average = (copy.deepcopy(self.online).requires_grad_(False) for _ in range(2))
        self.optimiser = torch.optim.Adam(self.online.parameters(), settings.learning_rate, fused=True)

    def update(self, sample: Sample, learning_rate: float) -> torch.Tensor:
        """One gradient step. Returns the loss."""
        settings = self.settings
        observation, action, reward, discount, later, mask = (_tensors(each, self.device) for each in sample)
        with torch.no_grad():
            judge = self.target(later)
            chooser = self.online(later) if settings.double else judge
            targets = td_targets(reward * settings.reward_scale, discount, chooser, judge, mask)
        values = self.online(observation)
        taken = values.gather(1, action[:, None]).squeeze(1)
        if settings.action_gap:  # advantage learning (Bellemare et al., 2016)
            targets -= settings.action_gap * (values.amax(dim=1) - taken).detach()
        loss = nn.functional.smooth_l1_loss(taken, targets)
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.param_groups[0]["lr"] = learning_rate
        self.optimiser.step()

        self.updates += 1
        if self.updates % target_interval(self.updates, settings.target_interval) == 0:
            self.target.load_state_dict(self.online.state_dict())
        if self.updates % AVERAGE_EVERY == 0:
            self._average()
        return loss.detach()

    @torch.no_grad()
    def _average(self) -> None:
        weight = max(self.settings.averaging, min(10 * AVERAGE_EVERY / self.updates, 1))  # forgets the start
        for mean, latest in zip(self.average.parameters(), self.online.parameters(), strict=True):
            mean.lerp_(latest, weight)
        for kept, buffer in zip(self.average.buffers(), self.online.buffers(), strict=True):
            kept.copy_(buffer)

    def _networks(self) -> nn.Module:
        return nn.ModuleDict({"online": self.online, "target": self.target, "average": self.average})

    def snapshot(self) -> dict[str, NDArray[Any]]:
        tensors = dict(self._networks().state_dict())
        for index, moments in self.optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{index}.{name}": moment for name, moment in moments.items()}
        return {name: tensor.cpu().numpy() for name, tensor in tensors.items()} | {"updates": np.array(self.updates)}

    def restore(self, snapshot: dict[str, NDArray[Any]]) -> None:
        tensors = {name: torch.tensor(array) for name, array in snapshot.items()}
        self.updates = int(tensors.pop("updates"))
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key in [key for key in tensors if key.startswith("optimiser.")]:
            _, index, name = key.split(".")
            moments.setdefault(int(index), {})[name] = tensors.pop(key)
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        self._networks().load_state_dict(tensors)
