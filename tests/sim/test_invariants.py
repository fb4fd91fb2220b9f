"""What must hold whatever the controller does, checked second by second under seeded random actions."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from crosslight.envs.batch import Batch
from crosslight.envs.metrics import episode_metrics, trips
from crosslight.generators import Mixed
from crosslight.junction import CROSS
from crosslight.junction.moment import GREEN, RED, YELLOW
from tests.helpers import LOPSIDED, started

ENVS, SECONDS = 21, 700


@pytest.fixture(scope="module", params=[CROSS, LOPSIDED], ids=lambda junction: junction.name)
def film(request):
    """[second, env, ...] arrays. The envs range from never changing their mind to doing so every second."""
    junction, rng = request.param, np.random.default_rng(1)
    settings = {"episode_seconds": SECONDS, "decision_interval": 1, "keep_trips": True}
    batch = started(ENVS, junction=junction, demand=Mixed(1500), **settings)
    traffic, actions, frames = batch.traffic, np.zeros(ENVS, np.int64), []
    fickleness = np.r_[0, np.geomspace(0.002, 1, ENVS - 1)]
    for _ in range(SECONDS):
        actions = np.where(rng.random(ENVS) < fickleness, rng.integers(len(junction.phases), size=ENVS), actions)
        batch.advance(actions)
        frame = {name: traffic.vehicles(name) for name in ("id", "position", "speed", "movement")}
        frames.append(frame | {"lights": traffic.lights, "reward": batch.reward(traffic), "backlog": traffic.backlog})
    film = SimpleNamespace(**{name: np.array([frame[name] for frame in frames]) for name in frames[0]})
    film.junction, film.traffic, film.there = junction, traffic, film.id >= 0
    film.before_line = film.there & (film.position <= traffic.lanes["stop_line"][:, None])
    film.trips = [trips(traffic.state, env) for env in range(ENVS)]
    return film


def spells(film):
    """For each movement of each env, its lights as (colour, seconds)."""
    for lights in film.lights.reshape(SECONDS, -1).T:
        yield [(colour, len(list(seconds))) for colour, seconds in itertools.groupby(lights.tolist())]


def test_the_film_covers_jams_and_free_flow(film):
    assert film.backlog.max() > 50
    assert (film.backlog[-1] == 0).any()


def test_no_vehicle_is_lost(film):
    metrics = episode_metrics(film.traffic)
    for env, log in enumerate(film.trips):
        ever_seen = np.unique(film.id[:, env][film.there[:, env]])
        assert len(log) == metrics["vehicles"][env] == len(ever_seen) + film.backlog[-1, env].sum()
        assert metrics["unfinished"][env] == film.there[-1, env].sum() + film.backlog[-1, env].sum()
        assert metrics["unfinished"][env] == (~log["served"]).sum()
    first_changes = film.there[:-1, ..., 0] & (film.id[:-1, ..., 0] != film.id[1:, ..., 0])
    reach = film.position[:-1, ..., 0] + film.traffic.lanes["speed"] - film.traffic.lanes["end"]
    assert (reach[first_changes] > 0).all()  # whoever disappears was within a second of the end


def test_no_vehicles_overlap(film):
    driver = film.junction.driver
    spacing = (film.position[..., :-1] - film.position[..., 1:])[film.there[..., 1:]]
    assert spacing.min() >= driver.length + driver.gap - 1e-3


def test_speeds_obey_the_limit_and_the_brakes(film):
    driver, same = film.junction.driver, film.there[1:] & (film.id[1:] == film.id[:-1])
    change = (film.speed[1:] - film.speed[:-1])[same]
    assert -driver.deceleration - 0.01 <= change.min() < change.max() <= driver.acceleration + 1e-3
    assert (film.speed <= film.traffic.lanes["speed"][:, None])[film.there].all()
    assert film.speed[film.there].min() >= 0


def test_nobody_enters_on_red(film):
    line = film.traffic.lanes["stop_line"][:, None]
    crossed = film.there & (film.position > line) & (film.position - film.speed < line - 1e-4)
    second, env, _, _ = np.nonzero(crossed)
    colours = film.lights[second, env, film.movement[crossed]]
    assert set(colours) == {GREEN, YELLOW}


def test_conflicting_movements_are_kept_apart_by_all_red(film):
    movements, showing = film.junction.movements, film.lights != RED
    for one, other in itertools.permutations(range(len(movements)), 2):
        if movements[one].crosses(movements[other]):
            for lag in range(film.junction.all_red + 1):
                assert not (showing[: SECONDS - lag, :, one] & showing[lag:, :, other]).any()


def test_green_lasts_its_minimum_and_ends_in_a_full_yellow(film):
    changes = 0
    for lights in spells(film):
        for (colour, seconds), (following, _) in itertools.pairwise(lights):
            changes += 1
            assert following == {GREEN: YELLOW, YELLOW: RED, RED: GREEN}[colour]
            assert colour != YELLOW or seconds == film.junction.yellow
            assert colour != GREEN or seconds >= film.junction.min_green
    assert changes > 1000


def test_nobody_starves(film):
    standing = film.before_line & (film.speed < 0.1)
    waited, longest = np.zeros(film.lights.shape[1:], int), 0
    for second in range(SECONDS):
        waiting = np.transpose([(standing[second] & (film.movement[second] == m)).any(axis=(1, 2)) for m in range(4)])
        waited = np.where(film.lights[second] == GREEN, 0, waited + (waiting | (waited > 0)))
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
        assert log["travel_time"].sum() == film.there[:, env].sum() + film.backlog[:, env].sum()


def test_delay_is_travel_time_less_free_flow_time(film):
    log = np.concatenate(film.trips)
    log, lanes = log[log["served"]], film.traffic.lanes
    beyond_free_flow = log["travel_time"] - (lanes["end"] / lanes["speed"])[log["lane"]] - log["delay"]
    assert -0.01 < beyond_free_flow.min() < beyond_free_flow.max() < 1.01  # the last second overshoots the end


@pytest.mark.parametrize("observation", ["counts", "lanes"])
def test_batch_size_and_threads_change_nothing(observation):
    settings = {"demand": "mixed", "observation": observation, "episode_seconds": 1500, "decision_interval": 5}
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
