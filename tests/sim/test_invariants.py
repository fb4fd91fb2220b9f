"""What must hold whatever the controller does, checked second by second under seeded random actions."""

import itertools
import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from crosslight.agents.baselines import Actuated
from crosslight.envs.batch import Batch, PerEnvDemands
from crosslight.envs.metrics import episode_metrics, trips
from crosslight.generators import Mixed, make_demand
from crosslight.junction import CROSS
from crosslight.junction.geometry import course
from crosslight.junction.moment import GREEN, RED, YELLOW
from tests.helpers import JUNCTIONS, finish, hold, started

ENVS, SECONDS = 18, 500


FLEET = {"name": "mixed", "max_rate": 1500, "heavy_share": 0.2, "speed_spread": 0.2}
CASES = {"plain": (CROSS, Mixed(1500))} | {junction.name: (junction, FLEET) for junction in JUNCTIONS}
FIELDS = ("id", "position", "speed", "movement", "length", "kind", "speed_factor", "desired_speed")


@pytest.fixture(scope="module", params=CASES)
def film(request):
    """[second, env, ...] arrays. The envs range from never changing their mind to doing so every second."""
    (junction, demand), rng = CASES[request.param], np.random.default_rng(1)
    settings = {"episode_seconds": SECONDS, "decision_interval": 1, "keep_trips": True}
    batch = started(ENVS, junction=junction, demand=demand, **settings)
    traffic, actions, frames = batch.traffic, np.zeros(ENVS, np.int64), []
    fickleness = np.r_[0, np.geomspace(0.002, 1, ENVS - 1)]
    for _ in range(SECONDS):
        actions = np.where(rng.random(ENVS) < fickleness, rng.integers(len(junction.phases), size=ENVS), actions)
        batch.advance(actions)
        frames.append({"lights": traffic.lights, "reward": batch.reward(traffic), "backlog": traffic.backlog})
        ids = traffic.vehicles("id")
        env, track, _ = np.nonzero(ids >= 0)
        cars = {name: traffic.vehicles(name)[ids >= 0] for name in FIELDS}
        frames[-1]["cars"] = pd.DataFrame(cars | {"env": env, "track": track, "second": len(frames) - 1})
    film = SimpleNamespace(
        **{name: np.array([each[name] for each in frames]) for name in ("lights", "reward", "backlog")}
    )
    film.junction, film.traffic = junction, traffic
    film.trips = [trips(traffic.state, env) for env in range(ENVS)]

    # A row for each vehicle and second, foremost first on each track, with its movement's course and its kind.
    cars, kinds = pd.concat([frame["cars"] for frame in frames], ignore_index=True), traffic.state.kinds[0]
    courses = pd.DataFrame([course(junction, movement) for movement in junction.movements])
    builds = {name: kinds[name][cars["kind"]] for name in ("acceleration", "deceleration", "gap", "top_speed")}
    film.cars = cars.join(courses, on="movement").assign(**builds)
    return film


def spells(film):
    """For each movement of each env, its lights as (colour, seconds)."""
    for lights in film.lights.reshape(SECONDS, -1).T:
        yield [(colour, len(list(seconds))) for colour, seconds in itertools.groupby(lights.tolist())]


def test_the_film_covers_jams_and_free_flow(film):
    assert film.backlog.max() > 50
    assert (film.backlog[-1] == 0).any()


def test_no_vehicle_is_lost(film):
    metrics, lives = episode_metrics(film.traffic), film.cars.groupby(["env", "id"])
    last = lives.last()
    assert (lives.size() == last["second"] - lives["second"].first() + 1).all()  # none flickers or is doubled
    gone = last[last["second"] < SECONDS - 1]
    assert (gone["position"] + gone["speed"] + gone["acceleration"] > gone["end"]).all()
    for env, log in enumerate(film.trips):
        seen, backlog = (last.index.get_level_values("env") == env), film.backlog[-1, env].sum()
        assert len(log) == metrics["vehicles"][env] == seen.sum() + backlog
        assert metrics["unfinished"][env] == (last["second"][seen] == SECONDS - 1).sum() + backlog
        assert metrics["unfinished"][env] == (~log["served"]).sum()


