"""The compiled emulator, on one thread or several."""

from crosslight.envs.backends.engine import Engine
from crosslight.sim import emulator
from crosslight.sim.state import State


class Emulator(Engine):
    def __init__(self, threads: int) -> None:
        self.run = emulator.run.on(threads)

    def second(self, state: State) -> None:
        emulator.run_second(state)
