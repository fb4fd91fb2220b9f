"""The compiled emulator, on one thread or several."""

import numpy as np
from numpy.typing import NDArray

from crosslight.sim import emulator


class Emulator:
    def __init__(self, threads: int) -> None:
        self.run = emulator.run.on(threads)

    def begin(self, envs: NDArray[np.int64], keys: NDArray[np.uint64]) -> None:
        """The shared state is all the state there is."""

    def close(self) -> None:
        """There is nothing to release."""
