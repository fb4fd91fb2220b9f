import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import DQN

import crosslight
from crosslight.envs.sb3 import Sb3VecEnv


def test_each_env_plays_what_a_single_env_does_and_ends_as_sb3_expects():
    envs, single = Sb3VecEnv(3, episode_seconds=60), gym.make(crosslight.ENV_ID, episode_seconds=60)
    envs.seed(5)
    envs.reset()
    single.reset(seed=7)
    total = 0
    for step in range(30):
        observations, rewards, done, infos = envs.step(np.full(3, step // 10 % 2))
        observation, reward, _, truncated, info = single.step(step // 10 % 2)
        total += reward
        assert rewards[2] == pytest.approx(reward) and done[2] == truncated
    assert infos[2]["TimeLimit.truncated"] and np.array_equal(infos[2]["terminal_observation"], observation)
    assert infos[2]["episode"] == {"r": pytest.approx(total), "l": 30} and infos[2]["metrics"] == info["metrics"]
    assert np.array_equal(observations[2], single.reset()[0])


@pytest.mark.parametrize(("policy", "observation"), [("MlpPolicy", "lanes"), ("MultiInputPolicy", "camera")])
def test_sb3_learns_on_it(policy, observation):
    model = DQN(policy, Sb3VecEnv(4, observation=observation, episode_seconds=40), buffer_size=400, seed=0).learn(160)
    assert [episode["l"] for episode in model.ep_info_buffer] == [20] * 8
