"""The flow model against traffic theory."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from crosslight.network import weak_spots
from crosslight.network.dynamics import STEP, Dynamics, Roads
from crosslight.network.parameters import default_parameters
from crosslight.network.simulation import random_walk, simulate, turn_weights


def dynamics(network, matrix=None, ending=0.0, cases=1):
    roads = Roads(network, torch.float64)
    matrix = torch.ones(8, 8, dtype=torch.float64) if matrix is None else matrix
    return Dynamics(
        roads, matrix, roads.shares(turn_weights(roads, 1)), roads.tensor(np.zeros(len(network)) + ending), cases
    )


@pytest.fixture
def corridor(from_links):
    """Two lanes for 6 km, and then one."""
    rows = [f"{at},{at + 1},200,72,{1 + (at < 30)}" for at in range(33)]
    return from_links("\n".join(["from,to,length,speed,lanes", *rows]))


def test_one_step_by_hand(from_links):
    network = from_links("from,to,length,speed,lanes,type\n1,3,100,36,1,primary\n2,3,100,36,1,other\n3,4,75,36,1,trunk")
    matrix = torch.ones(8, 8, dtype=torch.float64)
    matrix[7, 1] = 0.5
    load, leaving = dynamics(network, matrix).step(torch.tensor([[10.0], [2], [7]]).double(), 0)
    # They could send 2.5 and 1, want 2.5 and 0.5, and share room for (10 - 7) × 25 / 75.
    assert leaving[:, 0].tolist() == pytest.approx([2.5 / 3, 0.5 / 3, 0]) and load[2].item() == pytest.approx(8)


def test_a_closed_network_conserves_its_load_and_no_road_overflows(district):
    rng = np.random.default_rng(0)
    model = dynamics(district, torch.tensor(rng.uniform(0.05, 1, (8, 8))), cases=3)
    load = start = model.roads.storage * torch.tensor(rng.random((len(district), 3)) ** np.array([0.1, 1, 9]))
    for _ in range(500):
        load = model.step(load, 0)[0]
        assert (load >= 0).all() and (load <= model.roads.storage + 1e-9).all()
    assert load.sum(0).tolist() == pytest.approx(start.sum(0).tolist(), rel=1e-9) and (load - start).abs().max() > 5


def test_a_queue_grows_by_the_imbalance_and_its_tail_moves_as_the_shock_wave(corridor):
    model, inflow = dynamics(corridor, ending=np.arange(33) == 32), 0.7  # vehicles a second, against 0.5
    sources, load = model.roads.tensor(np.arange(33) == 0)[:, None] * inflow * 3600, torch.zeros(33, 1).double()
    first = model.run(load, sources, 1000)
    second = model.run(first.load, sources, 2000)
    assert (second.load - first.load).sum().item() / 2000 == pytest.approx(inflow - 0.5, rel=1e-3)
    assert second.flow[-1].item() == pytest.approx(1800)
    free, queued = inflow / 20, 2 / 7.5 - 0.5 / 5  # vehicles a metre
    tails = [200 * (each.load / 200 > (free + queued) / 2).sum().item() for each in (first, second)]
    assert tails[1] - tails[0] == pytest.approx(2000 * (inflow - 0.5) / (queued - free), abs=200)


def test_gradients_are_those_of_finite_differences(district):
    rng = np.random.default_rng(1)
    start = torch.tensor(district.storage[:, None] * rng.random((len(district), 2)))

    def outcome(matrix):
        return (
            dynamics(district, matrix, 0.1, 2)
            .run(start, torch.full_like(start, 50), 4 * STEP)
            .congestion.square()
            .sum()
        )

    assert torch.autograd.gradcheck(outcome, torch.tensor(rng.uniform(0.3, 1, (8, 8)), requires_grad=True), atol=1e-4)


def test_the_default_day_has_two_peaks_of_hundreds_on_main_roads_and_no_gridlock(district):
    day = simulate(district)
    main = np.median((day.flow / district["lanes"])[:, district["type"] <= 3], axis=1)
    assert (
        200 < main[day.slot(8 * 3600)] < 700
        and main[day.slot(8 * 3600)] > 1.3 * main[day.slot(11 * 3600)] > 5 * main[12]
    )
    assert day.congestion[12].max() < 0.05 and day.made == pytest.approx(day.wanted, rel=0.001)
    ended = day.flow.sum(axis=0) - np.bincount(district.turns.source, day.turning.sum(axis=0), len(district))
    assert ended.sum() / 4 == pytest.approx(day.made, rel=0.003)
    assert simulate(district, day="weekend").flow[day.slot(8 * 3600)].sum() < 0.5 * day.flow[day.slot(8 * 3600)].sum()


def test_the_random_walk_conserves_its_load_and_overfills_roads(corridor):
    day = random_walk(corridor, 60)
    assert day.congestion @ corridor.storage == pytest.approx(0.1 * corridor.storage.sum(), rel=1e-4)
    assert day.congestion[-1, -1] > 1 and day.congestion[-1, :-1].max() < 1e-6


def test_the_head_of_a_queue_is_the_weak_spot_and_a_lane_there_clears_it(corridor):
    usual = default_parameters(corridor)
    parameters = replace(usual, starts=2100.0 * (np.arange(33) == 0), ending=1.0 * (np.arange(33) == 32))
    before = simulate(corridor, parameters)
    worst = weak_spots.rank(before).iloc[0]
    assert worst["road"] == "29-30" and worst["km_hours_behind"] > 0
    assert worst["km_hours_in_all"] == pytest.approx(before.jams.sum(), abs=0.001)
    wider = weak_spots.changed(corridor, add_lane=["30-31", "31-32", "32-33"])
    assert weak_spots.compare(before, simulate(wider, parameters)).loc["kilometre-hours of congestion", "after"] == 0


def test_closing_a_road_closes_those_that_lead_only_to_it_and_sends_traffic_round(from_links):
    network = from_links("from,to,length\n0,1,500\n1,2,500\n2,3,500\n1,3,500\n3,4,500")
    closed, parameters = weak_spots.changed(network, close=["2-3"]), default_parameters(network)
    assert closed.roads.index.tolist() == ["0-1", "1-3", "3-4"]
    assert (
        simulate(closed, parameters, minutes=240).flow[:, 1].sum()
        > 1.5 * simulate(network, minutes=240).flow[:, 3].sum()
    )
