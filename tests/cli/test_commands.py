import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from crosslight.cli import main
from crosslight.experiments.comparison import CONTROLLERS
from tests.helpers import TINY_RUN

ROOT = Path(__file__).parents[2]
SETS = [f"--set={each}" for each in TINY_RUN]
COLUMNS = "controller demand episode vehicles unfinished delay_mean delay_p95 travel_time_mean wait_max switches"


def test_the_root_scripts_do_what_the_commands_do(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("def north_south(counts):\n    return 0\n")
    Path("day.csv").write_text("time,approach\n1,north\n50,east\n")
    options = ["--demand", "light,day.csv", "--episodes", "2", "--controllers", "fixed,mine.py:north_south"]

    def script(command, *arguments):
        return subprocess.run([sys.executable, ROOT / f"{command}.py", *arguments], capture_output=True).returncode

    for name, call in (("a", script), ("b", lambda *arguments: main(arguments))):
        assert call("train", str(ROOT / "configs/lanes.yaml"), *SETS, "--seed", "5", "--out", f"{name}/agent") == 0
        assert call("evaluate", f"{name}/agent", *options, "--out", name) == 0
    table = pd.read_csv("a/results.csv")
    assert table.equals(pd.read_csv("b/results.csv"))
    assert set(COLUMNS.split()) <= set(table.columns)
    assert table["controller"].unique().tolist() == ["agent", "fixed", "north_south"]
    assert table.query("demand == 'day.csv'")["vehicles"].tolist() == [2] * 6


def test_evaluate_plays_every_baseline_on_the_suite_by_default(tmp_path, capsys):
    assert main(["evaluate", "--episodes", "2", "--episode-seconds", "120", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr()
    assert len(pd.read_csv(tmp_path / "results.csv")) == 9 * 7 * 2
    assert all(name in printed.out for name in (*CONTROLLERS, "sinusoidal", str(tmp_path / "report.html")))
    assert "100%" in printed.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent.yaml", "cannot read absent.yaml"),
        ("train --set agent.gama=0.9", "did you mean 'gamma'"),
        ("train --set steps", "key=value"),
        ("train --set env.demand.name=constant --set env.demand.rate=-5", "rate must be a number from 0"),
        ("train --set env.demand.name=constant --set env.demand.rate=.nan", "not nan"),
        ("train --set agent.replay_size=1e12 --set training.steps=1e12", "GB is free"),
        ("train --resume", "out is not a run"),
        ("train --seed -1", "seed"),
        ("evaluate nowhere", "nowhere is not a run"),
        ("evaluate --controllers actuted", "did you mean 'actuated'"),
        ("evaluate --controllers absent.py:f", "there is no file absent.py"),
        ("evaluate --controllers builtins:len", "an action is a phase"),
        ("evaluate --demand absent.csv", "cannot read absent.csv"),
        ("evaluate --demand ,", "at least one demand"),
        ("evaluate --episodes 0", "episodes"),
        ("evaluate --episodes 99999999", "10,000"),
        ("evaluate --seed -1", "seed"),
        ("evaluate --junction circle", "unknown junction"),
        ("evaluate --backend vissim", "unknown backend"),
        ("evaluate --controllers sumo-actuated", "needs --backend sumo"),
        ("train --junction absent.yaml", "cannot read"),
        ("export sumo --program smart", "unknown SUMO program"),
        ("evaluate --missed-detections nan", "missed_detections"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main([*arguments.split(), *["--quiet"] * ("export" not in arguments), "--out", "out"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_a_file_in_the_way_of_out_is_left_alone(command, tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert main([command, "--out", str(tmp_path / "notes" / "below")]) == 2
    assert "is a file, not a folder" in capsys.readouterr().err
    assert (tmp_path / "notes").read_text() == "mine"


def test_demands_can_have_settings_and_files_can_share_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for day in ("monday", "friday"):
        Path(day).mkdir()
        Path(day, "a.csv").write_text("time,approach\n1,north\n")
    demands = "monday/a.csv, {name: constant, rate: {east: 0, west: 0}},friday/a.csv"
    assert main(["evaluate", "--demand", demands, "--controllers", "fixed", "--episodes", "1", "--out", "out"]) == 0
    table = pd.read_csv("out/results.csv")
    assert table["demand"].tolist()[::2] == ["monday/a.csv", "friday/a.csv"]
    assert table["vehicles"].tolist() == [1, 0, 1]
