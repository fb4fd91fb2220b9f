import itertools

import numpy as np
import pytest

from crosslight.envs.batch import Batch
from crosslight.errors import InputError
from crosslight.experiments import foresight
from crosslight.experiments.evaluation import evaluate
from crosslight.experiments.rollout import Conditions, play
from crosslight.generators import make_demand
from crosslight.reports import summary_text
from crosslight.sim.branching import branch


def total_delays(plans, conditions, demands, seeds):
    metrics = play(foresight.per_episode(plans, conditions.decision_interval), conditions, demands, seeds)
    return metrics["delay_mean"] * metrics["vehicles"]


@pytest.mark.parametrize(
    ("junction", "demand", "seconds"),
    [
        ("cross", "heavy", 1500),
        ("tee", "uniform", 200),
        ("protected-8", "mixed", 200),
        ("permissive", {"name": "uniform", "speed_spread": 0.1}, 200),
    ],
)
def test_a_plan_played_under_the_signals_rules_has_the_delay_that_the_search_found(junction, demand, seconds):
    conditions, demands = Conditions(junction, episode_seconds=seconds), [make_demand(demand)] * 3
    plans, delays = foresight.search(conditions, demands, [1, 2, 3], lambda _: None)
    assert total_delays(plans, conditions, demands, [1, 2, 3]) == pytest.approx(delays, rel=1e-6)


def test_it_comes_close_to_the_best_of_all_plans_in_a_short_episode():
    conditions, demand = Conditions(episode_seconds=20, decision_interval=4), make_demand("heavy")
    every = np.array([[0] * 2 + [*plan] + [0, 0, 0, 1, 1, 1] for plan in itertools.product((0, 1), repeat=10)], np.int8)
    best = [total_delays(every, conditions, [demand] * len(every), [seed] * len(every)).min() for seed in range(4)]
    assert foresight.search(conditions, [demand] * 4, range(4), lambda _: None)[1].sum() <= 1.03 * sum(best)


def test_the_report_labels_it_and_gives_the_share_of_the_gap():
    controllers = {"mine": {"name": "actuated"}, "fixed": "fixed", "foresight": "foresight"}
    results = evaluate(
        controllers=controllers, demands=["uniform"], episodes=3, episode_seconds=400, progress_bar=False
    )
    mine, fixed, best = (results.means(name)[0].value for name in controllers)
    share = (fixed - mine) / (fixed - best)
    assert (
        results.reference == "fixed" and best < 0.9 * mine and results.gap_closed("mine").value == pytest.approx(share)
    )
    assert f"It closes {share:.0%}" in summary_text(results) and "foresight is a reference" in summary_text(results)


def test_it_plays_only_in_the_emulator():
    with pytest.raises(InputError, match="on no other backend"):
        foresight.search(Conditions(backend="sumo"), [], [], lambda _: None)


def test_a_branch_gets_back_the_waiting_vehicles_that_its_ring_had_dropped():
    fleet = {"name": "constant", "rate": {"north": 1300}, "speed_spread": 0.2}
    batch = Batch(2, demand=fleet, episode_seconds=3600)
    batch.reset([7, 7])
    for _ in range(700):  # past the second window of arrivals; only env 0 is held at red
        batch.advance(np.array([1, 0]))
    branch(batch.traffic.state, np.array([0]), np.array([1]))
    for _ in range(500):
        batch.advance(np.array([0, 0]))
    assert batch.traffic.delay_mean[0] == batch.traffic.delay_mean[1]
