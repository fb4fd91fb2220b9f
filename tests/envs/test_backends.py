"""The seam: a backend only moves vehicles, and the shared code does the rest."""

import gymnasium as gym
import numpy as np
import pytest

from crosslight import ENV_ID
from crosslight.agents.baselines import Actuated, Fixed
from crosslight.envs.backends import VEHICLE, Backend, Report
from crosslight.envs.metrics import trips
from crosslight.errors import InputError
from crosslight.experiments.evaluation import evaluate
from crosslight.generators import VehicleList
from crosslight.junction.moment import GREEN
from tests.helpers import finish, hold, started


class Conveyor(Backend):
    """Vehicles want 10 m/s, keep 10 m apart, and either move at that speed or stand. The trip is 300 m."""

    def __init__(self, junction, lose=None):
        super().__init__(junction)
        self.lose, self.closed = lose, False

    def reset(self, seed):
        self.vehicles, self.second = np.zeros(0, VEHICLE), 0

    def blocked(self, lane, position):
        return ((self.vehicles["lane"] == lane) & (self.vehicles["position"] == position)).any()

    def step(self, lights, entrants):
        if self.second == self.lose:
            self.vehicles = np.delete(self.vehicles, 1)
        self.second += 1
        for car in self.vehicles:
            at_red = car["position"] == 150 and lights[car["movement"]] != GREEN
            car["speed"] = 0 if at_red or self.blocked(car["lane"], car["position"] + 10) else 10
            car["position"] += car["speed"]
        left = self.vehicles["position"] >= 300
        entrants["speed"] = entrants["desired_speed"] = 10
        entering = entrants[[not self.blocked(lane, 0) for lane in entrants["lane"]]] if len(entrants) else entrants
        ids, self.vehicles = self.vehicles["id"][left], np.concatenate([self.vehicles[~left], entering])
        return Report(self.vehicles, ids)

    def close(self):
        self.closed = True


def conveyor(times, approaches, backend=Conveyor, **settings):
    demand = VehicleList(times, approaches)
    return started(backend=backend, demand=demand, decision_interval=1, drain_seconds=300, keep_trips=True, **settings)


def test_delays_on_a_scripted_backend_are_those_worked_out_by_hand():
    """East turns green in second 35. Its vehicles enter in seconds 0 and 1, and stand from second 16."""
    batch = conveyor([0, 0, 0], ["north", "east", "east"])
    metrics = finish(batch, Fixed(30))
    log = trips(batch.traffic.state, 0)
    assert log[["delay", "wait", "stops", "travel_time"]].tolist() == [(0, 0, 0, 30), (19, 19, 1, 49), (20, 20, 1, 50)]
    assert (metrics["delay_mean"], metrics["unfinished"]) == (13, 0)


def test_observations_backlog_and_starvation_are_shared():
    batch = conveyor(np.zeros(20), "east")
    hold(batch, 0, 60)
    assert batch.observe(batch.traffic).tolist() == [[0, 7, 0, 0, 0]]
    assert batch.traffic.backlog.tolist() == [[0, 4, 0, 0]]
    assert batch.reward(batch.traffic) == -20
    hold(batch, 0, 16 + 90 - 60)
    assert batch.traffic.lights[0, 1] != GREEN
    hold(batch, 0, 1)
    assert batch.traffic.lights[0, 1] == GREEN


def test_a_removed_vehicle_never_counts_as_served():
    batch = conveyor([0, 1, 2], "east", {"name": Conveyor, "lose": 25})
    metrics = finish(batch, Fixed(30))
    log = trips(batch.traffic.state, 0)
    assert (metrics["vehicles"], metrics["unfinished"], metrics["removed"]) == (3, 1, 1)
    assert log["served"].tolist() == [True, False, True]
    assert log["delay"][1] == 10
    assert metrics["delay_mean"] * 3 == pytest.approx(log["delay"].sum())


def test_an_evaluation_says_that_vehicles_were_removed():
    demands, backend = {"three": VehicleList([0, 1, 2], "east")}, {"name": Conveyor, "lose": 25}
    results = evaluate([], ["fixed"], demands, episodes=2, backend=backend, progress_bar=False)
    assert "lost 2 of the vehicles under fixed" in results.notes[0]


def test_a_batch_of_backends_meets_the_emulators_vehicles():
    logs = []
    for backend in ("emulator", Conveyor):
        batch = started(18, backend=backend, demand="light", episode_seconds=100, drain_seconds=99, keep_trips=True)
        assert not finish(batch, Actuated())["unfinished"].any()
        logs.append([trips(batch.traffic.state, env)[["lane", "arrival"]].tolist() for env in range(18)])
    assert logs[0] == logs[1]


def test_the_env_checks_actions_and_closes_its_backend():
    made = []
    env = gym.make(ENV_ID, backend=lambda junction: made.append(Conveyor(junction)) or made[-1])
    env.reset(seed=0)
    with pytest.raises(InputError, match="action"):
        env.step(2)
    env.close()
    assert [(backend.closed, backend.second) for backend in made] == [(True, 0)]


def test_an_agent_and_tuned_baselines_run_on_another_backend(tiny_run):
    settings = {"episodes": 2, "episode_seconds": 200, "progress_bar": False}
    there, here = (
        evaluate(tiny_run, ["actuated-tuned"], ["light"], backend=each, **settings).table
        for each in (Conveyor, "emulator")
    )
    assert there["vehicles"].tolist() == here["vehicles"].tolist()
    assert (there["travel_time_mean"] - there["delay_mean"]).tolist() == pytest.approx([30] * 4)
