"""The batch as a Stable-Baselines3 `VecEnv` (extra `sb3`)."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv

from crosslight.envs.vector import IntersectionVectorEnv


class Sb3VecEnv(VecEnv):
    """Takes the env's keywords. As an episode ends, its info has `metrics`, and `episode` for SB3's logs."""

    def __init__(self, num_envs: int, **settings: Any) -> None:
        self.envs = envs = IntersectionVectorEnv(num_envs, AutoresetMode.SAME_STEP, **settings)
        super().__init__(num_envs, envs.single_observation_space, envs.single_action_space)
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, int)

    def reset(self) -> Any:
        observations, _ = self.envs.reset(seed=self._seeds)
        self._reset_seeds()
        self._returns[:] = self._lengths[:] = 0
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, _, ended, info = self.envs.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for env in np.flatnonzero(ended).tolist():
            metrics = info["final_info"]["metrics"]
            infos[env] = {
                "terminal_observation": info["final_obs"][env],
                "TimeLimit.truncated": True,
                "episode": {"r": self._returns[env], "l": self._lengths[env]},
                "metrics": {name: values[env] for name, values in metrics.items() if not name.startswith("_")},
            }
        self._returns[ended] = self._lengths[ended] = 0
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Any:
        return self.envs.render()

    # All envs share one object, so these reach all of them, whatever the indices.

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.envs, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> list[Any]:
        result = getattr(self.envs, method_name)(*arguments, **keywords)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