def test_no_vehicles_overlap(film):
    cars = film.cars
    along = cars["position"] - cars["exit_start"] * (cars["track"] >= len(film.traffic.lanes))
    follows = (cars[["second", "env", "track"]].diff() == 0).all(axis=1)
    gaps = ((along - cars["length"]).shift() - along)[follows]
    assert gaps.min() >= -1e-3
    assert (gaps < cars["gap"][follows] - 0.01).mean() < 1e-3  # only a merge cuts into the standing gap


def test_speeds_obey_the_limit_and_the_brakes(film):
    cars = film.cars
    earlier = cars.groupby(["env", "id"])[["speed", "position"]].shift()
    change = cars["speed"] - earlier["speed"]
    assert (cars["position"] - earlier["position"] - cars["speed"]).abs().max() < 1e-3
    assert (change - cars["acceleration"]).max() < 1e-3
    emergencies = change < -cars["deceleration"] - 0.01
    assert emergencies.mean() < (2e-4 if film.junction != CROSS else 1e-5)
    limit = cars["exit_speed"].where(cars["position"] > cars["exit_start"], cars["crossing_speed"])
    limit = limit.where(cars["position"] > cars["stop_line"], cars["approach_speed"]) * cars["speed_factor"]
    assert cars["desired_speed"].to_numpy() == pytest.approx(np.minimum(limit, cars["top_speed"]), rel=1e-5)
    assert cars["speed"].min() >= 0 and (cars["speed"] - cars["desired_speed"]).max() < 1e-3


def test_nobody_enters_on_red(film):
    crossed = film.cars.query("position > stop_line and position - speed < stop_line - 1e-4")
    assert set(film.lights[crossed["second"], crossed["env"], crossed["movement"]]) == {GREEN, YELLOW}


def test_conflicting_movements_are_kept_apart_by_all_red_unless_one_yields(film):
    junction, showing = film.junction, film.lights != RED
    for (first, one), (second, other) in itertools.permutations(enumerate(junction.movements), 2):
        if other in junction.conflicts[one] - junction.yields_to[one] and one not in junction.yields_to[other]:
            for lag in range(junction.all_red + 1):
                assert not (showing[: SECONDS - lag, :, first] & showing[lag:, :, second]).any()


def test_green_lasts_its_minimum_and_ends_in_a_full_yellow(film):
    changes = 0
    for lights in spells(film):
        for (colour, seconds), (following, _) in itertools.pairwise(lights):
            changes += 1
            assert following == {GREEN: YELLOW, YELLOW: RED, RED: GREEN}[colour]
            assert colour != YELLOW or seconds == film.junction.yellow
            assert colour != GREEN or seconds >= film.junction.min_green
    assert changes > 500


def test_nobody_starves(film):
    standing, waiting = film.cars.query("speed < 0.1 and position <= stop_line"), np.zeros(film.lights.shape, bool)
    waiting[standing["second"], standing["env"], standing["movement"]] = True
    waited, longest = np.zeros(film.lights.shape[1:], int), 0
    for second in range(SECONDS):
        waited = np.where(film.lights[second] == GREEN, 0, waited + (waiting[second] | (waited > 0)))
        longest = max(longest, waited.max())
    assert longest == film.junction.starvation_limit  # reached, since one env never asks for a change


def test_rewards_sum_to_minus_the_total_delay(film):
    metrics = episode_metrics(film.traffic)
    totals = [log["delay"].sum(dtype=float) for log in film.trips]
    assert -film.reward.sum(axis=0) == pytest.approx(totals, rel=1e-5)
    assert metrics["delay_mean"] * metrics["vehicles"] == pytest.approx(totals, rel=1e-5)


