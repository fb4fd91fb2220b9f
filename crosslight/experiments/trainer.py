"""The DQN's training loop, and all the state that it needs to go on exactly where it stopped."""

import math
from typing import Any

import numpy as np
import torch

from crosslight import storage
from crosslight.agents.dqn import Agent, Learner
from crosslight.agents.networks import choose_device, make_network
from crosslight.agents.replay import Replay
from crosslight.envs.backends import is_emulator
from crosslight.envs.batch import Batch
from crosslight.errors import InputError
from crosslight.experiments.config import Config
from crosslight.experiments.seeds import Purpose, seeds_for
from crosslight.generators import Demand, make_demand
from crosslight.generators.combine import Excerpt
from crosslight.junction import make_junction
from crosslight.units import HOUR

# Unless the config or a file says otherwise: long enough to saturate, and short enough to see many demands.
EPISODE_SECONDS = 1200


def training_demand(config: Config) -> Demand:
    """Like the tuned baselines, an agent does not get to see a list's own vehicles."""
    demand = make_demand(config.env.demand).on(make_junction(config.env.junction))
    return demand.redrawn() if config.training.redraw else demand


def in_hours(demand: Demand, episode_seconds: int | None) -> Demand:
    """From a long demand, each episode takes an hour at random, or a run could end before the afternoon begins."""
    return Excerpt(demand, HOUR) if episode_seconds is None and (demand.seconds or 0) > HOUR else demand


class Trainer:
    def __init__(self, config: Config) -> None:
        self.config, settings, training = config, config.agent, config.training
        self.demand = demand = in_hours(training_demand(config), config.env.episode_seconds)
        seconds = config.env.episode_seconds or demand.seconds or EPISODE_SECONDS
        keywords: dict[str, Any] = dict(config.env) | {"demand": demand, "episode_seconds": seconds}
        self.batch = batch = Batch(training.num_envs, **keywords)
        phases = int(batch.action_space.n)
        capacity = min(settings.replay_size, training.steps + training.num_envs)
        self.replay = Replay(batch.observation_space, phases, training.num_envs, capacity, batch.observe.stacked)
        torch_seed, numpy_seed = seeds_for(Purpose.LEARNING, config.seed, 2)
        torch.manual_seed(torch_seed)
        self.rng = np.random.default_rng(numpy_seed)
        network = make_network(settings.network, batch.observation_space, phases, settings.duelling, batch)
        self.learner = Learner(network, settings, choose_device(training.device))
        self._actor, self.agent = (
            Agent(each, config.env.observation, batch.decision_interval, settings.reward_scale, training.threads)
            for each in (self.learner.online, self.learner.average)
        )
        batch.reset(seeds_for(Purpose.TRAINING, config.seed, training.num_envs))
        self.loss = torch.tensor(math.nan)

    @property
    def steps(self) -> int:
        """Decisions taken, over all envs."""
        return min(self.replay.count * self.batch.num_envs, self.config.training.steps)

    @property
    def progress(self) -> float:
        return self.steps / self.config.training.steps

    @property
    def epsilon(self) -> float:
        settings = self.config.agent
        remaining = max(1 - self.progress / settings.exploration_share, 0)
        return settings.final_epsilon + remaining * (settings.epsilon - settings.final_epsilon)

    @property
    def learning_rate(self) -> float:
        settings, remaining = self.config.agent, (1 + math.cos(math.pi * self.progress)) / 2
        return settings.final_learning_rate + remaining * (settings.learning_rate - settings.final_learning_rate)

    def step(self) -> None:
        """One decision in every env, then some gradient steps."""
        batch, traffic, settings = self.batch, self.batch.traffic, self.config.agent
        observation, mask, ended = batch.observe(traffic), traffic.action_mask, traffic.ended
        greedy = self._actor.act(observation, traffic)
        exploring = (self.rng.random(batch.num_envs) < self.epsilon) & mask.all(axis=1)
        actions = np.where(exploring, self.rng.integers(mask.shape[1], size=batch.num_envs), greedy)
        batch.advance(actions)
        self.replay.add(observation, mask, actions, batch.reward(traffic), actions != greedy, ended)
        if ended.any():  # their final states are stored now, and they stood still in this step
            batch.reset(only=ended)

        if self.replay.count > 1 and self.steps >= min(settings.warmup_steps, self.config.training.steps / 10):
            for _ in range(settings.updates_per_step):
                sample = self.replay.sample(settings.batch_size, settings.n_step, settings.gamma, self.rng)
                self.loss = self.learner.update(sample, self.learning_rate)
            if not self.loss.isfinite():
                raise InputError("training diverged: lower agent.learning_rate or agent.reward_scale")

    def statistics(self) -> dict[str, float]:
        rewards = self.replay.steps.reward[: self.replay.count]
        return {
            "loss": self.loss.item(),
            "reward": float(rewards.mean()),
            "epsilon": self.epsilon,
            "learning_rate": self.learning_rate,
        }

    def snapshot(self) -> storage.Arrays:
        counters = {"rows": self.replay.count, "rng": self.rng.bit_generator.state}
        return storage.nest(
            env=self.batch.snapshot(),
            learner=self.learner.snapshot(),
            replay=self.replay.arrays(),
            trainer={"counters": storage.from_json(counters), "torch_rng": torch.get_rng_state().numpy()},
        )

    def restore(self, snapshot: storage.Arrays) -> None:
        counters: dict[str, Any] = storage.to_json(snapshot["trainer.counters"])
        self.replay.count, self.rng.bit_generator.state = counters["rows"], counters["rng"]
        for name, array in self.replay.arrays().items():
            array[...] = snapshot[f"replay.{name}"]
        self.learner.restore(storage.group(snapshot, "learner"))
        self.batch.restore(storage.group(snapshot, "env"))
        if not is_emulator(self.config.env.backend):  # another simulator's state is not in the checkpoint
            self.replay.end_episodes()
            self.batch.reset()
        torch.set_rng_state(torch.tensor(snapshot["trainer.torch_rng"]))
