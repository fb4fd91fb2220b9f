from contextlib import ExitStack, closing

import pytest

from tests.helpers import started


@pytest.fixture(scope="session")
def town():
    pytest.importorskip("carla")
    from tests.carla.towns import market_town

    return market_town()


@pytest.fixture
def server(town):
    from tests.carla.standin.server import Server

    with closing(Server({"Lobby": town, "Market": town})) as running:
        yield running


@pytest.fixture
def spec(server):
    return {"name": "carla", "port": server.port}


@pytest.fixture
def start(spec):
    """Starts a batch on the stand-in. `carla` holds the backend's settings."""
    with ExitStack() as stack:
        yield lambda carla={}, **settings: stack.enter_context(closing(started(backend=spec | carla, **settings)))