def test_metrics_agree_with_the_trips_and_the_film(film):
    metrics = episode_metrics(film.traffic)
    for env, log in enumerate(film.trips):
        count = max(len(log), 1)
        assert metrics["wait_max"][env] == log["wait"].max(initial=0)
        assert metrics["stops_mean"][env] == pytest.approx(log["stops"].sum() / count)
        assert metrics["travel_time_mean"][env] == pytest.approx(log["travel_time"].sum() / count)
        assert metrics["throughput"][env] == pytest.approx(log["served"].sum() * 3600 / SECONDS)
        assert log["travel_time"].sum() == (film.cars["env"] == env).sum() + film.backlog[:, env].sum()


def test_delay_is_the_backlog_and_each_seconds_shortfall(film):
    cars = film.cars.assign(lost=1 - film.cars["speed"] / film.cars["desired_speed"])
    lives = cars.groupby(["env", "id"])
    entry, lost = lives["second"].first(), lives["lost"].sum() - lives["lost"].first()
    for env, log in enumerate(film.trips):
        for lane in range(len(film.traffic.lanes)):
            done = log[log["lane"] == lane]
            keys = [(env, 32 * serial + lane) for serial in np.flatnonzero(done["served"])]
            done = done[done["served"]]
            last_second = done["delay"] - (entry[keys] - done["arrival"] + lost[keys]).to_numpy()
            assert ((last_second > -0.01) & (last_second < 0.7)).all()  # it is gone before a frame shows that one


@pytest.mark.parametrize(
    ("observation", "junction"), [("counts", "cross"), ("lanes", "cross"), ("lanes", "permissive")]
)
def test_batch_size_and_threads_change_nothing(observation, junction):
    settings = {
        "junction": junction,
        "demand": "mixed",
        "observation": observation,
        "episode_seconds": 1500,
        "decision_interval": 5,
    }
    settings |= {"missed_detections": 0.2, "false_detections": 0.2}
    actions = np.random.default_rng(2).integers(2, size=(300, 37))

    def history(envs, threads=1):
        batch = Batch(len(envs), threads=threads, **settings)
        batch.reset(envs)
        rows = []
        for step in actions:
            batch.advance(step[envs])
            rows.append(np.column_stack([batch.observe(batch.traffic), batch.reward(batch.traffic)]))
        return np.array(rows)

    together = history(list(range(37)))
    assert np.array_equal(history(list(range(37)), threads=2), together)
    for envs in ([20], [36, 3, 17]):
        assert np.array_equal(history(envs), together[:, envs])


def test_the_decision_interval_changes_no_physics():
    results = []
    for interval in (1, 7, 300):
        batch = started(3, episode_seconds=2500, decision_interval=interval)
        while not batch.advance(np.ones(3, np.int64)):
            pass
        assert batch.traffic.time.tolist() == [2500] * 3
        results.append({name: values.tolist() for name, values in episode_metrics(batch.traffic).items()})
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("speed", [13.89, 50 / 3.6])
def test_a_lorry_in_another_env_changes_nothing_even_in_mid_episode(speed):
    """With the first lorry, the whole batch goes over from the kernel's plain path to its general one."""
    lorries = {"name": "sequence", "durations": [1300, 500], "parts": ["light", {"name": "light", "heavy_share": 0.5}]}
    junction, results = replace(CROSS, arms=tuple(replace(arm, speed=speed) for arm in CROSS.arms)), []
    for other in ("light", lorries):
        demand = PerEnvDemands(map(make_demand, ["heavy", other]))
        batch = started(2, junction=junction, demand=demand, episode_seconds=1800, keep_trips=True)
        assert not batch.traffic.state.kinds[0]["varied"]
        finish(batch, Actuated())
        results.append((trips(batch.traffic.state, 0).tobytes(), batch.traffic.state.kinds[0]["varied"]))
    assert results[0][0] == results[1][0]
    assert (results[0][1], results[1][1]) == (0, 1)


def test_a_batch_that_has_run_can_be_pickled_and_goes_on_alike():
    batch = started(3)
    hold(batch, 1, 50)
    twin = pickle.loads(pickle.dumps(batch))
    for each in (batch, twin):
        hold(each, 0, 50)
    np.testing.assert_equal(twin.snapshot(), batch.snapshot())
    np.testing.assert_equal(twin.observe(twin.traffic), batch.observe(batch.traffic))
