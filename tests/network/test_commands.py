import json

import pandas as pd
import pytest
from PIL import Image

from crosslight.cli import main
from crosslight.detectors import read_table
from examples.district import district
from tests.helpers import TINY_RUN
from tests.network.conftest import EXAMPLES

MAP, STATIONS = str(EXAMPLES / "district.osm"), f"--stations={EXAMPLES / 'stations.csv'}"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    assert main([*map(str, arguments)]) == 0


def test_info_prints_json_and_names_stay_text(tmp_path, capsys):
    (tmp_path / "m.osm").write_text(district().xml().replace("High Street", "=1+&lt;script&gt;$^$"))
    run("network", "info", "m.osm", "--json", "--out=info")
    found = json.loads(capsys.readouterr().out)
    assert (found["roads"], found["signals"], found["junctions"][0]["id"]) == (188, 4, "J1")
    assert "<script>" not in (tmp_path / "info/report.html").read_text()
    assert pd.read_csv("info/junctions.csv")["name"][0].startswith("'=1+")
    assert main(["network", "info", "m.osm", "--out=info"]) == 2


@pytest.mark.parametrize("model", ["road-type", "random-walk"])
def test_simulate_writes_maps_and_series(model):
    run("network", "simulate", MAP, f"--model={model}", "--minutes=60", "--out=day")
    assert Image.open("day/day.gif").n_frames == 24 and len(pd.read_parquet("day/day.parquet")) == 24 * 188


def test_links_without_coordinates_give_tables_and_no_maps(tmp_path, capsys):
    (tmp_path / "l.csv").write_text("from,to,length\n0,1,500\n1,2,500\n1,3,500")
    for command in (["info"], ["simulate"], ["weak-spots", "--close=1-2"], ["route", "--from=0", "--to=3"]):
        run("network", *command, "l.csv", f"--out={command[0]}")
    assert [path.name for path in tmp_path.rglob("*.png")] == [
        "day.png"
    ] and "1.2 minutes, 1.00 km" in capsys.readouterr().out


def test_weak_spots_compares_a_change():
    run("network", "weak-spots", MAP, "--load=2.5", "--out=before")
    worst = pd.read_csv("before/weak-spots.csv").iloc[0]
    run("network", "weak-spots", MAP, "--load=2.5", "--add-lane", worst["road"], "--out=after")
    assert worst["hours_congested"] > 1 and pd.read_csv("after/change.csv", index_col=0).loc["trips made", "change"] > 0


def test_trips_that_a_closure_prevents_count_as_not_made():
    run("network", "weak-spots", MAP, "--load=2.5", "--minutes=60", "--close=28-29", "--out=closed")
    change = pd.read_csv("closed/change.csv", index_col=0)["change"]
    assert change["trips not made"] == pytest.approx(-change["trips made"], abs=1) and change["trips made"] < -1000


def test_a_route_is_slower_under_the_rush_hours_states(capsys):
    run("detectors", "states", EXAMPLES / "counts.csv", "--out=states")
    minutes = []
    for when in ([], ["--at=08:00", "--states=states", "--date=2024-05-14", STATIONS, "--out=route"]):
        run("network", "route", MAP, "--from=45.002,-30", "--to=J1", *when)
        minutes.append(float(capsys.readouterr().out.partition(" minutes")[0].split()[-1]))
    assert minutes[1] > minutes[0]


def test_the_whole_chain_from_a_table_with_gaps_to_a_report(tmp_path):
    run("detectors", "impute", EXAMPLES / "counts.csv", "--out=filled.csv")
    run("network", "fit", MAP, "filled.csv", STATIONS, "--steps=2", "--out=fit")
    run("network", "demand", MAP, "--junction=J1", "--fit=fit", "--out=site")
    counted, supplied = (
        read_table("filled.csv"),
        pd.read_csv("site/demand.csv").groupby(["approach", "time"])["flow"].sum(),
    )
    for station, flow in zip(counted.stations, counted.flow[:, :5].mean(axis=1), strict=True):
        assert supplied[station].sum() == pytest.approx(flow.sum(), rel=0.05)
        assert abs(supplied[station].argmax() - flow.argmax()) <= 4
    files = ["--junction=site/junction.yaml", "--demand=site/demand.csv"]
    run("train", EXAMPLES.parent / "configs/turns.yaml", *files, *(f"--set={each}" for each in TINY_RUN), "--out=agent")
    run("evaluate", "agent", files[1], "--controllers=actuated", "--episodes=2", "--out=report")
    vehicles = pd.read_csv("report/results.csv")["vehicles"]
    assert (
        vehicles.tolist() == pytest.approx([supplied.sum()] * 4, rel=0.03)
        and (tmp_path / "report/report.html").exists()
    )
