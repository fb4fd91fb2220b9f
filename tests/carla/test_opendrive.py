"""The map, as CARLA's own parser reads it. No server is needed."""

import numpy as np
import pytest

from crosslight.envs.backends.carla.opendrive import FIRST_CONNECTOR, JUNCTION_ID, opendrive
from crosslight.junction.geometry import crossing
from tests.helpers import JUNCTIONS

carla = pytest.importorskip("carla")


def place(waypoint):
    return np.array([waypoint.transform.location.x, waypoint.transform.location.y])


@pytest.mark.parametrize("junction", JUNCTIONS, ids=lambda junction: junction.name)
def test_each_link_follows_the_emulators_line_and_joins_its_lanes(junction):
    road_map = carla.Map("own", opendrive(junction))
    for number, link in enumerate(junction.links, FIRST_CONNECTOR):
        line, entry = crossing(junction, link), road_map.get_waypoint_xodr(number, -1, 0)
        inside = [entry, *entry.next_until_lane_end(0.5)]
        assert entry.junction_id == JUNCTION_ID
        assert max(np.hypot(*(line - place(each)).T).min() for each in inside) < 0.5
        (before,), (after,) = entry.previous(1), inside[-1].next(1)
        assert np.hypot(*(place(before) - line[0])) == pytest.approx(1, abs=0.05)
        assert np.hypot(*(place(after) - line[-1])) == pytest.approx(1, abs=0.05)
        assert not before.is_junction and not after.is_junction


@pytest.mark.parametrize("junction", JUNCTIONS, ids=lambda junction: junction.name)
def test_each_approach_has_a_light_for_which_carla_finds_every_lane(junction):
    road_map = carla.Map("own", opendrive(junction))
    lanes = {
        mark.name: sum(
            road_map.get_waypoint_xodr(mark.road_id, lane, mark.s) is not None
            for first, last in mark.get_lane_validities()
            for lane in range(first, last + 1)
        )
        for mark in road_map.get_all_landmarks_of_type("1000001")
    }
    assert lanes == {arm.name: len(arm.lanes) for arm in junction.arms if arm.lanes}
