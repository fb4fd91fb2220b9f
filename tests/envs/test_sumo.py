"""The SUMO backend, for real."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

from crosslight import ENV_ID
from crosslight.agents import Policy
from crosslight.agents.baselines import Actuated, Fixed
from crosslight.cli import main
from crosslight.envs.backends.sumo.network import network_xml
from crosslight.envs.metrics import episode_metrics, trips
from crosslight.errors import InputError
from crosslight.experiments import rollout
from crosslight.experiments.config import load_config
from crosslight.experiments.evaluation import evaluate
from crosslight.experiments.spreading import can_travel
from crosslight.experiments.trainer import Trainer
from crosslight.experiments.weights import load_agent
from crosslight.generators import SUITE, VehicleList, make_demand
from crosslight.junction import CROSS, Driver
from tests.helpers import JUNCTIONS, PERFECT, finish, started, write_cityflow

sumo = __import__("sumo") if os.environ.get("CI") else pytest.importorskip("sumo")

FLEET = {"name": "constant", "rate": 250, "heavy_share": 0.1, "speed_spread": 0.1}
every_junction = pytest.mark.parametrize("junction", JUNCTIONS, ids=lambda junction: junction.name)


def tripinfo(path):
    rows = [trip.attrib for trip in ElementTree.parse(path).iter("tripinfo")]
    table = pd.DataFrame(rows)[["id", "timeLoss", "departDelay", "duration"]].astype(float)
    return table.assign(delay=table["timeLoss"] + table["departDelay"])


def played(backend, controller, envs=1, **settings):
    batch = started(envs, backend=backend, decision_interval=1, drain_seconds=900, keep_trips=True, **settings)
    finish(batch, controller)
    batch.close()
    return np.concatenate([trips(batch.traffic.state, env) for env in range(envs)])


@every_junction
def test_our_delay_is_sumos_own_time_loss_plus_depart_delay(junction, tmp_path):
    backend = {"name": "sumo", "tripinfo": str(tmp_path / "trips.xml")}
    ours = played(backend, Fixed(), junction=junction, demand=FLEET | {"rate": 1100}, episode_seconds=150)
    theirs = tripinfo(tmp_path / "trips.xml").assign(lane=lambda table: table["id"] % 32).sort_values(["lane", "id"])
    assert ours["served"].all()
    assert theirs["departDelay"].max() > 5
    assert ours["delay"] == pytest.approx(theirs["delay"].to_numpy(), abs=0.002)
    assert np.array_equal(
        ours["travel_time"], theirs["duration"] + theirs["departDelay"] - 1
    )  # SUMO stamps a removal late


@every_junction
def test_a_lone_perfect_driver_loses_the_same_time_on_every_movement(junction):
    movements = junction.movements
    demand = VehicleList(150 * np.arange(len(movements)), *zip(*movements, strict=True))
    settings = {"junction": replace(junction, driver=Driver(sigma=0)), "demand": demand}
    here, there = (played(backend, Fixed(), **settings) for backend in ("emulator", "sumo"))
    assert here["delay"] == pytest.approx(there["delay"], abs=0.3)


@every_junction
def test_the_emulator_agrees_with_sumo(junction):
    settings = {"junction": junction, "demand": FLEET, "episode_seconds": 2400}
    here, there = (played(backend, Actuated(), envs=2, **settings) for backend in ("emulator", "sumo"))
    assert np.array_equal(*(log[["lane", "movement", "arrival", "kind", "speed_factor"]] for log in (here, there)))
    assert here["delay"].mean() == pytest.approx(there["delay"].mean(), rel=0.1)


@every_junction
def test_sumo_gives_way_where_the_emulator_does(junction):
    net = ElementTree.fromstring(network_xml(junction))
    signalled = {each.get("via"): int(each.get("linkIndex")) for each in net.iter("connection") if each.get("tl")}
    order = [
        junction.links[index].movement
        for _, index in sorted(signalled.items(), key=lambda item: [*map(int, item[0].split("_")[1:])])
    ]
    for movement, request in zip(order, net.find("junction[@id='centre']").iter("request"), strict=True):
        responds_to = {other for other, bit in zip(order, request.get("response")[::-1], strict=True) if bit == "1"}
        assert responds_to >= junction.yields_to[movement]


@pytest.mark.parametrize("observation", ["counts", "lanes", "camera"])
def test_observations_and_rewards_are_the_shared_code(observation):
    settings = {"junction": PERFECT, "demand": "light", "observation": observation, "reward": "shaped"}
    here, there = (gym.make(ENV_ID, backend=backend, **settings) for backend in ("emulator", "sumo"))
    here.reset(seed=2), there.reset(seed=2)
    for step in range(60):
        ours, theirs = (env.step(step // 20 % 2) for env in (here, there))
        flat = [gym.spaces.flatten(here.observation_space, result[0]) for result in (ours, theirs)]
        assert np.abs(flat[0] - flat[1]).max() <= (3 if observation == "camera" else 0.01)
        assert ours[1] == theirs[1]
    assert flat[0][:-1].any()
    there.close()


def test_two_envs_in_one_program_are_independent_and_repeatable():
    envs = [gym.make(ENV_ID, backend="sumo", demand="heavy") for _ in range(3)]
    envs[0].close()  # before any reset
    for env, seed in zip(envs, (5, 5, 6), strict=True):
        env.reset(seed=seed)
    rewards = np.transpose([[env.step(step // 9 % 2)[1] for env in envs] for step in range(60)]).tolist()
    assert rewards[0] == rewards[1] != rewards[2]
    check_env(envs[1].unwrapped, skip_render_check=True)
    for env in envs * 2:
        env.close()


def test_evaluate_adds_sumos_own_programs(tiny_run):
    results = evaluate(
        tiny_run, demands=["ratio-1-10"], backend="sumo", episodes=1, episode_seconds=400, progress_bar=False
    )
    table = results.table.set_index("controller")
    assert table["vehicles"].nunique() == 1
    for program in ("sumo-actuated", "sumo-delay-based"):
        assert table["delay_mean"][program] < 0.8 * table["delay_mean"]["fixed"]
        assert table["switches"][program] > 3
    assert results.own == ["tiny"]


def test_an_agent_trains_and_plays_on_cityflow_files_in_sumo(tmp_path):
    files = [f"--{key}={value}" for key, value in write_cityflow(tmp_path).items()]
    small = ["--set=training.steps=200", "--set=training.num_envs=2", "--set=validation.count=0"]
    assert main(["train", *files, *small, "--backend=sumo", f"--out={tmp_path}/run"]) == 0
    assert main(["play", f"{tmp_path}/run", files[1], "--backend=sumo", f"--out={tmp_path}/still.png"]) == 0
    assert (tmp_path / "still.png").stat().st_size > 10_000


def test_an_export_runs_in_sumo_and_gives_the_delay_of_fixed(tmp_path):
    options = {"junction": "permissive", "demand": "light", "seed": 4}
    command = ["export", "sumo", *(f"--{key}={value}" for key, value in options.items()), f"--out={tmp_path}"]
    assert (main(command), main(command)) == (0, 2)
    program = Path(sumo.SUMO_HOME, "bin", "sumo")
    run = subprocess.run(
        [program, "-c", "junction.sumocfg", "--tripinfo-output", "trips.xml"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (run.returncode, run.stderr) == (0, "")
    row = evaluate([], ["fixed"], ["light"], junction="permissive", seed=4, episodes=1, progress_bar=False).table.iloc[
        0
    ]
    theirs = tripinfo(tmp_path / "trips.xml")
    assert len(theirs) == row["vehicles"]
    assert theirs["delay"].mean() == pytest.approx(row["delay_mean"], rel=0.05)


def test_a_missing_extra_gets_the_command_that_installs_it(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '\.\[sumo\]'"):
        gym.make(ENV_ID, backend="sumo")


def test_training_on_sumo_resumes_with_fresh_episodes():
    config = load_config(None, ["env.backend=sumo", "env.demand=oversaturated", "training.steps=9000"])
    first, second = Trainer(config), Trainer(config)
    for _ in range(60):
        first.step()
    second.restore(first.snapshot())
    for _ in range(40):
        second.step()
    assert second.batch.traffic.time.tolist() == [80] * 4
    assert not episode_metrics(second.batch.traffic)["removed"].any()
    assert second.replay.steps.last[59].all()
    first.batch.close(), second.batch.close()
    with pytest.raises(InputError, match="num_envs on this backend"):
        gym.make_vec(ENV_ID, 256, backend="sumo")


def test_episodes_on_other_cores_give_the_same_results_and_a_users_code_stays_here(monkeypatch):
    decisions = []

    def north_south(counts):
        decisions.append(os.getpid())
        return 0

    def table():
        settings = {"backend": "sumo", "episodes": 2, "episode_seconds": 60, "progress_bar": False}
        return evaluate("pretrained:counts", ["actuated", north_south], ["light"], **settings).table

    here, count = table(), len(decisions)
    monkeypatch.setattr(rollout, "WORTH_SPREADING", 0)
    pd.testing.assert_frame_equal(table(), here)
    assert decisions == [os.getpid()] * 2 * count


def test_only_crosslights_own_objects_travel(tmp_path):
    (tmp_path / "mine.py").write_text("def rates(times):\n    return 100\n")
    demands = [make_demand(each).on(CROSS) for each in (*SUITE, "mixed", "platoons")]
    assert can_travel([Actuated(), load_agent("pretrained:camera"), load_agent("pretrained:lanes"), CROSS, demands])
    assert not can_travel(make_demand(f"{tmp_path}/mine.py:rates"))
    assert not can_travel(Policy(np.argmax, "mine.py:look"))
    assert not can_travel(make_demand(lambda times: 100))
