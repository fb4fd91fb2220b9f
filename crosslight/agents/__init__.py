"""Controllers: the classical baselines, a user's own, and the DQN. Only the DQN's modules load torch."""

from crosslight.agents.controller import Controller, Policy

__all__ = ["Controller", "Policy"]
