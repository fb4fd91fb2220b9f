"""The compiled emulator, on one thread or several."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import machine_code
from crosslight.envs.backends.engine import Engine
from crosslight.sim import emulator
from crosslight.sim.state import Outputs, State


class Emulator(Engine):
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self.run = self._first_run if threads == 1 else emulator.run.on(threads)

    def _first_run(self, state: State, actions: NDArray[np.int64], outputs: Outputs) -> int:
        self.run = machine_code(emulator.run.on(1), state, actions, outputs)
        return self.run(state, actions, outputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Emulator, (self._threads,)

    def second(self, state: State) -> None:
        emulator.run_second(state)
