import re

import numpy as np
import pytest

from crosslight.agents.baselines import Actuated
from crosslight.errors import InputError
from crosslight.generators import VehicleList
from crosslight.junction import make_junction
from tests.carla.standin.actors import GREEN
from tests.carla.test_cameras import centre, painted
from tests.helpers import ISOLATED, finish, hold

pytestmark = ISOLATED
MARKET = {"town": "market"}


def described(tmp_path, text):
    (tmp_path / "junction.yaml").write_text(text)
    return make_junction(tmp_path / "junction.yaml")


def test_a_towns_crossroads_is_found_and_each_light_holds_its_own_approach(start, server):
    batch = start(
        MARKET,
        observation="camera",
        demand=VehicleList(np.zeros(4), ["north", "east", "south", "west"]),
        episode_seconds=99,
        drain_seconds=99,
    )
    hold(batch, 0, 10)
    assert server.world.name == "Market"
    assert batch.traffic.approaching(5, halted=True).tolist() == [[0, 1, 0, 1]]  # east came through the tee
    assert sorted(light.state == GREEN for light in server.world.lights) == [False] * 2 + [True] * 5
    row, column = centre(painted(batch.observe(batch.traffic)["camera_1"][0, :, :, :128])) * 160 / 256 - 80
    assert 0.5 < row < 3.5 and -18 < column < -6  # the west arm is to the left, although the town is askew
    metrics = finish(batch, Actuated())
    assert metrics["unfinished"] == 0


def test_every_turn_of_a_towns_tee_is_driven_whichever_way_the_file_has_it(start, server, town, tmp_path):
    from tests.carla.towns import in_sections

    server.towns["Market"] = in_sections(town)
    tee = described(
        tmp_path,
        "arms: {east: {lanes: [left+through]}, south: {lanes: [left+right]}, west: {lanes: [through+right]}}\n"
        "phases: [[east], [south], [west]]",
    )
    batch = start(
        MARKET, junction=tee, demand=VehicleList(range(0, 24, 4), *zip(*tee.movements, strict=True)), drain_seconds=200
    )
    metrics = finish(batch, Actuated())
    assert (metrics["vehicles"], metrics["unfinished"]) == (6, 0)


def test_an_unknown_id_town_or_layout_is_refused_with_what_there_is(start, server):
    with pytest.raises(InputError, match=r"no signalised junction 999\. Those that it has: \d+, \d+$") as refusal:
        start(MARKET | {"junction_id": 999})
    fits = []
    for number in re.findall(r"\d+", str(refusal.value))[1:]:
        try:
            start({"junction_id": int(number)}).close()
            fits.append(number)
        except InputError as error:
            assert "north [left+right], east [through+right], west [through+left]" in str(error)
    assert len(fits) == 1
    with pytest.raises(InputError, match=r"protected-4 needs lanes(.|\n)*north \[through\+left\+right\]"):
        start(MARKET, junction="protected-4")
    with pytest.raises(InputError, match="did you mean 'Market'"):
        start({"town": "Markett"})
    assert not server.world.settings["synchronous_mode"]


def test_a_short_approach_gets_a_warning_and_a_stub_is_refused(start, server):
    from tests.carla.towns import market_town

    server.towns |= {"Short": market_town(**{"as": -45j}), "Stub": market_town(**{"as": -14j})}
    with pytest.warns(match="an approach is only 3. m long"):
        start({"town": "Short"}).close()
    with pytest.raises(InputError, match="has an approach of 0 m"):
        start({"town": "Stub"})
