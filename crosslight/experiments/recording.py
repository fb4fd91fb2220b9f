"""One episode under one controller, second by second, played only as far as somebody looks."""

import zlib
from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosslight.agents import Controller
from crosslight.envs.camera import CAMERAS, CHANNELS
from crosslight.envs.traffic import Traffic
from crosslight.experiments.rollout import Conditions
from crosslight.generators import Demand
from crosslight.junction.moment import Moment


class Decision(NamedTuple):
    action: int
    values: NDArray[np.float32] | None  # an agent's Q-values
    pictures: bytes | None  # what its cameras saw, compressed


class Second(NamedTuple):
    moment: Moment
    decision: Decision
    phase: int
    delay_mean: float  # so far
    queue: int


class Human(Controller):
    """Asks, second by second, for what `script` says, and after its end for the last phase in it."""

    decision_interval = 1

    def __init__(self) -> None:
        self.script = [0]

    def act(self, observation: Any, traffic: Traffic) -> list[int]:
        return [self.script[min(int(traffic.time[0]), len(self.script) - 1)]]


class Recording:
    def __init__(self, name: str, controller: Controller, conditions: Conditions, demand: Demand, seed: int) -> None:
        self.name, self.controller, self._seed = name, controller, seed
        self._batch = conditions.batch(controller, [demand])
        self.junction, self.horizon = self._batch.junction, int(self._batch.horizons[0])
        self._conditions, self._demand = conditions, demand
        self.rewind()

    def beside(self, name: str, controller: Controller) -> "Recording":
        """The same episode under another controller."""
        return Recording(name, controller, self._conditions, self._demand, self._seed)

    def rewind(self) -> None:
        self._batch.reset([self._seed])
        self.controller.reset(self._batch.traffic)
        self.seconds: list[Second] = []
        self.ended = False

    def _decide(self) -> Decision:
        batch, controller = self._batch, self.controller
        observation = batch.observe(batch.traffic)
        action = batch.as_actions(controller.act(observation, batch.traffic))
        pictures = None
        if isinstance(observation, dict) and CAMERAS[0] in observation:
            pictures = zlib.compress(np.stack([observation[name][0, -CHANNELS:] for name in CAMERAS]).data, 1)
        values = controller.q_values(observation)[0] if hasattr(controller, "q_values") else None
        return Decision(int(action[0]), values, pictures)

    def play_until(self, seconds: int) -> None:
        traffic = self._batch.traffic

        def keep() -> None:
            figures = int(traffic.phase[0]), float(traffic.delay_mean[0]), int(traffic.queue[0])
            self.seconds.append(Second(traffic.moment(0), decision, *figures))

        while len(self.seconds) < seconds and not self.ended:
            decision = self._decide()
            self.ended = self._batch.advance(np.array([decision.action]), keep)

    def cut(self, seconds: int, progress: Callable[[], object] = lambda: None) -> None:
        """Play so many seconds now, end there, and let go of the backend."""
        with closing(self):
            for second in range(seconds):
                self.play_until(second + 1)
                progress()
        self.ended, self.horizon = True, min(self.horizon, len(self.seconds))

    def at(self, second: int) -> Second:
        """Past the episode's end, its last second."""
        self.play_until(second + 1)
        return self.seconds[min(second, len(self.seconds) - 1)]

    def steer(self, second: int, phase: int) -> None:
        """Have a `Human` ask for `phase` from `second` on. Whatever came after that is undone."""
        assert isinstance(self.controller, Human)
        script = self.controller.script
        self.controller.script = [*(script + script[-1:] * second)[:second], phase]
        if len(self.seconds) > second:
            self.rewind()

    def close(self) -> None:
        self._batch.close()


def camera_pictures(decision: Decision) -> NDArray[np.uint8]:
    """[camera, row, column, RGB]"""
    levels = np.frombuffer(zlib.decompress(decision.pictures or b""), np.uint8)
    side = round((len(levels) / len(CAMERAS) / CHANNELS) ** 0.5)
    return levels.reshape(len(CAMERAS), CHANNELS, side, side).transpose(0, 2, 3, 1)
