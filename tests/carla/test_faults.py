"""However a run ends, the user gets a plain message and the server is as it was."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time

import psutil
import pytest

from crosslight.envs.backends.carla.ticker import wake
from crosslight.errors import InputError
from tests.carla.standin.world import SETTINGS
from tests.helpers import ISOLATED, hold, started

pytestmark = ISOLATED
QUICK = {"timeout": 1.5}


def as_found(server):
    world = server.world
    return world.settings == SETTINGS and not any(
        [*world.vehicles, *world.cameras, *(each.frozen for each in world.lights)]
    )


def once(server, call, action):
    def before(name):
        if name == call:
            server.before = lambda name: None
            action()

    server.before = before


@pytest.fixture
def busy(start, server):
    batch = start(QUICK, observation="camera", demand="heavy")
    hold(batch, 0, 3)
    assert server.world.vehicles and server.world.cameras and not as_found(server)
    return batch


def test_closing_restores_the_server_and_spares_other_clients_actors(start, server):
    batch = start(observation="camera", demand="heavy")
    with server.lock:
        theirs = server.world.spawn("vehicle.standin.saloon", {"role_name": "hero"}, (500, 500, 0), (0, 0, 0))
    hold(batch, 0, 3)
    batch.close()
    batch.close()
    with pytest.warns(match="1 vehicles of other clients"):
        start().close()
    assert server.world.actors.pop(theirs.id) and as_found(server)


@pytest.mark.parametrize("call", ["tick_cue", "get_weather_parameters"], ids=["in a tick", "in the Traffic Manager"])
def test_a_server_that_stalls_is_restored_once_it_answers_again(busy, server, call):
    """A timeout in the Traffic Manager's thread aborts the client's process."""
    once(server, call, lambda: time.sleep(2))
    with pytest.raises(ConnectionError, match=f"127.0.0.1:{server.port} stopped answering"):
        hold(busy, 0, 1)
    assert as_found(server)
    busy.reset([0])
    hold(busy, 0, 1)


@pytest.mark.parametrize("call", ["tick_cue", "apply_batch"])
def test_a_server_that_dies_mid_step_gives_a_message(busy, server, call):
    once(server, call, server.close)
    with pytest.warns(match="could not tidy up"), pytest.raises(ConnectionError, match=f"127.0.0.1:{server.port}"):
        hold(busy, 0, 1)


def test_waking_the_traffic_manager_runs_one_round_and_leaves_it_in_step(start, server):
    batch, woken = start({"traffic_manager_port": (port := server.port + 2)}, demand="heavy"), threading.Event()
    hold(batch, 0, 2)
    server.calls.clear()
    once(server, "apply_batch", woken.set)
    wake(port)
    assert woken.wait(10) and server.calls["tick_cue"] == 0
    hold(batch, 0, 2)
    assert server.calls["get_weather_parameters"] == pytest.approx(server.calls["tick_cue"], abs=2)


def test_a_frame_that_never_comes_gives_a_message(busy, start, server):
    server.picture_delay = None
    with pytest.raises(TimeoutError, match="sent no picture of frame"):
        hold(busy, 0, 1)
    assert as_found(server)
    with pytest.raises(TimeoutError, match="Cameras need a server that renders"):
        start(QUICK, observation="camera")
    assert as_found(server)


def test_a_client_that_crashes_is_tidied_up_after(busy, server):
    (client,) = [each for each in psutil.Process().children() if "carla" in " ".join(each.cmdline())]
    once(server, "tick_cue", client.kill)
    with pytest.raises(ConnectionError, match="status -9"):
        hold(busy, 0, 1)
    assert as_found(server)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, "error"])
def test_a_program_that_never_closes_its_env_leaves_the_server_as_it_was(server, spec, ending):
    program = (
        f"import gymnasium, crosslight; env = gymnasium.make(crosslight.ENV_ID, backend={spec}, observation='camera')\n"
        "env.reset(seed=1); [env.step(0) for _ in range(5)]; print(flush=True); input()\n"
        f"while {ending != 'error'}: env.step(0)\n"
        "raise ValueError"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", program], start_new_session=True, **pipes) as process:
        process.stdout.readline()
        (client,) = psutil.Process(process.pid).children()
        assert server.world.vehicles
        if ending != "error":
            once(server, "tick_cue", lambda: os.killpg(process.pid, ending))
        process.communicate(b"\n")
    deadline = time.monotonic() + 30
    while not as_found(server) and client.is_running() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert process.returncode != 0 and as_found(server)


@pytest.mark.parametrize("listening", [False, True], ids=["no server", "a silent server"])
def test_a_server_that_is_not_there_is_named(listening):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        port = silent.getsockname()[1]
        with pytest.raises(ConnectionError, match=f"127.0.0.1:{port} does not answer"):
            started(backend={"name": "carla", "port": port, "timeout": 0.5})


@pytest.mark.parametrize("version", ["0.9.15", "0.10.0"])
def test_another_version_is_refused(start, server, version):
    server.version = version
    with pytest.raises(InputError, match=f"{server.port} is version {version}, and the client is 0.9.16"):
        start()
    assert set(server.calls) == {"version"}


def test_a_malformed_reply_is_survived(start, server):
    server.version = [1, 2]
    with pytest.raises(ConnectionError, match=f"127.0.0.1:{server.port}"):
        start()


def test_a_light_that_ignores_its_orders_is_reported(start, server):
    batch = start()
    server.world.lights[0].wired = server.world.lights[1].wired = False
    with pytest.raises(OSError, match="was set to Green and shows Red"):
        hold(batch, 0, 1)


def test_a_server_takes_one_env_at_a_time(start):
    first = start()
    with pytest.raises(InputError, match="another env is using"):
        start({"host": "localhost"})
    with pytest.raises(InputError, match="from 1 to 1"):
        start(num_envs=2)
    hold(first, 0, 1)
    first.close()
    start()


@pytest.mark.parametrize("setting", [{"port": "2000"}, {"port": 0}, {"town": 4}, {"timeout": -1}, {"rendering": "no"}])
def test_bad_settings_are_refused_before_connecting(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        started(backend={"name": "carla"} | setting)
