"""Gymnasium's and SB3's expectations, of the single env and of the batch."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from crosslight import ENV_ID
from crosslight.errors import InputError


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observation", ["counts", "lanes", "camera"])
def test_the_checkers_pass_without_a_warning(observation):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    env = gym.make(ENV_ID, observation=observation, demand="mixed", missed_detections=0.1)
    check_env(env.unwrapped)
    check_for_sb3(env.unwrapped)


def test_an_episode_is_truncated_and_ends_with_its_metrics():
    env = gym.make(ENV_ID, episode_seconds=101, keep_trips=True)
    env.reset(seed=3)
    steps = [env.step(np.int8(step // 9 % 2)) for step in range(51)]
    assert [(step[2], step[3]) for step in steps] == [(False, False)] * 50 + [(False, True)]
    assert {(type(step[1]), type(step[3])) for step in steps} == {(float, bool)}
    metrics = steps[-1][4]["metrics"]
    assert sum(step[1] for step in steps) == pytest.approx(-metrics["delay_mean"] * metrics["vehicles"])
    assert len(steps[-1][4]["trips"]) == metrics["vehicles"] > 0
    assert env.action_space.sample(steps[0][4]["action_mask"]) == 0
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


def test_seeds_repeat_and_unseeded_resets_go_on():
    def rewards(env, seed):
        env.reset(seed=seed)
        return [env.step(0)[1] for _ in range(30)]

    one, other = gym.make(ENV_ID), gym.make(ENV_ID)
    assert rewards(one, None) != rewards(other, None)
    stream = [rewards(one, seed) for seed in (5, None, None)]
    assert stream == [rewards(other, seed) for seed in (5, None, None)]
    assert len({tuple(each) for each in [*stream, rewards(one, 6)]}) == 4


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "observation", ["counts", {"name": "camera", "frames": 3, "size": 16, "noise": 5}], ids=["counts", "camera"]
)
def test_the_batch_equals_gymnasiums_own_vector_of_single_envs(mode, observation):
    settings = {
        "demand": "mixed",
        "episode_seconds": 40,
        "drain_seconds": 60,
        "reward": "shaped",
        "observation": observation,
    }
    native = gym.make_vec(ENV_ID, 5, autoreset_mode=mode, **settings)
    synced = gym.make_vec(ENV_ID, 5, "sync", {"autoreset_mode": mode}, **settings)
    assert native.autoreset_mode == native.metadata["autoreset_mode"] == mode
    assert (native.observation_space, native.action_space) == (synced.observation_space, synced.action_space)
    assert data_equivalence(native.reset(seed=8), synced.reset(seed=8), exact=True)
    staggered = 0
    for step in range(150):
        actions = np.full(5, step // 7 % 2)
        ours, theirs = native.step(actions), synced.step(actions)
        ended = ours[3]
        for result in (ours, theirs):
            if "final_info" in result[4]:
                result[4]["final_info"]["action_mask"][~ended] = 0
        np.testing.assert_equal(ours[:4], theirs[:4])
        np.testing.assert_equal(
            *({**each[4], "final_obs": list(each[4].get("final_obs", []))} for each in (ours, theirs))
        )
        staggered += 0 < ended.sum() < 5
        if mode == AutoresetMode.DISABLED and ended.any():
            with pytest.raises(gym.error.ResetNeeded):
                native.step(actions)
            np.testing.assert_equal(*(envs.reset(options={"reset_mask": ended.copy()})[0] for envs in (native, synced)))
    assert staggered > 5


def test_a_list_of_seeds_and_gymnasiums_wrappers_work():
    envs = gym.wrappers.vector.RecordEpisodeStatistics(gym.make_vec(ENV_ID, 3, episode_seconds=60))
    envs.reset(seed=[4, 9, 4])
    for _ in range(30):
        info = envs.step([0, 0, 0])[4]
    returns = info["episode"]["r"]
    assert returns[0] == returns[2] != returns[1]
    assert returns == pytest.approx(-info["metrics"]["delay_mean"] * info["metrics"]["vehicles"])


def test_returned_arrays_are_never_reused():
    envs = gym.make_vec(ENV_ID, 2, episode_seconds=20, demand="heavy")
    envs.reset(seed=0)
    kept = [(step := envs.step([1, 1]), repr(step)) for _ in range(25)]
    assert all(repr(step) == text for step, text in kept)


@pytest.mark.parametrize("action", [2, -1, 0.5, float("nan"), "north", None, 2**70, [0, 1]])
def test_a_bad_action_is_refused_and_changes_nothing(action):
    env, envs = gym.make(ENV_ID), gym.make_vec(ENV_ID, 1)
    for each, given in ((env, action), (envs, [action])):
        each.reset(seed=0)
        with pytest.raises(InputError, match="action"):
            each.step(given)
        assert each.unwrapped.traffic.time == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"demnad": "light"}, "did you mean 'demand'"),
        ({"observation": "count"}, "did you mean 'counts'"),
        ({"reward": "speed"}, "unknown reward"),
        ({"backend": "vissim"}, "unknown backend"),
        ({"junction": "roundabout"}, "unknown junction"),
        ({"decision_interval": 0}, "decision_interval"),
        ({"decision_interval": 2.5}, "whole number"),
        ({"episode_seconds": 10**12}, "episode_seconds"),
        ({"missed_detections": 1.5}, "missed_detections"),
        ({"num_envs": 10**9}, "100,000"),
        ({"threads": 0}, "threads"),
        ({"autoreset_mode": "never"}, "autoreset_mode"),
        ({"reward": lambda traffic: 1.0}, "one number per env"),
        ({"reward": lambda traffic: traffic.delay * np.nan}, "NaN"),
        ({"observation": lambda traffic: traffic.phase}, "shape"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, message):
    with pytest.raises(InputError, match=message):
        envs = gym.make_vec(ENV_ID, **{"num_envs": 2} | settings)
        envs.reset()
        envs.step([0, 0])


def test_an_env_survives_a_deep_copy_and_a_fork():
    program = f"""
