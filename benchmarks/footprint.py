"""Start-up time, memory, and how both grow with an episode's length. Each case is a process of its own."""

import os
import statistics
import subprocess
import sys
import time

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


def measure(*arguments):
    """Wall seconds, peak megabytes and output of a Python process."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6, output


def main():
    measure("-c", FIRST_STEP)  # warms the cache
    for name, arguments in (("crosslight --help", ("-m", "crosslight", "--help")), ("first step", ("-c", FIRST_STEP))):
        print(f"{name}: {statistics.median(measure(*arguments)[0] for _ in range(5)):.2f} s")
    for seconds in (3600, 36_000):
        _, megabytes, output = measure("-c", EPISODE.format(seconds=seconds))
        print(f"4,096 envs, {seconds:,} s: {float(output):.2f} s, peak {megabytes:.0f} MB for the whole process")


if __name__ == "__main__":
    main()
