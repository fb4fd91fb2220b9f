import json
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from crosslight import storage, writing
from crosslight.agents.baselines import Fixed
from crosslight.errors import InputError
from crosslight.experiments.config import load_config
from crosslight.experiments.evaluation import evaluate
from crosslight.experiments.run import Run
from crosslight.experiments.trainer import Trainer
from crosslight.experiments.training import train
from crosslight.experiments.validation import Validation
from crosslight.experiments.weights import load_agent, trained_steps
from crosslight.junction import make_junction
from crosslight.sim.state import per_env
from tests.helpers import TINY_RUN, write_cityflow

INTERRUPTIBLE = [*TINY_RUN, "training.steps=32000", "training.checkpoint_seconds=0.05", "env.missed_detections=0.1"]


def weights(folder):
    return {name: array.tobytes() for name, array in storage.read_arrays(Run(folder).weights_file).items()}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def trained(folder, *overrides, **options):
    return train(load_config(None, [*TINY_RUN, *overrides]), folder, progress_bar=False, **options).folder


@pytest.fixture
def run(tiny_run, tmp_path):
    return Run(shutil.copytree(tiny_run, tmp_path / "copy"))


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    return weights(trained(tmp_path_factory.mktemp("whole"), *INTERRUPTIBLE))


def test_a_short_run_learns(tmp_path):
    config = load_config(None, ["training.steps=300000", "validation.count=0"])
    folder = train(config, tmp_path / "short", progress_bar=False).folder
    assert evaluate(folder, ["actuated-tuned"], episodes=4, progress_bar=False).score("short").value < 1.15


def test_the_seed_decides_the_weights_and_validation_does_not(tiny_run, tmp_path):
    assert weights(trained(tmp_path / "same")) == weights(tiny_run) != weights(trained(tmp_path / "other", "seed=1"))


def test_a_run_holds_its_config_versions_and_curves(tiny_run):
    run = Run(tiny_run)
    assert run.manifest()["format_version"] == 1
    assert {"crosslight", "torch", "numba"} <= run.manifest()["versions"].keys()
    assert "target_interval: 50" in run.config_file.read_text()
    assert run.curve()["steps"].tolist() == [3200, 6400]
    charts = {
        name: EventAccumulator(str(run.tensorboard_folder / name)).Reload() for name in ("agent", "actuated-tuned")
    }
    agent, baseline = (chart.Scalars("validation/delay/light")[-1].value for chart in charts.values())
    assert agent / baseline == pytest.approx(run.curve()["score"].iloc[-1])
    assert "training/loss" in charts["agent"].Tags()["scalars"]
    assert not run.checkpoint_file.exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill-9"])
def test_resuming_ends_with_the_weights_of_an_uninterrupted_run(stop, uninterrupted, tmp_path):
    run, command = Run(tmp_path / "run"), [sys.executable, "-m", "crosslight", "train", "--out", tmp_path / "run"]
    process = subprocess.Popen(
        [*command, *(f"--set={each}" for each in INTERRUPTIBLE)], stderr=subprocess.PIPE, text=True
    )
    while trained_steps(run) < 5000:  # by then the replay has wrapped and episodes have ended
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    process.send_signal(stop)
    printed = process.communicate()[1]
    assert trained_steps(run) < 32000
    if stop == signal.SIGINT:
        assert (process.returncode, "Traceback" in printed, "--resume" in printed) == (130, False, True)
        assert "has had only" in evaluate(run.folder, [], ["light"], episodes=1, progress_bar=False).notes[0]
    subprocess.run([*command, "--resume"], check=True, capture_output=True)
    assert weights(run.folder) == uninterrupted


def test_a_run_killed_before_its_first_checkpoint_resumes(tiny_run, tmp_path):
    run = Run(tmp_path)
    run.create(load_config(None, TINY_RUN))
    assert weights(trained(tmp_path, resume=True)) == weights(tiny_run)


