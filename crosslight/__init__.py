"""Reinforcement learning for traffic signals. Importing this registers the Gymnasium env."""

import os

import gymnasium

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # or pygame greets on standard output

__version__ = "0.3.0"

ENV_ID = "crosslight/Intersection-v0"

gymnasium.register(
    ENV_ID,
    entry_point="crosslight.envs.single:IntersectionEnv",
    vector_entry_point="crosslight.envs.vector:IntersectionVectorEnv",
)
