"""A trained agent on disk."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from crosslight import storage
from crosslight.agents.dqn import Agent, Learner
from crosslight.agents.networks import make_network
from crosslight.envs.batch import Batch
from crosslight.envs.camera import CAMERAS, CROP
from crosslight.envs.nested import apply
from crosslight.errors import InputError
from crosslight.experiments.run import Run, find_run, refuse_code
from crosslight.junction import Junction
from crosslight.plugins import split


def _interface(batch: Batch) -> dict[str, Any]:
    return {"shape": apply(lambda part: list(part.shape), batch.observation_space), "phases": int(batch.action_space.n)}


def save_agent(run: Run, agent: Agent, batch: Batch, steps: int) -> None:
    weights = {name: tensor.cpu().numpy() for name, tensor in agent.network.state_dict().items()}
    about = {"observation": split("observation", agent.observation)[0], "steps": steps, **_interface(batch)}
    storage.write_arrays(run.weights_file, storage.nest(network=weights) | {"about": storage.from_json(about)})


def trained_steps(run: Run) -> int:
    """How far the run's saved agent got."""
    return _read(run)[1]["steps"] if run.weights_file.exists() else 0


def _read(run: Run) -> tuple[storage.Arrays, dict[str, Any]]:
    """The network's weights, and what they are for."""
    if not run.weights_file.exists():
        raise InputError(f"{run.folder} has no weights yet: continue it with `crosslight train --resume`")
    arrays = storage.read_arrays(run.weights_file)
    if "about" not in arrays:
        raise InputError(f"{run.weights_file} does not hold an agent's weights")
    return storage.group(arrays, "network"), storage.to_json(arrays["about"])


def _fill(network: nn.Module, weights: storage.Arrays, mismatch: str) -> None:
    try:
        network.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
    except RuntimeError as error:
        raise InputError(f"{mismatch}: {str(error).splitlines()[-1].strip()}") from error


def start_from(folder: str | Path, learner: Learner) -> None:
    """Give a new learner the weights of a run. A camera agent's fit pictures of any size."""
    run = find_run(folder)
    run.manifest()
    weights, _ = _read(run)
    for network in (learner.online, learner.target, learner.average):
        _fill(network, weights, f"{run.folder}, in training.start_from, has another observation or network")


def _as_trained(observation: Any, about: dict[str, Any]) -> Any:
    """A camera keeps the size that it had in training, whatever the default of another backend."""
    name, settings = split("observation", observation)
    if name == about["observation"] == "camera" and settings.get("size") is None:
        return {"name": name, **settings, "size": round(about["shape"][CAMERAS[0]][-1] / CROP)}
    return observation


def load_agent(folder: str | Path, junction: str | Junction | None = None, *, trust_code: bool = False) -> Agent:
    """A run's agent, on the CPU, for its own junction or another that looks the same to it."""
    run = find_run(folder)
    config = run.config()
    if not trust_code:
        refuse_code(run.folder, [config.env.observation, config.agent.network])
    weights, about = _read(run)
    observation = _as_trained(config.env.observation, about)
    batch = Batch(1, junction=junction or run.junction(), observation=observation)
    wanted = _interface(batch)
    if wanted != {key: about[key] for key in wanted}:
        raise InputError(
            f"{run.weights_file} is for the observation {about['observation']!r} (shape {about['shape']}, "
            f"{about['phases']} phases), not for {config.env.observation!r} on {batch.junction.name} "
            f"(shape {wanted['shape']}, {wanted['phases']} phases)"
        )
    network = make_network(
        config.agent.network, batch.observation_space, wanted["phases"], config.agent.duelling, batch
    )
    _fill(network, weights, f"{run.weights_file} does not fit the network of {run.config_file}")
    return Agent(network, observation, config.env.decision_interval, config.agent.reward_scale)
