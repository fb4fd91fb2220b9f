"""Reinforcement learning for traffic signals. Importing this registers the Gymnasium env."""

import gymnasium

__version__ = "0.1.0"

ENV_ID = "crosslight/Intersection-v0"

gymnasium.register(
    ENV_ID,
    entry_point="crosslight.envs.single:IntersectionEnv",
    vector_entry_point="crosslight.envs.vector:IntersectionVectorEnv",
)
