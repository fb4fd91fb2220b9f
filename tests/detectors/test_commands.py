import numpy as np
import pandas as pd
import pytest

from crosslight.cli import main
from crosslight.detectors import read_table
from examples.made_up import counts, with_gaps

NASTY = '=HYPERLINK("x")<script>$^$'


@pytest.fixture
def table(tmp_path):
    frame = with_gaps(counts(days=5, minutes=30)).replace({"west": NASTY})
    frame[frame["timestamp"].dt.day != 15].to_csv(tmp_path / "table.csv", index=False)
    return str(tmp_path / "table.csv")


def test_info_says_what_it_understood(table, capsys):
    assert main(["detectors", "info", table, "--where", "station=north", "--where", "station=e*"]) == 0
    said = capsys.readouterr().out
    for part in ("2 stations: north, east", "30 min; 4 days from 2024-05-13 to 2024-05-17", "km/h", "% missing"):
        assert part in said


def test_impute_writes_every_slot_of_the_tables_days_and_marks_estimates(table, tmp_path):
    out = tmp_path / "filled.csv"
    assert main(["detectors", "impute", table, "--out", str(out)]) == 0
    given, filled = pd.read_csv(table).replace({NASTY: f"'{NASTY}"}), pd.read_csv(out)
    assert list(filled.columns[:6]) == ["timestamp", "station", "flow", "speed", "occupancy", "imputed"]
    assert len(filled) == 4 * 4 * 48 and filled.notna().all(axis=None) and filled["imputed"].sum() == 768 - len(given)
    np.testing.assert_array_equal(filled[~filled["imputed"]].iloc[:, :5], given)
    again = read_table(out)
    assert again.stations[3] == NASTY and again.observed("speed").sum() == len(given)
    assert main(["detectors", "impute", table, "--out", str(out)]) == 2
    assert main(["detectors", "impute", table, "--out", table, "--overwrite"]) == 2
    assert main(["detectors", "impute", str(out), "--out", str(tmp_path / "twice.csv")]) == 0
    assert (tmp_path / "twice.csv").read_text() == out.read_text()


def test_benchmark_scores_every_case(table, tmp_path, capsys):
    assert (
        main(["detectors", "benchmark", table, "--shares=10,70", "--masks=mcar,MAR", "--out", str(tmp_path / "b")]) == 0
    )
    results = pd.read_csv(tmp_path / "b/benchmark.csv")
    assert len(results) == 2 * 2 * 7 and (results["rmse"] >= results["mae"]).all() and (results["mae"] > 0).all()
    assert "the ensemble beats CLRMC holds in" in capsys.readouterr().out
    assert "<script>" not in (page := (tmp_path / "b/report.html").read_text()) and page.count("<img") == 3


def test_states_names_the_rush_hours_queues(table, tmp_path, capsys):
    assert main(["detectors", "states", table, "--states=3", "--out", str(tmp_path / "s")]) == 0
    states = pd.read_csv(tmp_path / "s/states.csv", parse_dates=["timestamp"])
    assert set(states[states["speed"] < 20]["state"]) == {"jammed"}
    assert set(states[states["timestamp"].dt.hour == 3]["state"].dropna()) == {"free"}
    assert states["state"].isna().equals(states["flow"].isna())
    assert "<script>" not in (tmp_path / "s/report.html").read_text()
    pd.read_csv(table).iloc[:, :3].to_csv(table, index=False)
    assert main(["detectors", "states", table, "--out", str(tmp_path / "t")]) == 2
    assert "need speed or occupancy" in capsys.readouterr().err


def test_a_mark_stays_with_its_measure_through_a_file(tmp_path):
    counts(2).assign(speed_imputed=True).to_csv(tmp_path / "first.csv", index=False)
    read_table(tmp_path / "first.csv").to_frame().to_csv(tmp_path / "second.csv", index=False)
    assert list(read_table(tmp_path / "second.csv").imputed) == ["speed"]
