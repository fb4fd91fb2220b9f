"""The real client and Traffic Manager, against the stand-in."""

from dataclasses import replace

import numpy as np
import pytest

from crosslight.agents.baselines import Actuated, Fixed
from crosslight.envs.metrics import trips
from crosslight.generators import VehicleList
from crosslight.junction import CROSS, PRESETS, Arm, Movement, Phase
from crosslight.junction.geometry import course, outward
from crosslight.junction.moment import RED
from tests.helpers import HIGH_STREET, ISOLATED, finish, hold, started

pytestmark = ISOLATED
WHOLE = {"drain_seconds": 300, "keep_trips": True}
# One lane whose two turns go in different phases.
SPLIT = replace(
    CROSS,
    name="split",
    arms=(Arm("north", lanes=(("through", "left"),)), *CROSS.arms[1:]),
    phases=(*CROSS.phases, Phase((Movement("north", "left"),))),
    cycle=(),
)


@pytest.mark.parametrize("junction", [CROSS, PRESETS["protected-4"], HIGH_STREET, SPLIT], ids=lambda each: each.name)
def test_a_whole_episode_has_the_emulators_vehicles_and_nobody_runs_a_red_light(start, server, junction):
    demand = {"name": "constant", "rate": 400, "heavy_share": 0.1 * (junction != CROSS)}
    settings = {"junction": junction, "demand": demand, "episode_seconds": 70, "decision_interval": 1, **WHOLE}
    there, here = start(observation="lanes", **settings), started(observation="lanes", **settings)
    assert (there.observation_space, there.action_space) == (here.observation_space, here.action_space)
    traffic, controller, crossed, reward = there.traffic, Fixed(11), set(), 0
    lines = np.array([course(junction, movement).stop_line for movement in junction.movements])
    controller.reset(traffic)
    while not traffic.ended.all():
        there.advance(there.as_actions(controller.act(None, traffic)))
        assert there.observe(traffic)[0] in there.observation_space
        reward += there.reward(traffic)[0]
        ids, movements = traffic.vehicles("id"), traffic.vehicles("movement")
        past = (ids >= 0) & (traffic.vehicles("position") > lines[movements])
        assert RED not in traffic.lights[0, movements[past & ~np.isin(ids, list(crossed))]]
        crossed |= set(ids[past].tolist())
    metrics, expected = finish(there, controller), finish(here, Fixed(11))
    log = trips(traffic.state, 0)
    assert log[["lane", "arrival"]].tolist() == trips(here.traffic.state, 0)[["lane", "arrival"]].tolist()
    assert log["served"].all() and len(crossed) == len(log) > 20 and not server.world.vehicles
    assert -reward == pytest.approx(log["delay"].sum(), rel=1e-4)
    assert metrics["delay_mean"] == pytest.approx(expected["delay_mean"], rel=0.3)


@pytest.mark.parametrize("junction", [PRESETS["permissive"], HIGH_STREET], ids=lambda each: each.name)
def test_each_vehicle_leaves_by_the_arm_of_its_turn(start, server, junction):
    movements = junction.movements
    demand = VehicleList(range(0, 3 * len(movements), 3), *zip(*movements, strict=True))
    batch, last_seen = start(junction=junction, demand=demand, **WHOLE), {}
    server.before = lambda name: last_seen.update({each.id: each.place for each in server.world.vehicles})
    assert finish(batch, Actuated())["unfinished"] == 0
    directions = [(place.real / abs(place), place.imag / abs(place)) for place in last_seen.values()]
    assert np.allclose(directions, [outward(each.exit) for each in movements], atol=0.1)


def test_a_vehicle_that_is_held_up_at_the_line_at_green_does_not_drive_off_at_red(start, server):
    batch = start(junction="permissive", demand=VehicleList([0], "north", "right"), episode_seconds=99, **WHOLE)
    hold(batch, 0, 1)
    (vehicle,) = server.world.vehicles
    server.before = lambda name: setattr(vehicle, "jammed", vehicle.light is not None)
    hold(batch, 0, 8)
    hold(batch, 1, 3)
    server.before, vehicle.jammed = lambda name: None, False
    hold(batch, 1, 5)
    assert batch.traffic.approaching(3, halted=True).sum() == 1
    assert finish(batch, Actuated())["unfinished"] == 0 and vehicle.place.real < -100


