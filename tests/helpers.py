"""Junctions and small drivers that many tests share."""

from dataclasses import replace

import numpy as np

from crosslight.envs.batch import Batch
from crosslight.envs.metrics import episode_metrics, trips
from crosslight.junction import APPROACHES, CROSS, Arm, Driver, Junction, Movement, Phase

PERFECT = replace(CROSS, driver=Driver(sigma=0))
TRIP_LENGTH = 150 + 14.4 + 150

_N, _E, _S, _W = map(Movement, APPROACHES)
_TWO = (("through",),) * 2
# Nothing like `cross`: unequal arms, several lanes, other drivers and timings, and phases that overlap.
LOPSIDED = Junction(
    name="lopsided",
    arms=(Arm("north", 90, 11, _TWO, 2), Arm("east", 200, 17), Arm("south", 120, 11, _TWO, 2), Arm("west", 60, 9)),
    phases=tuple(map(Phase, [(_N,), (_E,), (_S,), (_W,), (_N, _S), (_E, _W)])),
    cycle=(0, 1, 2, 3),
    yellow=4,
    all_red=1,
    min_green=7,
    starvation_limit=60,
    driver=Driver(acceleration=2, length=4, gap=2, tau=1.6, sigma=0.8),
)

TINY_RUN = [
    "training.steps=6400",
    "training.num_envs=16",
    "agent.batch_size=32",
    "agent.replay_size=2000",
    "agent.target_interval=50",
    "env.episode_seconds=150",
    "validation.count=0",
]


def started(num_envs=1, seed=0, **settings):
    batch = Batch(num_envs, **settings)
    batch.reset(range(seed, seed + num_envs))
    return batch


def hold(batch, phase, decisions):
    for _ in range(decisions):
        batch.advance(np.full(batch.num_envs, phase))


def finish(batch, controller):
    """Play to the end under a controller, and return the metrics."""
    traffic = batch.traffic
    controller.reset(traffic)
    while not traffic.ended.all():
        batch.advance(batch.as_actions(controller.act(batch.observe(traffic), traffic)))
    return episode_metrics(traffic)


def arrivals(demand, seconds=3600, episodes=1, seed=0):
    """For each episode, the times and approaches that an env schedules."""
    batch = started(episodes, seed, demand=demand, episode_seconds=seconds, decision_interval=300, keep_trips=True)
    hold(batch, 0, -(-seconds // 300))
    kept = [trips(batch.traffic.state, env) for env in range(episodes)]
    return [(each["arrival"], each["lane"]) for each in kept]
