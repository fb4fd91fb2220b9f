import shutil
import socket

import numpy as np
import pandas as pd
import pytest

from crosslight.cli import main
from crosslight.errors import InputError
from crosslight.experiments.config import load_config
from crosslight.experiments.run import Run
from crosslight.experiments.training import train
from crosslight.sweeps import sweep
from crosslight.sweeps.aggregates import interquartile_mean, stratified
from crosslight.sweeps.parcels import pack, pack_unchanged, work
from tests.helpers import TINY_RUN
from tests.sweeps.fragile import fragile_config

QUICK = {"overrides": TINY_RUN, "demands": ["light", "uniform"], "episodes": 2, "progress_bar": False}


def test_a_killed_job_is_retried_and_a_rerun_trains_only_what_is_missing(tmp_path, capsys):
    config, out = fragile_config(tmp_path), tmp_path / "out"
    settings = [*TINY_RUN, "validation.count=2", "validation.demands=[light]"]
    command = ["sweep", str(config), f"--out={out}", "--vary=agent.gamma=0.9", "--demand=light,uniform", "--episodes=2"]
    command += [f"--set={each}" for each in settings]
    assert main([*command, "--seeds=0", "--quiet"]) == 0
    assert "fragile_gamma=0.9_seed=0 lost its worker" in capsys.readouterr().err
    first = Run(out / "runs/fragile_gamma=0.9_seed=0")
    written = first.weights_file.stat().st_mtime_ns
    alone = train(load_config(config, [*settings, "agent.gamma=0.9"]), tmp_path / "alone", progress_bar=False)
    assert first.weights_file.read_bytes() == alone.weights_file.read_bytes() and first.config() == alone.config()

    assert main([*command, "--seeds=0-1", "--quiet"]) == 0
    assert first.weights_file.stat().st_mtime_ns == written and (out / "learning.png").exists()
    (row,), runs = pd.read_csv(out / "variants.csv").to_dict("records"), pd.read_csv(out / "runs.csv")
    assert row["seeds"] == 2 and row["iqm"] == pytest.approx(np.sort(runs["ratio"])[1:3].mean(), abs=1e-3)

    assert main([*command, "--seeds=0-1", "--set=agent.n_step=2"]) == 2
    assert "agent.n_step is 5 there, not 2" in capsys.readouterr().err
    (tmp_path / "reward.py").write_text("def reward(traffic): return traffic.outputs.delay")
    assert main([*command, "--seeds=0-1"]) == 2
    assert "code or weights have changed" in capsys.readouterr().err


def test_variants_on_different_tasks_get_no_winner_and_keep_their_caveats(tmp_path):
    (tmp_path / "c.yaml").write_text("training: {redraw: false}")
    summary = sweep(
        tmp_path / "c.yaml",
        tmp_path / "out",
        seeds=[0],
        vary={"env.demand": ["light", "uniform"]},
        **QUICK | {"demands": "own"},
    )
    page = (tmp_path / "out/report.html").read_text()
    assert summary.runs["demand"].tolist() == ["light", "uniform"]
    assert "has the lowest" not in page and "is not held out" in page


def test_a_parcel_needs_nothing_from_the_senders_disk(tiny_run, tmp_path):
    (home := tmp_path / "home").mkdir()
    shutil.copytree(tiny_run, home / "start")
    (home / "arrivals.csv").write_text("time,approach\n" + "\n".join(f"{5 * at},north" for at in range(30)))
    (home / "beside_the_reward.py").write_text("SIGN = -1.0")
    (home / "r.py").write_text("from beside_the_reward import SIGN\ndef r(t): return SIGN * t.outputs.delay")
    (home / "c.yaml").write_text("env: {demand: arrivals.csv, reward: 'r.py:r'}\ntraining: {start_from: start}")
    parcel = pack(load_config(home / "c.yaml", TINY_RUN))
    shutil.rmtree(home)
    assert "weights.safetensors" in work(parcel) and str(home) not in str(parcel.values)
    with pytest.raises(InputError, match="a worker has Crosslight"):
        work(parcel._replace(version="0.0.1"))


def test_a_file_that_changed_since_the_sweep_began_is_not_sent(tmp_path):
    (file := tmp_path / "mine.py").write_text("def reward(traffic): return -traffic.delay")
    config = load_config(None, [f"env.reward={file}:reward"])
    digest = pack(config).digest
    assert pack_unchanged(config, digest).digest == digest
    file.write_text("def reward(traffic): return traffic.delay")
    with pytest.raises(InputError, match="changed during the sweep"):
        pack_unchanged(config, digest)


def test_a_job_that_fails_costs_no_other(tmp_path):
    (tmp_path / "c.yaml").write_text("seed: 0")
    with pytest.raises(InputError, match=r"1 of 2 runs failed.*c_network=absent_seed=0: unknown network"):
        sweep(tmp_path / "c.yaml", tmp_path / "out", seeds=[0], vary={"agent.network": ["absent", "mlp"]}, **QUICK)
    assert [path.name for path in (tmp_path / "out/runs").iterdir()] == ["c_network=mlp_seed=0"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seeds": range(10**12)}, "10,000 runs at most"),
        ({"vary": {"agent.gamma": [0.9, 0.9]}}, "both be called"),
        ({"vary": {"agent.gamma": [0.9, 7]}}, "gamma"),
        ({"vary": {"seed": [1]}}, "--seeds"),
        ({"demands": ["unifrom"]}, "unifrom"),
        ({"vary": {"training.start_from": ["absent"]}}, "absent"),
        ({"ray": "local"}, "HOST:PORT"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_trained(tmp_path, settings, message):
    (tmp_path / "c.yaml").write_text("seed: 0")
    with pytest.raises(InputError, match=message):
        sweep(tmp_path / "c.yaml", tmp_path / "out", **QUICK | settings)
    assert not (tmp_path / "out").exists()


def test_an_address_without_a_cluster_is_named(tmp_path):
    (tmp_path / "c.yaml").write_text("seed: 0")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"no Ray cluster answers at {address}"):
            sweep(tmp_path / "c.yaml", tmp_path / "out", ray=address, **QUICK)


def test_the_interquartile_mean_ignores_outliers_and_its_interval_covers_the_truth():
    assert interquartile_mean(np.array([[1, 2, 3, 4], [5, 6, 7, 1000]])) == 4.5
    rng, levels = np.random.default_rng(0), np.array([0.8, 0.9, 1.0, 1.1])
    assert stratified(np.tile(levels, (5, 1)), rng) == pytest.approx((0.95,) * 3)  # demands differ, and seeds do not
    found = [stratified(levels + rng.normal(0, 0.05, (20, 4)), rng) for _ in range(60)]
    assert sum(each.low < 0.95 < each.high for each in found) >= 52 and found[0].high - found[0].low < 0.04
