import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from crosslight import storage
from crosslight.cli import main
from crosslight.experiments.config import load_config
from crosslight.experiments.evaluation import evaluate
from crosslight.experiments.recording import Human
from crosslight.experiments.watching import recordings
from tests.carla.standin import camera
from tests.carla.standin.actors import Light
from tests.carla.test_faults import as_found
from tests.helpers import ISOLATED

pytestmark = ISOLATED
CONFIGS = Path(__file__).parents[2] / "configs"


def train(config, out, *settings):
    short = ["agent.batch_size=4", "agent.replay_size=100", "validation.count=0", "env.episode_seconds=30", *settings]
    return main(["train", str(CONFIGS / config), "--quiet", "--out", str(out), *(f"--set={each}" for each in short)])


def weights(run):
    return storage.group(storage.read_arrays(run / "weights.safetensors"), "network")


def test_the_config_trains_from_scratch_and_from_the_emulators_agent(server, spec, tmp_path):
    carla = [f"env.backend.port={server.port}", "training.steps=20"]
    assert train("camera.yaml", tmp_path / "emulated", "training.steps=64", "training.num_envs=4", "seed=1") == 0
    assert train("carla.yaml", tmp_path / "cold", *carla) == 0
    assert train("carla.yaml", tmp_path / "warm", *carla, f"training.start_from={tmp_path / 'emulated'}") == 0
    source, cold, warm = (weights(tmp_path / name)["decoder.0.weight"] for name in ("emulated", "cold", "warm"))
    assert 0 < np.abs(warm - source).mean() < np.abs(cold - source).mean() / 10
    assert as_found(server) and server.calls["load_new_episode"] == 1

    settings = {"episodes": 1, "episode_seconds": 5, "progress_bar": False}
    results = evaluate([tmp_path / "warm", tmp_path / "emulated"], [], ["no-traffic"], backend=spec, **settings)
    assert results.notes == ["emulated learnt from another backend's pictures: these are new to it."]


def test_carla_gets_one_env_and_no_validation_on_the_emulators_pictures(tmp_path, capsys):
    config = load_config(CONFIGS / "carla.yaml")
    assert (config.training.num_envs, config.validation.count) == (1, 0)
    assert load_config(None, ["env.backend=carla"]).validation.count > 0
    assert train("carla.yaml", tmp_path / "run", "validation.count=1") == 2
    assert "validation plays in the emulator" in capsys.readouterr().err


def test_an_emulators_agent_is_evaluated_and_played_there(server, spec, tiny_run, tmp_path):
    common = [str(tiny_run), "--demand=uniform", "--controllers=actuated", "--episode-seconds=20", "--quiet"]
    for name, backend in (("here", "emulator"), ("there", json.dumps(spec))):
        assert main(["evaluate", *common, "--episodes=2", "--backend", backend, "--out", str(tmp_path / name)]) == 0
    here, there = (pd.read_csv(tmp_path / name / "results.csv") for name in ("here", "there"))
    assert there["vehicles"].tolist() == here["vehicles"].tolist() and not there["unfinished"].any()
    assert main(["play", *common, "--backend", backend, "--seconds=15", "--out", str(tmp_path / "moment.png")]) == 0
    assert Image.open(tmp_path / "moment.png").width > 900 and as_found(server)


def test_controllers_take_turns_on_the_server_and_leave_it_to_a_human(spec):
    (fixed,) = recordings(controllers=["fixed"], backend=spec, seconds=6, progress_bar=False)
    fixed.beside("you", Human()).close()
    you, fixed = recordings(controllers=["fixed", "human"], backend=spec, seconds=6, progress_bar=False)
    assert (fixed.ended, fixed.horizon, you.ended) == (True, 6, False)
    assert you.at(5).moment.cars["id"].tolist() == fixed.at(5).moment.cars["id"].tolist() != []
    you.close()


@pytest.mark.parametrize("options", [[], ["--junction=protected-8"], ["--town=Market"]], ids=str)
def test_check_passes_on_a_sound_server_and_saves_the_pictures(server, tmp_path, capsys, options):
    command = ["carla", "check", f"--port={server.port}", f"--out={tmp_path}", *options]
    assert main(command) == 0
    assert capsys.readouterr().out.count("ok  ") == 6 and as_found(server)
    for name in ("camera_1.png", "camera_2.png"):
        assert {colour for _, colour in Image.open(tmp_path / name).getcolors()} == {camera.GROUND, camera.PAINT}
    assert main(command) == 2


def test_check_fails_where_lights_stop_nobody(server, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(Light, "holds", lambda light, vehicle: False)
    assert main(["carla", "check", f"--port={server.port}", f"--out={tmp_path}"]) == 1
    assert "ran the red light on north, east, south, west" in capsys.readouterr().out


def test_check_fails_where_the_pictures_are_turned(server, tmp_path, capsys):
    server.before = lambda name: [setattr(each, "yaw", 0) for each in server.world.cameras]
    assert main(["carla", "check", f"--port={server.port}", f"--out={tmp_path}"]) == 1
    assert "FAILED  camera_1  shows no vehicle" in capsys.readouterr().out
