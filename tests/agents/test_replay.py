import numpy as np
import pytest
from gymnasium import spaces

from crosslight.agents.replay import Replay
from crosslight.errors import InputError

SPACE = spaces.Box(0, 1000, (1,))


def transitions(rows, n_step, capacity=100, forced=(), last=(), explored=()):
    """Start → (later state, return, discount), where state t pays 10^(t mod 5) and gamma is a half."""
    replay = Replay(SPACE, 2, 1, capacity)
    for t in range(rows):
        replay.add(np.array([[t]]), [[1, t not in forced]], [t % 2], [10 ** (t % 5)], [t in explored], [t in last])
    sample = replay.sample(500, n_step, 0.5, np.random.default_rng(0))
    starts = sample.observation[:, 0].astype(int)
    assert np.array_equal(sample.action, starts % 2)
    return dict(
        zip(
            starts.tolist(),
            zip(sample.later_observation[:, 0], sample.reward, sample.discount, strict=True),
            strict=True,
        )
    )


def test_returns_are_discounted_sums_that_stop_at_the_newest_row():
    assert transitions(4, 2) == {0: (2, 1 + 5, 0.25), 1: (3, 10 + 50, 0.25), 2: (3, 100, 0.5)}


def test_an_episodes_end_is_bootstrapped_from_and_never_crossed():
    assert transitions(5, 3, last={2}) == {0: (2, 6, 0.25), 1: (2, 10, 0.5), 3: (4, 1000, 0.5)}


def test_states_without_a_choice_are_stepped_over():
    assert transitions(5, 1, forced={1, 2}) == {0: (3, 1 + 5 + 25, 0.125), 3: (4, 1000, 0.5)}


def test_a_return_stops_before_an_exploratory_action():
    assert transitions(4, 3, explored={1}) == {0: (1, 1, 0.5), 1: (3, 60, 0.25), 2: (3, 100, 0.5)}


def test_the_ring_forgets_the_oldest():
    assert transitions(7, 2, capacity=4) == {3: (5, 6000, 0.25), 4: (6, 10_000.5, 0.25), 5: (6, 1, 0.5)}


def test_sampling_ends_even_if_there_never_was_a_choice():
    assert set(transitions(3, 1, forced={0, 1, 2})) == {0, 1}


def test_a_replay_larger_than_the_memory_is_refused():
    with pytest.raises(InputError, match="replay_size"):
        Replay(SPACE, 2, 1, 10**13)


@pytest.mark.parametrize("rows", [9, 20])
def test_stacks_are_stored_a_frame_at_a_time_and_come_back_whole(rows):
    space = spaces.Dict({"picture": spaces.Box(0, 255, (6, 2, 2), np.uint8), "signal": SPACE})
    replay, stacks = Replay(space, 2, 2, 24, {"picture": 3}), {}
    for t in range(rows):
        frames = [
            [max(t - back, t - t % length) + 100 * env for back in (2, 1, 0)] for env, length in enumerate((5, 7))
        ]
        pictures = np.broadcast_to(np.repeat(frames, 2, axis=1)[..., None, None], (2, 6, 2, 2))
        stacks |= {t + 100 * env: pictures[env] for env in range(2)}
        observation = {"picture": pictures, "signal": np.array([[t], [t + 100]])}
        replay.add(observation, np.ones((2, 2)), [0, 0], [0, 0], [False] * 2, [t % 5 == 4, t % 7 == 6])
    assert (replay.observations["picture"].shape, replay.observations["picture"].dtype) == ((12, 2, 2, 2, 2), np.uint8)
    sample = replay.sample(300, 2, 0.5, np.random.default_rng(0))
    for observation in (sample.observation, sample.later_observation):
        assert np.array_equal(observation["picture"], [stacks[int(key)] for key in observation["signal"][:, 0]])
