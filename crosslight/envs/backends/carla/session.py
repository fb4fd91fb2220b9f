"""One env's work with CARLA's client. `Remote` runs it in a process of its own."""

import os
import sys
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosslight.envs.backends.carla.briefing import Briefing
from crosslight.envs.backends.carla.cameras import Cameras
from crosslight.envs.backends.carla.connection import Connection
from crosslight.envs.backends.carla.drivers import Drivers
from crosslight.envs.backends.carla.lights import Lights
from crosslight.envs.backends.carla.opendrive import JUNCTION_ID, opendrive
from crosslight.envs.backends.carla.options import TICKS, UNREACHABLE, Before, Options
from crosslight.envs.backends.carla.survey import describe, find_site, signalised
from crosslight.envs.backends.carla.ticker import Ticker
from crosslight.envs.backends.outside import Report, View
from crosslight.errors import InputError
from crosslight.junction import Junction
from crosslight.junction.moment import RED

BRIEFINGS = 4  # a second
SETTLING_TICKS = 10  # after a reset, in which a picture's exposure adapts


class Session:
    _before: Before | None = None
    _whole = False  # whether the latest step ran to its end

    def connect(self, options: Options) -> str:
        """Returns the server's version."""
        self._options, self._connection = options, Connection(options)
        self._cameras: Cameras | None = None
        return str(self._connection.version)

    def load(self, junction: Junction, views: list[View]) -> Before:
        """Get the map ready. Returns how the server was found; nothing of that has been changed yet."""
        options, connection = self._options, self._connection
        if views and options.rendering is None and connection.world.get_settings().no_rendering_mode:
            raise InputError(
                f"{options.server} has rendering off, and cameras need it: set the backend's rendering: true"
            )
        connection.load(opendrive(junction) if options.builds_junction else None)
        self._junction, self._views, before = junction, views, connection.survey()
        self._site = find_site(
            connection.world, junction, JUNCTION_ID if options.builds_junction else options.junction_id
        )
        if options.builds_junction:
            self._site = self._site._replace(centre=(0, 0, 0))  # its box need not be symmetric
        return before

    def take_over(self, before: Before) -> None:
        connection, self._before = self._connection, before
        manager = connection.take_over()
        self._ticker = Ticker(connection.world, manager.get_port(), self._options.timeout)
        self._drivers = Drivers(connection, manager, self._site)
        self._briefing = Briefing(self._junction, connection.client, manager)
        self._lights = Lights(connection.world, self._junction, self._site)
        if self._views:
            self._cameras = Cameras(connection.world, self._site, self._views, self._options)
            connection.spawned |= self._cameras.ids
            deadline = time.monotonic() + self._options.timeout
            while not self._cameras.streaming:
                if time.monotonic() > deadline:
                    raise self._cameras.missing("picture")
                self._ticker.tick()

    def shortest_approach(self) -> float:
        return self._site.shortest_approach

    def describe(self) -> dict[str, Any]:
        world = self._connection.world
        return {
            "map": world.get_map().name.rpartition("/")[2],
            "id": self._site.id,
            "junctions": [describe(box) for box, _ in signalised(world).values()],
        }

    def _tick(self, count: int) -> None:
        for _ in range(count):
            self._briefing.overrule()
            frame = self._ticker.tick()
            if self._cameras is not None:
                self._cameras.wait_for(frame)

    def reset(self, seed: int) -> None:
        self._drivers.clear(seed)
        self._briefing.update([], [])
        self._lights.freeze()
        self._lights.show([RED] * len(self._junction.movements))
        self._tick(SETTLING_TICKS)
        self._whole = True

    def step(self, lights: list[int], entrants: NDArray[np.void]) -> Report:
        self._whole = False
        self._lights.show(lights)
        for _ in range(BRIEFINGS):
            self._briefing.update(self._drivers.vehicles.values(), lights)
            self._tick(TICKS // BRIEFINGS)
            self._drivers.read(1 / BRIEFINGS)
        self._lights.verify()
        report, self._whole = self._drivers.close_second(entrants), True
        return report

    def pictures(self) -> list[NDArray[np.uint8]]:
        assert self._cameras is not None
        return self._cameras.pictures()

    def restore(self, before: Before) -> None:
        self._connection.restore(before, sweep=not self._whole)

    def stop(self) -> None:
        """The exit status says whether the server is as it was found."""
        status = UNREACHABLE
        try:
            if self._before is not None:
                if self._cameras is not None:
                    self._cameras.stop()
                self.restore(self._before)
            status = 0
        finally:
            sys.stderr.flush()
            os._exit(status)  # the client's destructors wait for a server that may be gone
