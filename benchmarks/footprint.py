"""Start-up time, memory, and how both grow with an episode's length. Each case is a process of its own."""

import statistics
import subprocess
import sys

FIRST_STEP = "import gymnasium as gym, crosslight; env = gym.make(crosslight.ENV_ID); env.reset(); env.step(0)"
EPISODE = """
import time, gymnasium as gym, numpy as np, crosslight
envs = gym.make_vec(crosslight.ENV_ID, 4096, decision_interval=5, episode_seconds={seconds})
envs.reset(seed=0); envs.step(np.zeros(4096, int))
start = time.perf_counter()
envs.reset(seed=0)
for step in range({seconds} // 5):
    envs.step(np.full(4096, (step + 1) // 7 % 2))
print(time.perf_counter() - start)
"""
# A child's peak memory starts at its parent's, so the parent must be a bare Python.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(*arguments):
    """Wall seconds, peak megabytes and printed words of a Python process."""
    printed = subprocess.check_output([sys.executable, "-c", LAUNCHER, *map(str, arguments)], text=True)
    *words, seconds, peak = printed.split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6, words


def main():
    measure("-c", FIRST_STEP)  # warms the cache
    for name, arguments in (("crosslight --help", ("-m", "crosslight", "--help")), ("first step", ("-c", FIRST_STEP))):
        print(f"{name}: {statistics.median(measure(*arguments)[0] for _ in range(5)):.2f} s")
    for seconds in (3600, 36_000):
        _, megabytes, (elapsed,) = measure("-c", EPISODE.format(seconds=seconds))
        print(f"4,096 envs, {seconds:,} s: {float(elapsed):.2f} s, peak {megabytes:.0f} MB for the whole process")


if __name__ == "__main__":
    main()
