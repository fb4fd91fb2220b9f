"""`gym.make("crosslight/Intersection-v0")`: a batch of one."""

import operator
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from crosslight.envs.batch import Batch
from crosslight.envs.metrics import episode_metrics, trips
from crosslight.envs.nested import select
from crosslight.errors import InputError, unknown
from crosslight.plugins import with_settings


class IntersectionEnv(gymnasium.Env[Any, Any]):
    """One signalised junction. The keywords are those of `Batch`."""

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 4}

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise unknown("render_mode", render_mode, self.metadata["render_modes"])
        if "num_envs" in settings:
            raise InputError("gym.make gives one env: for num_envs, use gym.make_vec")
        self.batch: Batch = with_settings("the env", Batch, settings)(1)
        self.traffic = self.batch.traffic
        self.observation_space, self.action_space = self.batch.observation_space, self.batch.action_space
        self._actions: NDArray[np.int64] = np.zeros(1, np.int64)
        self._running = False
        self.render_mode = render_mode
        self._watch = self._show_second if render_mode == "human" else None

    @cached_property
    def _renderer(self) -> Any:
        from crosslight.envs.rendering import Renderer

        return Renderer(self.traffic)

    def _show_second(self) -> None:
        self._renderer.show()

    def render(self) -> Any:
        """In the mode `human`, each step shows itself, second by second."""
        if self.render_mode == "human":
            self._renderer.show(frames=1)
        return self._renderer.picture(0) if self.render_mode == "rgb_array" else None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self.batch.reset([seed])
        super().reset(seed=seed if seed is None else int(seed))
        self._running = True
        if self.render_mode == "human":
            self.render()
        return select(self.batch.observe(self.traffic), 0), {"action_mask": self.traffic.action_mask[0]}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        batch, traffic = self.batch, self.traffic
        if not self._running:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset()")
        try:
            self._actions[0] = operator.index(action)
        except (TypeError, OverflowError):
            self._actions[:] = batch.as_actions(np.ravel(action))
        ended = batch.advance(self._actions, self._watch)
        info: dict[str, Any] = {"action_mask": traffic.outputs.action_mask[0]}
        if ended:
            self._running = False
            info["metrics"] = {name: values.item() for name, values in episode_metrics(traffic).items()}
            if batch.keep_trips:
                info["trips"] = trips(traffic.state, 0)
        return select(batch.observe(traffic), 0), batch.reward(traffic).item(), False, ended, info

    def close(self) -> None:
        self.batch.close()
        if renderer := vars(self).pop("_renderer", None):
            renderer.close()
