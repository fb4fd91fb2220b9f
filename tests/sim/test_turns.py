from dataclasses import replace

import numpy as np
import pytest

from crosslight.agents.baselines import Actuated, Fixed
from crosslight.envs.metrics import trips
from crosslight.generators import VehicleList
from crosslight.junction import PRESETS, Driver, Movement
from crosslight.junction.geometry import VEHICLE_WIDTH, course, paths, poses
from tests.helpers import HIGH_STREET, finish, started

PERMISSIVE = replace(PRESETS["permissive"], driver=Driver(sigma=0))


def played(times, approaches, turns, green=(80, 5), junction=PERMISSIVE):
    demand = VehicleList(times, approaches, turns)
    batch = started(junction=junction, demand=demand, decision_interval=1, drain_seconds=300, keep_trips=True)
    finish(batch, Fixed(green))
    return trips(batch.traffic.state, 0)


def test_a_turn_is_taken_at_the_speed_that_its_radius_allows():
    left, right = (course(PERMISSIVE, Movement("north", turn)) for turn in ("left", "right"))
    assert right.crossing_speed == pytest.approx(np.sqrt(5.5 * (4 + 1.6)), abs=0.01)
    assert right.crossing_speed < left.crossing_speed < 13.89
    (trip,) = played([0], "north", "left")
    slowed = 13.89 - left.crossing_speed
    assert trip["stops"] == 0
    assert trip["delay"] == pytest.approx(slowed**2 / (2 * 13.89) * (1 / 4.5 + 1 / 2.6), abs=0.6)


def test_a_left_turn_waits_for_a_gap_and_the_oncoming_lose_nothing():
    stream = list(range(0, 30, 3))
    turning, *oncoming = played([0, *stream], ["north"] + ["south"] * 10, ["left"] + ["through"] * 10)
    assert [trip["delay"] for trip in oncoming] == [0] * 10
    assert 27 < turning["delay"] < 35


def test_a_left_turn_takes_a_gap_that_is_long_enough():
    stream = [0, 3, 6, 16, 19, 22]
    turning, *oncoming = played([0, *stream], ["north"] + ["south"] * 6, ["left"] + ["through"] * 6)
    assert 6 < turning["delay"] < 14
    assert max(trip["delay"] for trip in oncoming) < 0.5


def test_without_a_gap_one_left_turn_clears_as_each_green_ends():
    stream = list(range(0, 200, 2))
    log = played([0, 0, 0, *stream], ["north"] * 3 + ["south"] * 100, ["left"] * 3 + ["through"] * 100, green=(30, 5))
    assert np.diff(log["travel_time"][:3]) == pytest.approx(45, abs=1)


def test_a_vehicle_that_cannot_go_blocks_its_shared_lane():
    stream = list(range(0, 30, 2))
    arrivals = [0, 2, *stream], ["north"] * 2 + ["south"] * 15, ["right", "through"] + ["through"] * 15
    junction = replace(HIGH_STREET, phases=HIGH_STREET.phases[::-1], cycle=())
    assert played(*arrivals, green=(80, 7, 7), junction=junction)[1]["wait"] > 20


def touching(centres, headings, lengths):
    """[one, other]: whether two rectangles overlap, by the separating axis theorem."""
    normals, between = headings @ [[0, 1], [-1, 0]], centres[:, None] - centres
    apart = np.zeros(between.shape[:2], bool)
    for axes, own in ((headings, lengths[:, None] / 2), (normals, VEHICLE_WIDTH / 2)):
        other = np.abs(axes @ headings.T) * lengths / 2 + np.abs(axes @ normals.T) * VEHICLE_WIDTH / 2
        apart |= np.abs(np.einsum("ijk,ik->ij", between, axes)) > own + other
    return ~(apart | apart.T)


@pytest.mark.parametrize("junction", [*PRESETS.values(), HIGH_STREET], ids=lambda junction: junction.name)
def test_conflicting_vehicles_do_not_touch_in_the_box(junction):
    batch, controller = started(4, junction=junction, demand="uniform", decision_interval=1), Actuated()
    controller.reset(batch.traffic)
    points, lanes, contacts = paths(junction), batch.traffic.lanes, 0
    for _ in range(900):
        batch.advance(controller.act(None, batch.traffic))
        for env in range(4):
            cars = batch.traffic.moment(env).cars
            cars = cars[np.abs(cars["position"] - lanes["stop_line"][cars["lane"]] - 20) < 20]
            places = (
                cars[name].astype(kind)
                for name, kind in zip(("lane", "turn", "position", "length"), "qqdd", strict=True)
            )
            placed = poses(points, *places)
            approaches = lanes["approach"][cars["lane"]]
            contacts += (
                touching(placed[:, :2], placed[:, 2:], cars["length"]) & (approaches[:, None] < approaches)
            ).sum()
    assert contacts == 0
