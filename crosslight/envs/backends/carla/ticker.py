"""Ticks a world, and frees the Traffic Manager when it deadlocks.

In 0.9.16, `world.tick()` and the Traffic Manager's thread signal each other without holding their lock. Now and then
a signal is lost, and both wait for ever (https://github.com/carla-simulator/carla/issues/9172). Leaving synchronous
mode signals again. The client's own call for that is blocked by the tick, so it goes to the manager's port.
"""

import os
import socket
import sys
import threading
import time
from typing import Any

import msgpack

PATIENCE = 0.5  # s
NOTIFICATION = 2  # msgpack-RPC's call without a reply


def wake(manager_port: int) -> None:
    """Have the Traffic Manager of this process run one round."""
    with socket.create_connection(("127.0.0.1", manager_port)) as connection:
        calls = ([NOTIFICATION, "set_synchronous_mode", [mode]] for mode in (False, True))
        connection.sendall(b"".join(map(msgpack.packb, calls)))


class Ticker:
    def __init__(self, world: Any, manager_port: int, timeout: float) -> None:
        self._world, self._port, self._timeout = world, manager_port, timeout
        self._frame, self._ticking = 0, False
        threading.Thread(target=self._watch, daemon=True).start()

    def tick(self) -> int:
        self._ticking = True
        try:
            self._frame = self._world.tick()
        finally:
            self._ticking = False
        return self._frame

    def _watch(self) -> None:
        """A tick waits for the Traffic Manager once its frame has come. A slow server is the client's to time out."""
        seen, rounds = 0, 0
        while True:
            time.sleep(PATIENCE)
            latest = self._world.get_snapshot().frame if self._ticking else 0
            rounds = rounds + 1 if latest == seen > self._frame else 0
            seen = latest
            if rounds * PATIENCE > 2 * self._timeout + 1:
                print("the Traffic Manager hangs", file=sys.stderr, flush=True)
                os._exit(1)
            if rounds:
                wake(self._port)
