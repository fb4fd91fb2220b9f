"""Simulated seconds per second, beside bare libsumo on the same junction, vehicles and fixed plan."""

import statistics
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import libsumo
import numpy as np

from benchmarks import bare_sumo
from crosslight import ENV_ID

SECONDS, INTERVAL, ROUNDS = 3600, 5, 9
PLAN = [(step + 1) // 7 % 2 for step in range(SECONDS // INTERVAL)]  # 30 s of green each
CASES = {  # envs (0 for gym.make), keywords
    "single env": (0, {}),
    "256 envs": (256, {}),
    "256 envs, two threads": (256, {"threads": 2}),
    "16 envs": (16, {}),
    "4,096 envs": (4096, {}),
    "256 envs, lanes": (256, {"observation": "lanes"}),
    "256 envs, sensor noise": (256, {"missed_detections": 0.1, "false_detections": 0.1}),
    "256 envs, mixed demand": (256, {"demand": "mixed"}),
    "256 envs, mixed fleet": (256, {"demand": {"name": "uniform", "heavy_share": 0.1, "speed_spread": 0.1}}),
    "256 envs, permissive": (256, {"junction": "permissive"}),
    "single env, on SUMO": (0, {"backend": "sumo"}),
}


def episode_timer(num_envs, keywords):
    """A function that times a whole episode, reset included."""
    keywords = {"decision_interval": INTERVAL} | keywords
    env = gym.make_vec(ENV_ID, num_envs, **keywords) if num_envs else gym.make(ENV_ID, **keywords)
    actions = [np.full(num_envs, phase) for phase in PLAN] if num_envs else PLAN

    def rate():
        start = time.perf_counter()
        env.reset(seed=0)
        for action in actions:
            env.step(action)
        elapsed = time.perf_counter() - start
        env.close()  # frees libsumo for the peer
        return max(num_envs, 1) * SECONDS / elapsed

    rate()  # compiles
    return rate


def sumo_timer(folder):
    """SUMO's start-up is left out."""
    env = gym.make(ENV_ID, decision_interval=INTERVAL, keep_trips=True)
    env.reset(seed=0)
    trips = [env.step(phase) for phase in PLAN][-1][4]["trips"]
    bare_sumo.build_network(folder)
    bare_sumo.write_vehicles(folder, trips["arrival"], trips["lane"])

    def rate():
        bare_sumo.start(folder)
        start = time.perf_counter()
        bare_sumo.read_counts_every(INTERVAL, SECONDS)
        elapsed = time.perf_counter() - start
        libsumo.close()
        return SECONDS / elapsed

    return rate


def main():
    with tempfile.TemporaryDirectory() as folder:
        timers = {"bare libsumo": sumo_timer(Path(folder))}
        timers |= {name: episode_timer(*case) for name, case in CASES.items()}
        rounds = [{name: rate() for name, rate in timers.items()} for _ in range(ROUNDS)]

    def ratio(name, base):
        return statistics.median(each[name] / each[base] for each in rounds)

    print(f"{'':26}{'simulated s/s':>14}{'× libsumo':>11}")
    for name in timers:
        print(f"{name:26}{statistics.median(each[name] for each in rounds):14,.0f}{ratio(name, 'bare libsumo'):11.1f}")
    print(f"two threads against one: {ratio('256 envs, two threads', '256 envs'):.2f}×")


if __name__ == "__main__":
    main()
