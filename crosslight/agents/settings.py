"""The DQN's settings. docs/training.md says what each one does."""

from typing import Any

from pydantic import Field

from crosslight.settings import Settings


class DqnSettings(Settings):
    network: Any = "mlp"
    double: bool = True
    duelling: bool = True
    n_step: int = Field(default=5, ge=1, le=100)
    gamma: float = Field(default=0.95, ge=0, lt=1)
    reward_scale: float = Field(default=0.1, gt=0, le=1e6)
    action_gap: float = Field(default=0, ge=0, lt=1)
    learning_rate: float = Field(default=2e-3, gt=0, le=1)
    final_learning_rate: float = Field(default=2e-5, ge=0, le=1)
    batch_size: int = Field(default=256, ge=1, le=65_536)
    updates_per_step: int = Field(default=2, ge=1, le=1000)
    target_interval: int = Field(default=200, ge=1)
    averaging: float = Field(default=0.01, gt=0, le=1)
    replay_size: int = Field(default=500_000, ge=100)
    warmup_steps: int = Field(default=10_000, ge=0)
    epsilon: float = Field(default=0.3, ge=0, le=1)
    final_epsilon: float = Field(default=0.02, ge=0, le=1)
    exploration_share: float = Field(default=0.2, gt=0, le=1)
