"""One user's seed becomes separate 64-bit streams, so that no two purposes meet the same traffic."""

import enum

import numpy as np

from crosslight.errors import whole_number

MAX_EPISODES = 10_000


class Purpose(enum.IntEnum):
    TRAINING = 0
    VALIDATION = 1
    TUNING = 2
    EVALUATION = 3
    LEARNING = 4  # weights, exploration and replay
    BOOTSTRAP = 5


def seeds_for(purpose: Purpose, seed: int, count: int) -> list[int]:
    """The first `count` seeds of a stream. Asking for more leaves these as they are."""
    sequence = np.random.SeedSequence(whole_number("the seed", seed, 0, 2**64 - 1), spawn_key=(int(purpose),))
    return sequence.generate_state(count, np.uint64).tolist()


def episode_seed(seed: int, episode: int) -> int:
    """The seed of one episode of an evaluation."""
    return seeds_for(Purpose.EVALUATION, seed, whole_number("episode", episode, 0, MAX_EPISODES) + 1)[-1]
