"""`gym.make_vec("crosslight/Intersection-v0", num_envs=...)`: the native batch."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from crosslight.envs.batch import MAX_SEED, Batch
from crosslight.envs.metrics import episode_metrics, trips
from crosslight.envs.nested import select
from crosslight.errors import InputError, look_up, unknown, whole_number
from crosslight.plugins import with_settings

Info = dict[str, Any]
Flags = NDArray[np.bool_]


def _masked(values: Info, mask: Flags) -> Info:
    """Gymnasium's layout: beside each key, `_key` says for which envs it holds."""
    return values | {f"_{name}": mask.copy() for name in values}


def _objects(values: dict[int, Any], size: int) -> NDArray[np.object_]:
    array = np.full(size, None)
    for env, value in values.items():
        array[env] = value
    return array


class IntersectionVectorEnv(VectorEnv[Any, Any, Any]):
    """Many signalised junctions. The keywords are those of `Batch`, and `autoreset_mode`."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise unknown("render_mode for a batch", render_mode, ["rgb_array"])
        self.render_mode = render_mode
        self._renderer: Any = None
        if not isinstance(autoreset_mode, AutoresetMode):
            autoreset_mode = look_up("autoreset_mode", autoreset_mode, {mode.value: mode for mode in AutoresetMode})
        self.autoreset_mode = autoreset_mode
        self.metadata = {"autoreset_mode": autoreset_mode, "render_modes": ["rgb_array"], "render_fps": 4}
        self.batch: Batch = with_settings("the env", Batch, settings)(num_envs)
        self.traffic, self.num_envs = self.batch.traffic, self.batch.num_envs
        self.single_observation_space = self.batch.observation_space
        self.single_action_space = self.batch.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._everyone, self._nobody = np.ones(self.num_envs, bool), np.zeros(self.num_envs, bool)
        self._ended: Flags | None = self._everyone  # envs that await a reset; None if there are none
        self._started = False

    def _info(self) -> Info:
        return {"action_mask": self.traffic.outputs.action_mask, "_action_mask": self._everyone.copy()}

    def _results(self, ended: Flags) -> Info:
        metrics = {name: np.where(ended, values, 0) for name, values in episode_metrics(self.traffic).items()}
        results: Info = {"metrics": _masked(metrics, ended)}
        if self.batch.keep_trips:
            kept = {env: trips(self.traffic.state, env) for env in np.flatnonzero(ended).tolist()}
            results["trips"] = _objects(kept, self.num_envs)
        return _masked(results, ended)

    def reset(self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """An integer seeds env `i` with `seed + i`. `options={"reset_mask": mask}` resets only some."""
        if seed is not None and not isinstance(seed, list | tuple | range | np.ndarray):
            first = whole_number("a seed", seed, 0, MAX_SEED)
            super().reset(seed=first)
            seed = range(first, first + self.num_envs)
        only = np.asarray((options or {}).get("reset_mask", self._everyone), bool)
        if only.shape != (self.num_envs,) or (seed is not None and len(seed) != self.num_envs):
            raise InputError(f"a list of seeds or a reset_mask needs {self.num_envs} entries, one per env")
        self.batch.reset(seed, only)
        waiting = self.traffic.ended
        self._ended, self._started = waiting if waiting.any() else None, True
        return self.batch.observe(self.traffic), self._info()

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float64], Flags, Flags, Info]:
        batch, traffic, restarting = self.batch, self.traffic, self._ended
        if restarting is not None and not (self._started and self.autoreset_mode == AutoresetMode.NEXT_STEP):
            raise gymnasium.error.ResetNeeded(f"env {restarting.argmax()} has no episode running: call reset()")
        any_ended = batch.advance(batch.as_actions(actions))
        rewards = batch.reward(traffic)
        if not any_ended:
            return batch.observe(traffic), rewards, self._nobody.copy(), self._nobody.copy(), self._info()

        if restarting is not None:
            rewards = np.where(restarting, 0.0, rewards)
            batch.reset(only=restarting)
        ended, observations, info = traffic.ended, batch.observe(traffic), self._info()
        self._ended = ended.copy() if ended.any() else None
        if self._ended is not None:
            info |= self._results(ended)
            if self.autoreset_mode == AutoresetMode.SAME_STEP:
                last = _objects(
                    {env: select(observations, env) for env in np.flatnonzero(ended).tolist()}, self.num_envs
                )
                finals = {"final_obs": last, "final_info": info | {"_action_mask": ended.copy()}}
                batch.reset(only=ended)
                observations, info, self._ended = (batch.observe(traffic), self._info() | _masked(finals, ended), None)
        return observations, rewards, self._nobody.copy(), ended, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from crosslight.envs.rendering import Renderer

        self._renderer = self._renderer or Renderer(self.traffic)
        return tuple(self._renderer.picture(env) for env in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self.batch.close()