def test_turns_across_traffic_give_way_and_do_not_lock_the_junction(start):
    demand = {"name": "constant", "rate": 600, "turns": {"through": 0.6, "left": 0.4}}
    batch = start(junction="permissive", demand=demand, episode_seconds=80, **WHOLE)
    metrics = finish(batch, Fixed(15))
    assert metrics["unfinished"] == 0 and metrics["wait_max"] < 120


def test_a_lone_vehicle_at_green_loses_only_the_time_for_which_the_traffic_manager_slows_at_any_light(start):
    metrics = finish(start(demand=VehicleList([0], "north"), **WHOLE), Fixed(60))
    assert 2 < metrics["delay_mean"] < 3 and metrics["stops_mean"] == 0


def test_a_blocked_entry_makes_a_backlog_and_a_long_wait_removes_nobody(start, server):
    short = replace(CROSS, arms=tuple(replace(arm, length=50) for arm in CROSS.arms), starvation_limit=400)
    batch = start(junction=short, demand=VehicleList(np.zeros(12), "east"), episode_seconds=300, **WHOLE)
    hold(batch, 0, 105)  # the Traffic Manager would begin to destroy vehicles after 90 s, and after 180 s at a light
    waiting = len(server.world.vehicles)
    assert waiting in (7, 8)
    assert batch.observe(batch.traffic).tolist() == [[0, waiting, 0, 0, 0]]
    assert batch.traffic.backlog.tolist() == [[0, 12 - waiting, 0, 0]]
    assert 0 < batch.traffic.nearest()[0, 1] < 3
    assert batch.reward(batch.traffic) == pytest.approx(-24, abs=0.1)
    assert finish(batch, Actuated())["unfinished"] == 0


@pytest.mark.parametrize("fate", ["destroyed", "thrown off the road", "fallen", "jammed in the box"])
def test_a_lost_vehicle_never_counts_as_served(start, server, fate):
    batch = start(demand=VehicleList([0, 0], ["north", "south"]), episode_seconds=200, **WHOLE)
    hold(batch, 0, 8)
    with server.lock:
        victim = server.world.vehicles[0]
        if fate == "destroyed":
            del server.world.actors[victim.id]
        victim.place += 30 * (fate == "thrown off the road")
        victim.z -= 30 * (fate == "fallen")
        victim.jammed = fate == "jammed in the box"
    if victim.jammed:
        hold(batch, 0, 62)
    metrics = finish(batch, Fixed(30))
    assert (metrics["vehicles"], metrics["removed"], metrics["unfinished"]) == (2, 1, 1)
    assert trips(batch.traffic.state, 0)["served"].tolist() == [False, True]
    assert not server.world.vehicles


def test_resets_leak_no_actor_reload_no_map_and_repeat_an_episode(start, server):
    batch, seen = start(demand="heavy"), []
    for _ in range(3):
        batch.reset([4])
        assert not server.world.vehicles
        hold(batch, 1, 10)
        assert len(server.world.vehicles) == (batch.traffic.vehicles("id") >= 0).sum() > 5
        seen.append(batch.traffic.vehicles("position")[batch.traffic.vehicles("id") >= 0])
    batch.close()
    batch.reset([4])
    assert np.allclose(seen, seen[0], atol=0.5) and server.calls["load_new_episode"] == 1


def test_reading_state_costs_no_round_trip(start, server):
    counts = []
    for vehicles in (1, 8):
        batch = start(demand=VehicleList(np.zeros(vehicles), "east"), episode_seconds=99)
        hold(batch, 0, 15)
        server.calls.clear()
        hold(batch, 0, 2)
        counts.append(server.calls.total())
        batch.close()
    assert counts[1] == pytest.approx(counts[0], abs=2)  # the manager's thread may be a call ahead
