"""Rewards: functions from `Traffic` to one number per env."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosslight import plugins
from crosslight.envs.traffic import Traffic
from crosslight.errors import InputError, number

Reward = Callable[[Traffic], NDArray[np.float64]]


def delay(traffic: Traffic) -> NDArray[np.float64]:
    """Minus the seconds lost in the step. An episode's rewards add up to minus its total delay."""
    return -traffic.outputs.delay


def queue(traffic: Traffic) -> NDArray[np.float64]:
    """Minus the vehicles that stand at the end of the step, backlog included."""
    return -traffic.queue.astype(float)


def pressure(traffic: Traffic) -> NDArray[np.float64]:
    """Minus the imbalance between vehicles before the stop lines (backlog included) and past them."""
    surplus = traffic.approaching(exact=True) + traffic.backlog - traffic.leaving(exact=True)
    return -np.abs(surplus.sum(axis=1))


class Shaped:
    """Penalises the queue and its growth, and pays for having held the green, up to `patience` seconds."""

    def __init__(self, congestion: float = 1, change: float = 1, hold: float = 0.1, patience: float = 20) -> None:
        self.congestion = number("the weight congestion", congestion, -1000, 1000)
        self.change = number("the weight change", change, -1000, 1000)
        self.hold = number("the weight hold", hold, -1000, 1000)
        self.patience = number("patience", patience, 0, 3600)

    def __call__(self, traffic: Traffic) -> NDArray[np.float64]:
        standing, held = traffic.queue, np.minimum(traffic.green_seconds, self.patience)
        return self.hold * held - self.congestion * standing - self.change * (standing - traffic.previous_queue)


REWARDS: dict[str, Callable[..., Reward]] = {
    "delay": lambda: delay,
    "queue": lambda: queue,
    "pressure": lambda: pressure,
    "shaped": Shaped,
}


def _checked(reward: Reward, traffic: Traffic) -> NDArray[np.float64]:
    values = np.array(reward(traffic), float)
    if values.shape != (traffic.num_envs,):
        raise InputError(f"a reward needs one number per env, shape ({traffic.num_envs},), not {values.shape}")
    if not np.isfinite(values).all():
        raise InputError("the reward is NaN or infinite")
    return values


def make_reward(spec: Any) -> Reward:
    reward = plugins.build("reward", spec, REWARDS)
    if not callable(reward):
        raise InputError(f"a reward is a name or a function of the traffic, not {spec!r}")
    return reward if getattr(reward, "__module__", None) == __name__ else partial(_checked, reward)
