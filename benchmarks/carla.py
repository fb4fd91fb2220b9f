"""What the CARLA adapter adds to the client's own time, with 40 vehicles. Run it under tools/isolated.

The client's own time is that inside `world.tick()`: the server's frame and the Traffic Manager. Everything else in
an env's step counts as the adapter's: reading, briefing, spawning, the pipe, and the shared rules.
"""

import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

import gymnasium as gym

from crosslight import ENV_ID
from crosslight.envs.backends.carla import session
from crosslight.envs.backends.carla.backend import Carla
from crosslight.envs.backends.carla.opendrive import opendrive
from crosslight.envs.backends.carla.options import TICKS
from crosslight.junction import CROSS

VEHICLES = range(37, 44)
STEPS = 60


class Session(session.Session):
    def start_clock(self):
        tick, self.seconds = self._ticker.tick, 0.0

        def timed():
            start = time.perf_counter()
            frame = tick()
            self.seconds += time.perf_counter() - start
            return frame

        self._ticker.tick = timed

    def lap(self):
        seconds, self.seconds = self.seconds, 0.0
        return seconds


class Timed(Carla):
    session_file = Path(__file__)


def measure(server, junction, rate):
    """Mean milliseconds a tick, the client's and the adapter's, over steps that have about 40 vehicles."""
    backend = Timed(junction, port=server.port)
    settings = {"junction": junction, "demand": {"name": "constant", "rate": rate}, "observation": "lanes"}
    with closing(gym.make(ENV_ID, backend=lambda _: backend, **settings)) as env:
        env.reset(seed=0)
        backend.ask("start_clock")
        laps, phase = [], 0
        while len(laps) < STEPS:
            count = len(server.world.vehicles)
            phase = (phase + (env.unwrapped.traffic.green_seconds[0] > 14)) % env.action_space.n
            start = time.perf_counter()
            if env.step(phase)[3]:
                sys.exit("too few steps had about 40 vehicles")
            whole, client = time.perf_counter() - start, backend.ask("lap")
            if count in VEHICLES:
                laps.append((client, whole - client))
            elif count > VEHICLES[-1] + 8:
                env.reset()
                backend.ask("lap")
    return [1000 * statistics.mean(each) / (2 * TICKS) for each in zip(*laps, strict=True)]


def main():
    from crosslight.junction import PRESETS
    from tests.carla.standin.server import Server
    from tests.helpers import only_loopback

    if not only_loopback():
        sys.exit("the Traffic Manager reaches beyond loopback: run this under tools/isolated")
    with closing(Server({"Cross": opendrive(CROSS)})) as server:
        for name, rate in (("cross", 750), ("permissive", 800)):
            client, adapter = measure(server, PRESETS[name], rate)
            print(f"{name}: the client {client:.2f} ms a tick, the adapter {adapter:.2f} ms ({adapter / client:.0%})")


if __name__ == "__main__":
    main()