def test_a_run_is_never_overwritten(run):
    before, config = contents(run.folder), run.config()
    with pytest.raises(InputError, match="already holds a run"):
        train(config, run.folder)
    with pytest.raises(InputError, match=r"env\.observation is 'counts' there, not 'lanes'"):
        train(load_config(run.config_file, ["env.observation=lanes"]), run.folder, resume=True)
    with pytest.raises(InputError, match="is not empty"):
        train(config, run.tensorboard_folder, resume=True)
    with run.locked(), pytest.raises(InputError, match="another process"):
        train(config, run.folder, resume=True)
    train(config, run.folder, resume=True)
    assert contents(run.folder) == before


@pytest.mark.parametrize(
    "override",
    ["env.demand=hevy", "agent.network.hidden=[0]", "validation.demands=[nowhere.csv]", "env.reward=absent.py:f"],
)
def test_bad_settings_leave_no_folder(tmp_path, override):
    with pytest.raises(InputError):
        trained(tmp_path / "run", override)
    assert not (tmp_path / "run").exists()


def test_a_failed_write_keeps_the_previous_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    storage.write_arrays(tmp_path / "file", {"a": np.arange(3)})
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        storage.write_arrays(tmp_path / "file", {"a": np.arange(9)})
    assert storage.read_arrays(tmp_path / "file")["a"].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-100], lambda data: b"", lambda data: data[:5000] + bytes([data[5000] ^ 1]) + data[5001:]],
    ids=["cut", "empty", "one bit"],
)
def test_damaged_weights_are_refused(run, damage):
    run.weights_file.write_bytes(damage(run.weights_file.read_bytes()))
    with pytest.raises(InputError, match=r"weights\.safetensors is damaged"):
        load_agent(run.folder)


def test_files_for_another_observation_are_refused(run):
    snapshot = Trainer(run.config()).snapshot()
    run.config_file.write_text(run.config_file.read_text().replace("observation: counts", "observation: lanes"))
    with pytest.raises(InputError, match=r"is for the observation 'counts'.*not for 'lanes'"):
        load_agent(run.folder)
    storage.write_arrays(run.checkpoint_file, snapshot)
    with pytest.raises(InputError, match="for another observation"):
        train(run.config(), run.folder, resume=True)


@pytest.mark.parametrize(("manifest", "message"), [("{", "damaged"), (json.dumps({"format_version": 99}), "newer")])
def test_an_unreadable_manifest_is_refused(run, manifest, message):
    run.manifest_file.write_text(manifest)
    with pytest.raises(InputError, match=message):
        load_agent(run.folder)


PLUGINS = """
import pathlib
import numpy as np, torch

pathlib.Path(__file__).with_suffix(".ran").touch()

def tide(times, rate=1):
    return np.outer(times % 100 < 50, [rate, 0, 0, rate])

def squared_queue(traffic):
    return -traffic.queue ** 2 / 10

def queues(traffic):
    return np.column_stack([traffic.approaching(halted=True), traffic.phase, traffic.green_seconds])

def linear(space, outputs):
    return torch.nn.Linear(space.shape[0], outputs)
"""


def test_a_users_code_trains_from_a_config_and_runs_later_only_if_trusted(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGINS)
    (tmp_path / "c.yaml").write_text(
        "env: {demand: {name: 'mine.py:tide', rate: 500}, reward: 'mine.py:squared_queue', "
        "observation: 'mine.py:queues'}\nagent: {network: 'mine.py:linear'}"
    )
    run = train(load_config(tmp_path / "c.yaml", TINY_RUN), tmp_path / "run", progress_bar=False)
    (tmp_path / "mine.ran").unlink()
    (tmp_path / "mine.py").write_text(PLUGINS + "# edited, so that loading it would run it again")
    with pytest.raises(InputError, match=r"mine\.py:queues.*--trust-code"):
        load_agent(run.folder)
    with pytest.raises(InputError, match=r"mine\.py:tide.*--trust-code"):
        run.config_to_resume([], trust_code=False)
    assert not (tmp_path / "mine.ran").exists()
    assert load_agent(run.folder, trust_code=True).network.body.weight.shape == (3, 6)
    assert (tmp_path / "mine.ran").exists()


CAMERA = ["env.observation={name: camera, frames: 2}", "agent.network=dual-encoder", "training.threads=2"]


