"""Seconds of training on one core until the score is 1.05: our DQN, and Stable-Baselines3's on the same env."""

import argparse
import statistics
import time

import gymnasium as gym
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import crosslight
from benchmarks import CONFIGS
from crosslight.agents import Policy
from crosslight.envs.sb3 import Sb3VecEnv
from crosslight.experiments.config import load_config
from crosslight.experiments.trainer import EPISODE_SECONDS, Trainer
from crosslight.experiments.validation import Validation

CONFIG = CONFIGS / "lanes.yaml"
GOAL = 1.05
GROWTH = 1.25  # of the training time, from one look at the score to the next


def ours(config):
    trainer = Trainer(config)
    return trainer.step, trainer.agent


def sb3(config, envs, learning_rate, target_interval):
    """With our discount, return length and batch, normalised rewards, and an update every 4 or 64 decisions."""
    settings = {"observation": "lanes", "demand": config.env.demand, "episode_seconds": EPISODE_SECONDS}
    env = Sb3VecEnv(envs, **settings) if envs > 1 else DummyVecEnv([lambda: gym.make(crosslight.ENV_ID, **settings)])
    period = max(envs, 4)
    model = DQN(
        "MlpPolicy",
        VecNormalize(env, norm_obs=False, gamma=config.agent.gamma),
        learning_rate=learning_rate,
        buffer_size=500_000,
        learning_starts=2000,
        batch_size=config.agent.batch_size,
        gamma=config.agent.gamma,
        n_steps=config.agent.n_step,
        train_freq=period // envs,
        target_update_interval=target_interval * period,
        exploration_initial_eps=0.05,
        exploration_final_eps=0.05,
        policy_kwargs={"net_arch": [120, 84]},
        seed=config.seed,
        device="cpu",
    )
    policy = Policy(lambda batch: model.predict(batch, deterministic=True), "lanes", batched=True)
    return lambda: model.learn(25 * period, reset_num_timesteps=False), policy


LEARNERS = {  # SB3's rates and intervals are the best of a small search on other seeds
    "Crosslight": ours,
    "SB3, 64 envs": lambda config: sb3(config, 64, 1e-3, 20),
    "SB3, one env": lambda config: sb3(config, 1, 3e-4, 200),
}


def seconds_to_goal(work, agent, validation, limit):
    """And the best score. Time spent on scoring does not count."""
    work()  # loads compiled code
    spent, best = 0.0, float("inf")
    while spent < limit and best > GOAL:
        start, stint = time.process_time(), min(max((GROWTH - 1) * spent, 0.1), limit - spent)
        while time.process_time() - start < stint:
            work()
        spent += time.process_time() - start
        best = min(best, validation(agent)["agent"]["score"])
    return spent, best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--limit", type=float, default=30, help="seconds for each learner and seed")
    options = parser.parse_args()
    torch.set_num_threads(1)
    times = {name: [] for name in LEARNERS}
    for seed in range(options.seeds):
        validation = Validation(config := load_config(CONFIG, [f"seed={seed}", "training.device=cpu"]))
        for name, learner in LEARNERS.items():
            seconds, best = seconds_to_goal(*learner(config), validation, options.limit)
            times[name].append(seconds)
            print(
                f"seed {seed}, {name}: {best:.3f} after {seconds:.1f} s" + ", not reached" * (best > GOAL), flush=True
            )
    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, median in medians.items():
        print(f"{name}: median {median:.1f} s, {median / medians['Crosslight']:.1f}×")


if __name__ == "__main__":
    main()
