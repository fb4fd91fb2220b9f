"""What a batch needs from whatever moves its vehicles."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosslight.sim.decision import BAD_ACTION, close_decisions, open_decisions
from crosslight.sim.state import Outputs, State


class Engine(ABC):
    filming: Sequence[Any] = ()  # each env's backend, if these have cameras of their own

    def __init__(self) -> None:
        self.run: Callable[[State, NDArray[np.int64], Outputs], int] = self.run_by_seconds

    @abstractmethod
    def second(self, state: State) -> None:
        """Play one second in every env that is running."""

    def run_by_seconds(
        self, state: State, actions: NDArray[np.int64], outputs: Outputs, watch: Callable[[], object] = lambda: None
    ) -> int:
        """Play one decision, and return the status bits of `sim.decision`. `watch` is called after each second."""
        if not open_decisions(state, actions):
            return BAD_ACTION
        for _ in range(state.settings[0]["interval"]):
            if state.blocks["clock"]["running"].any():
                self.second(state)
                watch()
        return close_decisions(state, outputs)

    def begin(self, envs: NDArray[np.int64], keys: NDArray[np.uint64]) -> None:  # noqa: B027 (optional)
        """These envs start an episode."""

    def probe(self) -> None:  # noqa: B027 (optional)
        """Raise an error if the simulator is out of reach."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Release what the engine holds."""
