"""The emulator against traffic theory, and against SUMO."""

from dataclasses import replace

import numpy as np
import pytest

from crosslight.agents.baselines import Fixed
from crosslight.envs.metrics import trips
from crosslight.generators import Constant, VehicleList
from crosslight.junction import CROSS, Driver
from tests.helpers import PERFECT, TRIP_LENGTH, arrivals, finish, hold, started


def saturated_throughput(junction, green):
    """Vehicles per second and lane under a fixed plan, with endless queues."""
    batch = started(
        16,
        junction=junction,
        demand=Constant(2500),
        decision_interval=1,
        episode_seconds=60 * (green + 5),
        keep_trips=True,
    )
    finish(batch, Fixed(green))
    log = np.concatenate([trips(batch.traffic.state, env) for env in range(16)])
    settled = log["served"] & (log["arrival"] + log["travel_time"] >= 10 * (green + 5))
    return settled.sum() / (16 * 4) / (50 * (green + 5))


def saturation_flow(junction, short=15, long=30):
    """Vehicles per second of green, and the seconds lost in each phase, from two cycle lengths."""
    served = [saturated_throughput(junction, green) * 2 * (green + 5) for green in (short, long)]
    flow = (served[1] - served[0]) / (long - short)
    return flow, short + 5 - served[0] / flow


def test_a_lone_perfect_driver_on_green_loses_nothing():
    metrics = finish(started(junction=PERFECT, demand=VehicleList([3], "north"), drain_seconds=99), Fixed(99))
    assert metrics["delay_mean"] == metrics["stops_mean"] == 0
    assert metrics["travel_time_mean"] == np.ceil(TRIP_LENGTH / 13.89)


def test_a_lone_driver_loses_the_mean_of_the_dawdling():
    metrics = finish(started(400, demand=VehicleList([0], "north"), drain_seconds=99), Fixed(99))
    lost_share = 0.5 * 0.5 * 2.6 / 13.89
    assert metrics["delay_mean"].mean() / metrics["travel_time_mean"].mean() == pytest.approx(lost_share, rel=0.02)


def test_a_standing_queue_has_the_jam_spacing():
    batch = started(demand=VehicleList(np.arange(0, 20, 2), "east"), episode_seconds=99, decision_interval=1)
    hold(batch, 0, 80)
    assert batch.traffic.vehicles("position")[0, 1, :10] == pytest.approx(149 - 7.5 * np.arange(10), abs=0.05)


@pytest.mark.parametrize(("tau", "closeness"), [(1, 0.001), (2, 0.02)])  # the slower reaction settles slowly
def test_saturation_flow_is_the_car_following_equilibrium(tau, closeness):
    """In equilibrium a vehicle takes up its length, its gap and tau seconds of road."""
    junction = replace(CROSS, driver=Driver(sigma=0, tau=tau))
    batch = started(junction=junction, demand=VehicleList(np.zeros(200), "east"), drain_seconds=900, keep_trips=True)
    hold(batch, 0, 40)  # a standing queue builds up
    hold(batch, 1, 400)
    log = trips(batch.traffic.state, 0)
    assert np.diff(log["delay"][10:20]).mean() == pytest.approx(tau + 7.5 / 13.89, rel=closeness)


def test_saturation_flow_and_lost_time_are_those_of_real_junctions():
    flow, lost = saturation_flow(CROSS)
    assert 3600 * flow == pytest.approx(1900, rel=0.1)
    assert lost - CROSS.clearance == pytest.approx(2, abs=1)  # lost in starting up


@pytest.mark.parametrize("rate", [200, 450, 600])
def test_delay_follows_websters_formula(rate):
    flow, lost = saturation_flow(CROSS)
    cycle, arrival = 70, rate / 3600
    share = (35 - lost) / cycle
    load = arrival / (share * flow)
    uniform = cycle * (1 - share) ** 2 / (2 * (1 - share * load))
    random = load**2 / (2 * arrival * (1 - load)) - 0.65 * (cycle / arrival**2) ** (1 / 3) * load ** (2 + 5 * share)
    metrics = finish(started(64, demand=Constant(rate), decision_interval=1, drain_seconds=900), Fixed(30))
    assert metrics["delay_mean"].mean() == pytest.approx(uniform + random, rel=0.05)


@pytest.mark.parametrize("demand", ["light", "heavy", "ratio-1-10"])
def test_delay_matches_sumo_on_the_same_arrivals(demand, tmp_path):
    pytest.importorskip("libsumo")
    from benchmarks import bare_sumo

    ((times, approaches),) = arrivals(demand)
    bare_sumo.build_network(tmp_path)
    bare_sumo.write_vehicles(tmp_path, times, approaches, sigma=0)
    batch = started(junction=PERFECT, demand=VehicleList(times, approaches), decision_interval=1, drain_seconds=900)
    assert finish(batch, Fixed(30))["delay_mean"][0] == pytest.approx(
        np.mean(bare_sumo.trip_delays(tmp_path)), rel=0.01
    )
