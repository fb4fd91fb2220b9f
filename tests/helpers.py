"""Junctions and small drivers that many tests share."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

from crosslight.envs.batch import Batch
from crosslight.envs.metrics import episode_metrics, trips
from crosslight.junction import APPROACHES, CROSS, PRESETS, Arm, Driver, Junction, Movement, Phase, make_junction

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

HIGH_STREET = make_junction(Path(__file__).parents[1] / "configs/junctions/high-street.yaml")
JUNCTIONS = [*PRESETS.values(), LOPSIDED, HIGH_STREET]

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


def write_cityflow(folder, change=lambda roadnet, flows: None):
    """A made-up junction in CityFlow's format: a left lane and a through lane on each arm, and rights from the west."""
    spots = {"n": (0, 200), "e": (300, 0), "s": (0, -200), "w": (-300, 0), "c": (0, 0)}

    def road(start, end):
        points = [dict(zip("xy", spots[node], strict=True)) for node in (start, end)]
        lanes = [{"width": 3, "maxSpeed": 11.11}] * 2
        return {"id": start + end, "points": points, "lanes": lanes, "startIntersection": start, "endIntersection": end}

    ways = [("w", "e", 1), ("e", "w", 1), ("n", "s", 1), ("s", "n", 1), ("w", "n", 0), ("e", "s", 0), ("n", "e", 0)]
    links = [
        {"startRoad": f"{start}c", "endRoad": f"c{end}", "laneLinks": [{"startLaneIndex": lane, "endLaneIndex": 0}]}
        for start, end, lane in [*ways, ("s", "w", 0), ("w", "s", 1)]
    ]
    plan = [
        {"time": 30 if green else 6, "availableRoadLinks": [*green, 8]}
        for green in ([], [0, 1], [2, 3], [4, 5], [6, 7])
    ]
    centre = {"id": "c", "width": 10, "roadLinks": links, "trafficLight": {"lightphases": plan}, "virtual": False}
    roadnet = {
        "intersections": [centre, *({"id": node, "virtual": True} for node in "nesw")],
        "roads": [road(*ends) for node in "nesw" for ends in ((node, "c"), ("c", node))],
    }
    car = {"length": 4, "maxPosAcc": 2, "usualNegAcc": 4.5, "minGap": 2.5, "maxSpeed": 10, "headwayTime": 2}
    flows = [
        {"vehicle": car, "route": ["wc", "cn"], "interval": 5, "startTime": 7, "endTime": 7},
        {"vehicle": car | {"length": 9}, "route": ["sc", "cn"], "interval": 12.5, "startTime": 0, "endTime": 100},
    ]
    change(roadnet, flows)
    for name, content in (("roadnet.json", roadnet), ("flow.json", flows)):
        (folder / name).write_text(json.dumps(content))
    return {"junction": str(folder / "roadnet.json"), "demand": str(folder / "flow.json")}


def only_loopback():
    """Whether `tools/isolated` is in force, or the machine has no network anyway."""
    return all(name == "lo" or not interface.isup for name, interface in psutil.net_if_stats().items())


ISOLATED = pytest.mark.skipif(
    not only_loopback(), reason="it opens sockets beyond loopback, so it runs only where loopback is the sole interface"
)
