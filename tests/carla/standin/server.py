"""The stand-in's sockets: msgpack-RPC on a port, and sensor streams on the next."""

import contextlib
import socket
import struct
import threading
import time
from collections import Counter, defaultdict

import msgpack

from tests.carla.standin import camera
from tests.carla.standin.calls import SNAPSHOTS, Calls, reply
from tests.carla.standin.world import FREE_STEP, World

REQUEST, RESPONSE = 0, 1
IMAGE, SNAPSHOT = 13, 17  # sensors' type numbers


def _neighbouring_ports():
    while True:
        first = socket.create_server(("127.0.0.1", 0))
        try:
            return first, socket.create_server(("127.0.0.1", first.getsockname()[1] + 1))
        except OSError:
            first.close()


class Server:
    """Serves from threads of this process. It starts on the first of `towns`, a mapping from names to OpenDRIVE.

    Faults are attributes: `version`; `picture_delay`, in seconds or None for never; and `before`, a function that is
    given the name of each call before it is served.
    """

    def __init__(self, towns):
        self.towns, self.version, self.picture_delay, self.before = towns, "0.9.16", 0, lambda name: None
        self.world, self.calls, self.lock = World(*next(iter(towns.items()))), Counter(), threading.RLock()
        self._sockets, self._subscribers, self._closed = list(_neighbouring_ports()), defaultdict(list), False
        self.port, self._procedures = self._sockets[0].getsockname()[1], Calls(self)
        self._thread(self._accept, self._sockets[0], self._answer)
        self._thread(self._accept, self._sockets[1], self._subscribe)
        self._thread(self._run_freely)

    def _thread(self, job, *arguments):
        def run():
            with contextlib.suppress(OSError):
                job(*arguments)

        threading.Thread(target=run, daemon=True).start()

    def _accept(self, listener, serve):
        while True:
            connection = listener.accept()[0]
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets.append(connection)
            self._thread(serve, connection)

    def _answer(self, connection):
        messages = msgpack.Unpacker()
        while received := connection.recv(1 << 16):
            messages.feed(received)
            for kind, *number, name, (_, *arguments) in messages:
                self.before(name)
                with self.lock:
                    self.calls[name] += 1
                    procedure = getattr(self._procedures, name)
                    result = procedure(*arguments) if name == "apply_batch" else reply(procedure, *arguments)
                if kind == REQUEST:
                    connection.sendall(msgpack.packb([RESPONSE, *number, None, result]))

    def _subscribe(self, connection):
        (stream,) = struct.unpack("<I", connection.recv(4, socket.MSG_WAITALL).ljust(4))
        self._subscribers[stream].append(connection)

    def _send(self, stream, header, payload):
        for connection in list(self._subscribers[stream]):
            try:
                connection.sendall(struct.pack("<I", len(header) + len(payload)) + header + payload)
            except OSError:
                self._subscribers[stream].remove(connection)

    def step(self):
        def header(sensor):
            return struct.pack("<QQd6f", sensor, world.frame, world.seconds, *[0] * 6)

        world, snapshot = self.world, self.world.step()
        self._send(SNAPSHOTS, header(SNAPSHOT), snapshot)
        if self.picture_delay is not None and not world.settings["no_rendering_mode"]:
            for each in world.cameras:
                message = each.id, header(IMAGE), camera.render(each, world.vehicles)
                if self.picture_delay:
                    threading.Timer(self.picture_delay, self._send, message).start()
                else:
                    self._send(*message)
        return world.frame

    def _run_freely(self):
        while not self._closed:
            time.sleep(FREE_STEP / 5)
            with self.lock:
                if not self.world.settings["synchronous_mode"]:
                    self.step()

    def close(self):
        """To a client, this is a crash."""
        self._closed = True
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