import copy, gymnasium as gym, crosslight
env = gym.make({ENV_ID!r}, demand="mixed")
env.reset(seed=1)
twin = copy.deepcopy(env)
rewards = [[each.step(step // 9 % 2)[1] for step in range(700)] for each in (env, twin)]
forked = gym.make_vec({ENV_ID!r}, 2, "async", demand="mixed")
forked.reset(seed=1)
print(rewards[0] == rewards[1] == [forked.step([step // 9 % 2] * 2)[1][0] for step in range(700)])
forked.close()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True\n"


def test_threads_leave_torchs_thread_count_alone():
    program = f"""
import torch, gymnasium as gym, crosslight
torch.set_num_threads(1)
envs = gym.make_vec({ENV_ID!r}, 32, threads=2)
envs.reset(); envs.step([0] * 32)
print(torch.get_num_threads())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"


def test_sb3s_dqn_learns_unchanged():
    import torch
    from stable_baselines3 import DQN

    from crosslight.agents import Policy
    from crosslight.experiments.evaluation import evaluate

    torch.set_num_threads(1)
    env = gym.make(ENV_ID, demand="ratio-1-2", decision_interval=5, episode_seconds=300)
    model = DQN(
        "MlpPolicy", env, 2e-3, gamma=0.9, n_steps=3, target_update_interval=250, exploration_fraction=0.4, seed=0
    )

    def score():
        controllers = {
            "sb3": Policy(lambda obs: model.predict(obs, deterministic=True), batched=True, decision_interval=5),
            "fixed": "fixed",
        }
        return evaluate([], controllers, ["ratio-1-2"], episodes=4, progress_bar=False).score("sb3").value

    untrained = score()
    model.learn(25_000)
    assert score() < 0.85 < untrained
