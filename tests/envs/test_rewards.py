import gymnasium as gym
import numpy as np
import pytest

from crosslight import ENV_ID
from crosslight.generators import VehicleList
from tests.helpers import PERFECT, hold, started


@pytest.mark.parametrize(
    ("reward", "expected"),
    [
        ("delay", -2 * 4),
        ("queue", -4),
        ("pressure", -(4 - 1)),
        ("shaped", 0.1 * 20 - 4),
        ({"name": "shaped", "congestion": 2, "hold": 1, "patience": 99}, 60 - 2 * 4),
    ],
)
def test_four_stand_at_red_and_one_drives_off(reward, expected):
    demand = VehicleList([0, 0, 0, 0, 44], ["east"] * 4 + ["north"])
    batch = started(junction=PERFECT, demand=demand, reward=reward, episode_seconds=99, missed_detections=1)
    hold(batch, 0, 30)
    assert batch.reward(batch.traffic) == pytest.approx([expected], abs=1e-3)


def test_the_change_term_adds_up_to_the_final_queue():
    batch = started(5, demand="heavy", reward={"name": "shaped", "congestion": 0, "hold": 0})
    total = 0
    for step in range(100):
        hold(batch, step // 12 % 2, 1)
        total += batch.reward(batch.traffic)
    assert np.array_equal(total, -batch.traffic.queue)
    assert batch.traffic.queue.any()


def test_a_users_reward_and_observation_are_plain_functions():
    env = gym.make(
        ENV_ID,
        observation=lambda traffic: np.column_stack([traffic.approaching(60), traffic.phase]),
        reward=lambda traffic: -traffic.delay,
    )
    built_in = gym.make(ENV_ID)
    env.reset(seed=0), built_in.reset(seed=0)
    assert env.observation_space.shape == (5,)
    for step in range(50):
        np.testing.assert_equal(env.step(step // 10 % 2), built_in.step(step // 10 % 2))
