from dataclasses import replace

import numpy as np
import pytest

from crosslight.agents.baselines import Fixed, Greedy
from crosslight.envs.metrics import trips
from crosslight.errors import InputError
from crosslight.generators import DEMANDS, Constant, Demand, Sequence, Sum, VehicleList, make_demand
from crosslight.junction import make_junction
from tests.helpers import PERFECT, arrivals, finish, hold, started


def hourly_counts(demand, episodes=64, seconds=3600):
    return np.array([np.bincount(lanes, minlength=4) for _, lanes in arrivals(demand, seconds, episodes)])


@pytest.mark.parametrize(
    ("name", "rates"),
    [
        ("light", [150] * 4),
        ("uniform", [450] * 4),
        ("heavy", [700] * 4),
        ("ratio-1-2", [300, 600] * 2),
        ("ratio-1-10", [70, 700] * 2),
        ("empty-road", [0, 600] * 2),
        ("sinusoidal", [400] * 4),
        ("platoons", [450] * 4),
        ("no-traffic", [0] * 4),
        ("one-approach", [0, 600, 0, 0]),
        ("oversaturated", [1100] * 4),
    ],
)
def test_named_demands_have_their_rates(name, rates):
    assert (np.abs(hourly_counts(name).mean(axis=0) - rates) <= 4 * np.sqrt(np.array(rates) / 64)).all()


def test_arrivals_are_poisson_and_independent():
    counts = hourly_counts("uniform", episodes=1000, seconds=1500)
    assert counts.var(axis=0) / counts.mean(axis=0) == pytest.approx(1, abs=0.15)
    assert np.abs(np.corrcoef(counts.T) - np.eye(4)).max() < 0.11


def test_sinusoidal_roads_are_half_a_period_apart():
    times, lanes = np.hstack(arrivals("sinusoidal", episodes=64))
    for lane, sign in enumerate([1, -1, 1, -1]):
        assert np.sin(2 * np.pi * times[lanes == lane] / 900).mean() == pytest.approx(sign * 0.45, abs=0.02)


def test_platoons_keep_to_their_share_of_the_period():
    ((times, lanes),) = arrivals("platoons", seconds=7200)
    assert len(np.unique(times[lanes == 0] % 90)) == 27