def test_a_camera_agent_resumes_exactly_and_is_evaluated_like_any_other(tmp_path):
    config = load_config(None, [*TINY_RUN, *CAMERA, "training.steps=1600", "agent.updates_per_step=1"])
    first = Trainer(config)
    for _ in range(85):
        first.step()
    storage.write_arrays(tmp_path / "checkpoint", first.snapshot())
    second = Trainer(config)
    second.restore(storage.read_arrays(tmp_path / "checkpoint"))
    for trainer in (first, second):
        for _ in range(15):
            trainer.step()
    np.testing.assert_equal(first.snapshot(), second.snapshot())

    run = train(config, tmp_path / "camera", progress_bar=False)
    table = evaluate(run.folder, ["fixed"], ["light"], episodes=1, episode_seconds=200, progress_bar=False).table
    assert table["vehicles"][0] == table["vehicles"][1] > 0


@pytest.mark.parametrize(
    ("override", "message"), [("env.observation.size=32", "at least 64"), ("agent.replay_size=1e9", "GB is free")]
)
def test_a_camera_run_that_cannot_work_is_refused_before_it_starts(tmp_path, override, message):
    with pytest.raises(InputError, match=message):
        trained(tmp_path / "run", *CAMERA, "training.steps=1e9", override)
    assert not (tmp_path / "run").exists()


def test_a_run_keeps_its_junction_and_notices_changed_files(tmp_path):
    files = write_cityflow(tmp_path)
    overrides = [f"env.{key}={path}" for key, path in files.items()]
    run, junction = Run(trained(tmp_path / "run", *overrides, "training.steps=100")), make_junction(files["junction"])
    write_cityflow(tmp_path, lambda net, flows: flows.pop())
    with pytest.raises(InputError, match=r"flow\.json has changed"):
        train(run.config(), run.folder, resume=True)
    (tmp_path / "roadnet.json").unlink()
    results = evaluate(run.folder, [], ["light"], episodes=1, episode_seconds=60, progress_bar=False)
    assert results.comparison.junction == junction


def test_training_meets_all_of_a_long_file_but_none_of_its_own_vehicles(tmp_path):
    evening = "".join(f"{time},west\n" for time in range(80_000, 86_400, 10))
    (tmp_path / "day.csv").write_text(f"time,approach\n{evening}")
    batch = Trainer(load_config(None, [f"env.demand={tmp_path}/day.csv", "training.steps=1000"])).batch
    scheduled = per_env(batch.traffic.state.lanes["scheduled"], 256)[:, 3]
    assert set(batch.horizons) == {3600}
    assert 5 < (scheduled > 60).sum() < 50
    assert len(set(scheduled[scheduled > 100])) > 3  # the list itself has 120 in any twenty minutes


def test_validation_has_the_training_fleet():
    config = load_config(None, ["env.demand.heavy_share=1", "validation.episodes=1"])
    assert Validation(config)(Fixed())["agent"]["delay/uniform"] > 30  # cars lose 18 s


def test_a_stored_run_cannot_overwrite_other_files(run, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    (run.folder / ".validation.csv.partial").symlink_to(notes)
    writing.write_text(run.curve_file, "steps")
    run.config_file.write_text(f"env: {{backend: {{name: sumo, tripinfo: {notes}}}}}")
    with pytest.raises(InputError, match="--trust-code"):
        run.config_to_resume([], trust_code=False)
    assert notes.read_text() == "mine"


def test_a_run_can_start_from_the_weights_of_another(tiny_run, tmp_path):
    source = shutil.copytree(tiny_run, tmp_path / "source")
    frozen = [*TINY_RUN, "seed=7", "agent.learning_rate=1e-12", "agent.final_learning_rate=0"]
    config = load_config(None, [*frozen, f"training.start_from={source}"])
    run, observation = train(config, tmp_path / "warm", progress_bar=False), np.float32([[3, 1, 4, 1, 0]])
    assert load_agent(run.folder).q_values(observation) == pytest.approx(load_agent(source).q_values(observation))
    other = load_config(None, [*frozen, f"training.start_from={source}", "env.observation=lanes"])
    with pytest.raises(InputError, match="start_from, has another observation"):
        train(other, tmp_path / "other", progress_bar=False)
    assert not (tmp_path / "other").exists()
    shutil.rmtree(source)
    assert train(config, run.folder, resume=True, progress_bar=False).exists()
