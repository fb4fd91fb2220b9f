"""The compiled emulator, on one thread or several."""

import sys

import numba
import numpy as np
from numpy.typing import NDArray

from crosslight.sim import emulator
from crosslight.sim.state import Outputs, State


class Emulator:
    def __init__(self, threads: int) -> None:
        self.threads = min(threads, numba.config.NUMBA_NUM_THREADS)
        self.run = emulator.run if self.threads == 1 else self._run_on_threads
        if self.threads > 1:
            # Starting Numba's pool resets the thread count of an OpenMP library that it shares with torch.
            torch = sys.modules.get("torch")
            torch_threads = torch and torch.get_num_threads()
            numba.get_num_threads()
            if torch:
                torch.set_num_threads(torch_threads)

    def _run_on_threads(self, state: State, actions: NDArray[np.int64], outputs: Outputs) -> int:
        return emulator.run_on_threads(state, actions, outputs, self.threads)

    def begin(self, envs: NDArray[np.int64], keys: NDArray[np.uint64]) -> None:
        """The shared state is all the state there is."""

    def close(self) -> None:
        """There is nothing to release."""
