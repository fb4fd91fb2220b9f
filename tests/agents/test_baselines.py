import itertools

import numpy as np
import pytest

from crosslight.agents.baselines import BASELINES, Actuated, Fixed, Greedy, LongestWait, MaxPressure, Sotl, Webster
from crosslight.errors import InputError
from crosslight.experiments.evaluation import evaluate
from crosslight.generators import Constant, VehicleList
from crosslight.junction import APPROACHES, Arm, Junction, Movement, Phase
from crosslight.junction.moment import GREEN
from tests.helpers import JUNCTIONS, LOPSIDED, PERFECT, finish, hold, started


def watch(controller, seconds, **settings):
    """The phase after each second, and whether it is green."""
    batch = started(decision_interval=1, episode_seconds=seconds, **{"junction": PERFECT} | settings)
    traffic, seen = batch.traffic, []
    controller.reset(traffic)
    for _ in range(seconds):
        batch.advance(batch.as_actions(controller.act(None, traffic)))
        seen.append((traffic.phase.item(), GREEN in traffic.lights))
    return seen


def greens(seen):
    return [(phase, len(list(run))) for (phase, green), run in itertools.groupby(seen) if green][:-1]


def first_change(controller, times, approaches):
    return [phase for phase, _ in watch(controller, 80, demand=VehicleList(times, approaches))].index(1)


def test_fixed_keeps_its_timetable_to_the_second():
    assert greens(watch(Fixed(), 150)) == [(0, 30), (1, 30)] * 2
    plan = greens(watch(Fixed([7, 8, 9, 11]), 80, junction=LOPSIDED, demand="no-traffic"))
    assert plan == [(0, 7), (1, 8), (2, 9), (3, 11), (0, 7)]


def test_timed_plans_ignore_the_decision_interval():
    tables = [
        evaluate([], ["fixed", "webster"], ["uniform"], episodes=2, decision_interval=each, progress_bar=False).table
        for each in (2, 7)
    ]
    assert tables[0].equals(tables[1])


def test_websters_plan_is_the_formula():
    """y = 0.2 and 0.4, L = 14: the cycle is 26 / 0.4 = 65 s. 51 are shared one to two, and each gets 2 back."""
    flows = np.array([[400, 800, 100, 0], [1500, 1500, 0, 0], [0, 0, 0, 0]])
    assert Webster().plan(started(3).traffic, flows).tolist() == [[19, 36], [55, 55], [5, 5]]


def test_webster_retimes_from_what_it_measures():
    steady = VehicleList([*range(0, 900, 10), *range(0, 900, 5)], ["north"] * 90 + ["east"] * 180)
    assert sorted(greens(watch(Webster(), 900, demand=steady))[-2:]) == [(0, 16), (1, 30)]


def test_actuated_needs_both_a_gap_and_a_call():
    """A vehicle that enters in second 0 has driven 13.89 m × (t - 1) when second t is decided."""
    assert first_change(Actuated(30, 60), [0], "east") == 8
    assert first_change(Actuated(30, 150), [10], "east") == 11
    stream = list(range(0, 30, 2))
    assert first_change(Actuated(80, 60), [0, *stream], ["east"] + ["north"] * len(stream)) == 28 + 12


def test_actuated_skips_phases_without_a_call():
    phases = [phase for phase, _ in watch(Actuated(), 60, junction=LOPSIDED, demand=VehicleList([0], "west"))]
    assert set(phases) == {0, 3}


def test_sotl_adds_up_waiting_and_spares_a_short_platoon():
    alone = first_change(Sotl(threshold=10), [0], "east")
    assert alone == 7 + 9  # within 80 m from second 7
    assert first_change(Sotl(threshold=10), [0, alone - 11], ["east", "north"]) == alone + 1


def test_max_pressure_holds_its_minimum():
    assert first_change(MaxPressure(hold=20), [0], "east") == 20
    assert first_change(MaxPressure(hold=5), [0], "east") == 5


def test_greedy_follows_numbers_and_longest_wait_follows_time():
    demand = VehicleList([0, 20, 20, 20], ["west", "east", "east", "east"])
    batch = started(junction=LOPSIDED, demand=demand, episode_seconds=99)
    hold(batch, 0, 22)
    assert batch.junction.phases[Greedy().act(None, batch.traffic).item()].green[0].approach == "east"
    assert LongestWait().act(None, batch.traffic) == 3


def test_the_primitive_controllers_keep_their_weaknesses():
    names = ["greedy", "longest-wait", "actuated"]
    results = evaluate([], names, ["uniform", "ratio-1-2"], episodes=4, progress_bar=False)
    assert results.ratios("greedy")[0].value > 5
    assert results.ratios("longest-wait")[1].value > 2


@pytest.mark.parametrize("name", BASELINES)
@pytest.mark.parametrize("junction", JUNCTIONS, ids=lambda junction: junction.name)
def test_each_baseline_serves_any_junction_and_treats_envs_apart(name, junction):
    settings = {"junction": junction, "demand": Constant(150), "episode_seconds": 400, "drain_seconds": 600}
    together = finish(started(18, **settings), BASELINES[name]())
    alone = finish(started(seed=17, **settings), BASELINES[name]())
    assert not together["unfinished"].any()
    assert alone["delay_mean"] == together["delay_mean"][17]


@pytest.mark.parametrize("name", ["actuated", "greedy", "longest-wait", "max-pressure", "sotl"])
def test_a_shared_lane_calls_for_its_first_vehicles_phase(name):
    arms = tuple(Arm(each, lanes=(("left", "through"),)) for each in APPROACHES)
    roads = (APPROACHES[::2], APPROACHES[1::2])
    phases = tuple(
        Phase(tuple(Movement(each, turn) for each in road)) for road in roads for turn in ("through", "left")
    )
    demand = VehicleList([0, 3], "north", ["left", "through"])
    metrics = finish(
        started(junction=Junction("shared", arms, phases), demand=demand, drain_seconds=300), BASELINES[name]()
    )
    assert metrics["switches"] == 2
    assert metrics["wait_max"] < 45


@pytest.mark.parametrize("spec", [{"name": "fixed", "green": [9, 9, 9]}, {"name": "actuated", "gap": float("nan")}])
def test_bad_settings_are_refused(spec):
    with pytest.raises(InputError, match="must be"):
        evaluate([], [spec], ["light"], episodes=1, progress_bar=False)
