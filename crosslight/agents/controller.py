"""What every controller looks like to an evaluation."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from crosslight.envs.nested import select
from crosslight.envs.traffic import Traffic


class Controller:
    """Chooses a phase for each junction of a batch."""

    observation: Any = "counts"  # what `act` is given
    decision_interval: int | None = None  # s; None takes the evaluation's
    backend: Any = None  # for a controller that is a backend's own program; None takes the evaluation's
    batched = True  # False plays one episode at a time, as a batch of one

    def reset(self, traffic: Traffic) -> None:
        """Called as the episodes begin."""

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        """The phase wanted in each env."""
        raise NotImplementedError


class Policy(Controller):
    """A function from an observation to a phase or, if `batched`, from an array of them to an array of phases."""

    def __init__(
        self,
        function: Callable[[Any], Any],
        observation: Any = "counts",
        *,
        batched: bool = False,
        decision_interval: int | None = None,
    ) -> None:
        self.function, self.observation = function, observation
        self.batched, self.decision_interval = batched, decision_interval

    def act(self, observation: Any, traffic: Traffic) -> ArrayLike:
        actions = self.function(observation if self.batched else select(observation, 0))
        return np.ravel(actions[0] if isinstance(actions, tuple) else actions)  # SB3 returns (action, state)