def test_bursts_bunch_up_and_rush_hour_peaks():
    bursts = hourly_counts("bursts")
    assert bursts.mean() == pytest.approx(250 + 1200 * (1 - np.exp(-0.1)), rel=0.04)
    assert bursts.var() > 4 * bursts.mean()
    times, lanes = np.hstack(arrivals("rush-hour", episodes=64))
    per_hour = np.bincount(times[lanes == 0] // 200) * 18 / 64
    assert (per_hour[0], per_hour[9]) == pytest.approx((164, 886), rel=0.12)


def test_mixed_runs_from_empty_to_oversaturated():
    counts = hourly_counts("mixed", episodes=400, seconds=1200) * 3
    critical = np.maximum(counts[:, :2], counts[:, 2:]).sum(axis=1)
    assert (counts == 0).any()
    assert critical.min() < 150
    assert critical.max() > 1650


def test_sums_add_and_sequences_follow_each_other():
    assert hourly_counts(Sum([Constant(100), make_demand("platoons")])).mean() == pytest.approx(550, rel=0.02)
    parts = [Constant({"north": 900}), VehicleList([0, 5, 600], "east"), Constant({"south": 900})]
    sequence = Sequence(parts, [1000, 500, 300])
    ((times, lanes),) = arrivals(sequence, seconds=2600)
    assert sequence.seconds == 1800
    assert times[lanes == 1].tolist() == [1000, 1005]
    assert times[lanes == 0].max() < 1000
    assert 1500 <= times[lanes == 2].min() < 2500 < times[lanes == 2].max()


def test_two_equal_parts_of_a_sum_are_independent():
    ((times, lanes),) = arrivals({"name": "sum", "parts": ["light", "light"]})
    assert len(np.unique(times[lanes == 0])) > 0.9 * (lanes == 0).sum()


@pytest.mark.parametrize("demand", ["mixed", "bursts", "heavy"])
def test_every_controller_meets_the_same_vehicles(demand):
    logs = []
    for controller, interval in ((Fixed(), 1), (Greedy(), 7)):
        batch = started(2, demand=demand, decision_interval=interval, keep_trips=True)
        finish(batch, controller)
        logs.append([trips(batch.traffic.state, env)[["lane", "arrival"]].tolist() for env in range(2)])
    assert logs[0] == logs[1]
    assert logs[0][0] != logs[0][1]


def test_a_users_function_or_class_is_a_demand():
    class Buses(Demand):
        def draw(self, rng, seconds):
            return VehicleList(np.arange(rng.integers(60), seconds, 60), "west")

    ((times, lanes),) = arrivals(lambda times: np.outer(times > 1800, [0, 0, 800, 0]))
    assert set(lanes) == {2}
    assert times.min() >= 1800
    first, second = arrivals(Buses(), episodes=2)
    assert set(np.diff(first[0])) == {60}
    assert first[0][0] != second[0][0]


def test_a_list_is_redrawn_at_its_own_rates():
    listed = VehicleList([*range(0, 600, 4), *range(600, 1200, 20), 1199], ["north"] * 150 + ["west"] * 31)
    redrawn = arrivals(listed.redrawn(), seconds=1200, episodes=100)
    times, lanes = np.hstack(redrawn)
    assert np.bincount(lanes) / 100 == pytest.approx([150, 0, 0, 31], rel=0.06)
    assert times[lanes == 0].max() < 600 <= times[lanes == 3].min()
    assert not np.array_equal(redrawn[0][0], redrawn[1][0])


def test_a_long_episode_needs_no_larger_schedule():
    sizes = []
    for seconds in (3600, 36_000):
        batch = started(4, episode_seconds=seconds, decision_interval=20)
        for step in range(seconds // 20):
            hold(batch, step % 2, 1)
        sizes.append(batch.traffic.state.schedule.nbytes)
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("unifrom", "did you mean 'uniform'"),
        ({"name": "constant", "rate": -1}, "rate must be a number from 0"),
        ({"name": "constant", "rate": [1, float("nan"), 1, 1]}, r"rate \(east\).*nan"),
        ({"name": "constant", "rate": 1e12}, "50,000"),
        ({"name": "constant", "rate": [1, 2]}, "one each for north"),
        ({"name": "constant", "rate": {"nroth": 5}}, "did you mean 'north'"),
        ({"name": "constant"}, "missing.*'rate'"),
        ({"name": "sinusoidal", "perod": 5}, "did you mean 'period'"),
        ({"rate": 5}, "needs a key 'name'"),
        ({"name": "sequence", "parts": ["light"], "durations": [1, 2]}, "as many durations"),
        (lambda times: np.where(times[:, None] > 7, np.nan, [1, 1, 1, 1]), "north at 7 s.*nan"),
        (lambda times: times, "shape"),
        (VehicleList([1], "north", "left"), "north left"),
        (450, "a demand is a name"),
        ("absent.csv", "cannot read absent.csv"),
    ],
)
def test_bad_demand_is_refused_by_name(spec, message):
    with pytest.raises(InputError, match=message):
        started(demand=spec)


def test_every_name_without_required_settings_plays():
    for name in DEMANDS.keys() - {"constant", "roads", "sum", "sequence"}:
        metrics = finish(started(4, demand=name, episode_seconds=300), Fixed())
        assert metrics["vehicles"].any() == (name != "no-traffic")
        assert all(np.isfinite(values).all() for values in metrics.values())


def logged(demand, junction="protected-4", envs=32):
    batch = started(
        envs, junction=junction, demand=demand, episode_seconds=2400, decision_interval=300, keep_trips=True
    )
    hold(batch, 0, 8)
    log = np.concatenate([trips(batch.traffic.state, env) for env in range(envs)])
    names = np.array([str(movement) for movement in batch.junction.movements])[log["movement"]]
    return log, dict(zip(*np.unique(names, return_counts=True), strict=True)), batch


def shares(counts, approach):
    numbers = np.array([counts.get(f"{approach} {turn}", 0) for turn in ("through", "left", "right")])
    return numbers / numbers.sum()


