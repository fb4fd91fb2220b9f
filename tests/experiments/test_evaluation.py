import itertools
import shutil

import numpy as np
import pytest

from crosslight.agents import Policy
from crosslight.agents.baselines import Actuated, Fixed
from crosslight.envs.metrics import trips
from crosslight.errors import InputError
from crosslight.experiments import tuning
from crosslight.experiments.evaluation import evaluate
from crosslight.experiments.rollout import Conditions, play
from crosslight.experiments.seeds import Purpose, seeds_for
from crosslight.experiments.statistics import Bootstrap, score
from crosslight.generators import Constant, VehicleList, make_demand
from crosslight.junction import CROSS
from tests.helpers import finish, started


def quick(controllers, demands=("uniform",), runs=(), **settings):
    return evaluate(
        runs, controllers, demands, **{"episodes": 3, "episode_seconds": 600, "progress_bar": False} | settings
    )


def test_the_purposes_share_no_seed():
    streams = [seeds_for(purpose, seed, 500) for purpose in Purpose for seed in (0, 1)]
    assert len(set(itertools.chain(*streams))) == 500 * len(streams)


def test_a_row_is_what_the_env_gives_for_that_episode():
    row = quick(["fixed"], seed=4).table.iloc[2]
    seed = seeds_for(Purpose.EVALUATION, 4, 3)[2]
    batch = started(seed=seed, decision_interval=1, episode_seconds=600, drain_seconds=900, keep_trips=True)
    assert all(row[name] == values for name, values in finish(batch, Fixed()).items())
    assert row["delay_p95"] == np.percentile(trips(batch.traffic.state, 0)["delay"], 95)
    assert row["unfinished"] == 0


def test_all_controllers_meet_the_same_arrivals_whatever_else_is_evaluated(tiny_run):
    table = quick(["fixed", "sotl", "actuated-tuned"], ["mixed", "heavy"], [tiny_run]).table
    assert table["controller"].unique().tolist() == ["tiny", "fixed", "sotl", "actuated-tuned"]
    assert (table.groupby(["demand", "episode"])["vehicles"].nunique() == 1).all()
    alone = quick(["actuated-tuned"], ["heavy"], episodes=2).table
    assert alone.equals(table.iloc[-3:-1].reset_index(drop=True))


def test_refusing_to_serve_does_not_pay():
    table = quick({"stubborn": lambda observation: 0, "fixed": "fixed"}, [Constant(900)], episode_seconds=1800).table
    stubborn, fixed = table.iloc[0], table.iloc[3]
    assert stubborn["vehicles"] == fixed["vehicles"]
    assert stubborn["unfinished"] > 500
    assert stubborn["delay_mean"] > 5 * fixed["delay_mean"]


def test_a_users_function_gets_the_same_evaluation_as_ours():
    def busier(counts):
        north_south, east_west = counts[..., 0] + counts[..., 2], counts[..., 1] + counts[..., 3]
        return np.where(north_south == east_west, counts[..., 4], east_west > north_south).astype(int)

    results = quick({"one by one": busier, "batched": Policy(busier, batched=True), "greedy": "greedy"})
    assert results.own == ["one by one", "batched"]
    np.testing.assert_equal(results.metrics["one by one"], results.metrics["greedy"])
    np.testing.assert_equal(results.metrics["batched"], results.metrics["greedy"])


def test_tuning_finds_the_best_of_its_grid():
    conditions, demand = Conditions(episode_seconds=600), make_demand("ratio-1-2")
    (found,) = tuning.tune(tuning.TUNED["actuated-tuned"], conditions, [demand], seed=0)
    seeds = seeds_for(Purpose.TUNING, 0, tuning.EPISODES)

    def delay(point):
        return play(lambda _: Actuated(*point), conditions, [demand] * len(seeds), seeds)["delay_mean"].mean()

    assert delay(found) == min(map(delay, itertools.product((10, 20, 30, 45, 60, 80, 110), (5, 30, 60, 100, 150))))


def test_the_timetable_search_matches_a_full_grid():
    search, conditions, demands = tuning.TUNED["fixed-tuned"], Conditions(episode_seconds=900), ["ratio-1-10", "light"]
    full = tuning.Search(lambda *_: itertools.product(tuning.GREENS, repeat=2), search.build, search.describe)
    demands, seeds = [*map(make_demand, demands)], seeds_for(Purpose.TUNING, 0, tuning.EPISODES)
    delays = []
    for each in (search, full):
        controllers = tuning.per_episode(each, tuning.tune(each, conditions, demands, 0), len(seeds))
        played = play(controllers, conditions, np.repeat(demands, len(seeds)), seeds * 2)
        delays.append(played["delay_mean"].reshape(2, -1).mean(axis=1))
    assert delays[0] == pytest.approx(delays[1], rel=0.01)


def test_tuning_never_sees_a_lists_own_vehicles():
    class Watched(VehicleList):
        def arrivals(self, *arguments):
            raise AssertionError("tuning played the listed vehicles")

    (found,) = tuning.tune(tuning.TUNED["fixed-tuned"], Conditions(), [Watched(range(0, 600, 5), "east")], seed=0)
    assert found == (5, np.inf)


def test_the_score_is_a_geometric_mean_that_skips_empty_demands():
    assert score(np.array([2.0, 24, 0]), np.array([1.0, 3, 0])) == pytest.approx(4)


def test_intervals_cover_the_truth_and_pairing_narrows_them():
    rng, bootstrap, covered = np.random.default_rng(0), Bootstrap(32, seed=0), 0
    for _ in range(300):
        reference = rng.gamma(20, 0.5, (2, 32))
        other = 0.9 * reference + rng.normal(0, 0.3, (2, 32))
        _, low, high = bootstrap.estimate(score(bootstrap.means(other), bootstrap.means(reference)))
        covered += low < 0.9 < high
        assert high - low < 0.025  # unpaired, it would be about 0.14
    assert 0.9 < covered / 300 < 0.98


def test_runs_bring_their_sensor_noise_and_never_slow_the_baselines(tiny_run, tmp_path):
    noisy = shutil.copytree(tiny_run, tmp_path / "noisy")
    text = (noisy / "config.yaml").read_text().replace("decision_interval: 2", "decision_interval: 5")
    (noisy / "config.yaml").write_text(text.replace("missed_detections: 0", "missed_detections: 0.5 #"))
    results = quick(["greedy"], runs=[noisy])
    assert results.comparison.conditions == Conditions(CROSS, episode_seconds=600, missed_detections=0.5)
    assert results.intervals["noisy"] == 5
    with pytest.raises(InputError, match="differ in missed_detections"):
        quick([], runs=[noisy, tiny_run])


def test_names_that_collide_are_refused(tiny_run, tmp_path):
    with pytest.raises(InputError, match="both be called 'fixed'"):
        quick(["fixed"], runs=[shutil.copytree(tiny_run, tmp_path / "fixed")])
    with pytest.raises(InputError, match="both be called 'Constant'"):
        quick(["fixed"], [Constant(1), Constant(2)])