def test_turning_shares():
    assert shares(logged("uniform")[1], "north") == pytest.approx([0.7, 0.15, 0.15], abs=0.015)
    counts = logged({"name": "uniform", "turns": {"east": {"left": 0.6}}})[1]
    assert shares(counts, "east") == pytest.approx([0.4, 0.6, 0], abs=0.015)
    assert shares(counts, "west") == pytest.approx([0.7, 0.15, 0.15], abs=0.015)
    counts = logged({"name": "uniform", "turns": {"left": 0.3, "right": 0.1}}, "tee")[1]
    assert shares(counts, "south") == pytest.approx([0, 0.75, 0.25], abs=0.015)
    assert sum(counts.values()) / 32 == pytest.approx(3 * 300, rel=0.02)  # and nobody from the missing arm


def test_rates_can_name_turns_and_change_them_over_time():
    def rates(times):
        return np.where(times[:, None, None] < 1500, [400, 0, 0], [0, 100, 300]) * np.ones((4, 1))

    log, counts, batch = logged(rates)
    turning = np.array([movement.turn != "through" for movement in batch.junction.movements])[log["movement"]]
    assert np.array_equal(turning, log["arrival"] >= 1500)
    assert counts["west right"] / counts["west left"] == pytest.approx(3, rel=0.12)


def test_heavy_vehicles_and_the_spread_of_speeds():
    log, _, batch = logged({"name": "light", "heavy_share": 0.2, "speed_spread": 0.1, "driver": {"length": 4}})
    lengths = batch.traffic.state.kinds[0]["length"][log["kind"]]
    assert set(lengths) == {4, 12}
    assert (lengths == 12).mean() == pytest.approx(0.2, abs=0.012)
    factors = log["speed_factor"]
    assert (factors.min(), factors.mean(), factors.max(), factors.std()) == pytest.approx(
        (0.8, 1, 1.2, 0.096), abs=0.003
    )


def test_a_sum_keeps_each_parts_kinds():
    parts = [
        {"name": "constant", "rate": {arm: 99}, "driver": {"length": size}} for arm, size in (("north", 3), ("east", 8))
    ]
    log, _, batch = logged({"name": "sum", "parts": parts}, "cross", envs=2)
    assert set(zip(log["lane"], batch.traffic.state.kinds[0]["length"][log["kind"]], strict=True)) == {(0, 3), (1, 8)}


def test_mixed_follows_the_junctions_capacity():
    slow = make_demand({"name": "mixed", "driver": {"tau": 2}}).on(make_junction("cross")).parts[0]
    assert slow.max_rate == pytest.approx(900 * (1 + 7.5 / 13.89) / (2 + 7.5 / 13.89))
    assert make_demand("mixed").on(make_junction("protected-4")).max_rate == pytest.approx(900 / (0.5 + 0.15))


@pytest.mark.parametrize(
    ("junction", "spec", "message"),
    [
        ("cross", {"name": "light", "turns": {"left": 0.1}}, "north left"),
        ("tee", {"name": "light", "turns": {"west": {"left": 0.1}}}, "west left"),
        ("tee", {"name": "constant", "rate": {"north": 5}}, "north traffic"),
        ("tee", VehicleList([9000], "north"), "north traffic"),
        ("tee", lambda times: np.ones((len(times), 4, 3)) * 99, "north"),
        ("tee", {"name": "light", "turns": {"left": 0.7, "right": 0.7}}, "add up to 1.4"),
        ("tee", {"name": "light", "heavy_share": 15}, "heavy_share"),
        ("tee", {"name": "light", "driver": {"headway": 2}}, "unknown setting of driver"),
    ],
)
def test_demand_that_does_not_fit_the_junction_is_refused_by_name(junction, spec, message):
    with pytest.raises(InputError, match=message):
        started(junction=junction, demand=spec)


def test_a_demands_driver_changes_the_junctions_and_small_vehicles_get_their_room():
    demand = {"name": "constant", "rate": {"east": 5000}, "driver": {"length": 2, "gap": 0.5}}
    batch = started(junction=replace(PERFECT, starvation_limit=999), demand=demand)
    hold(batch, 0, 150)
    assert batch.traffic.approaching()[0, 1] == 60
    assert set(batch.traffic.state.kinds[0]["sigma"][batch.traffic.vehicles("kind")[0, 1, :60]]) == {0}


def test_mixed_keeps_to_its_load():
    busiest = hourly_counts({"name": "mixed", "load": [1, 1], "max_rate": 400}, episodes=100).max(axis=1)
    assert np.median(busiest) == pytest.approx(415, rel=0.05)
