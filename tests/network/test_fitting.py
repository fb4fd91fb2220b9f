from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.network_fit import made_up_series
from crosslight.detectors import Table
from crosslight.detectors.imputation import impute
from crosslight.errors import InputError
from crosslight.network.fitting import fit
from crosslight.network.fitting.observations import observe
from crosslight.network.fitting.scores import CALIBRATED, MEAN, PERSISTENCE
from crosslight.network.parameters import default_parameters, load_parameters
from crosslight.network.simulation import simulate
from crosslight.network.stations import NOWHERE, roads_of
from tests.network.conftest import EXAMPLES

DAYS = np.datetime64("2024-05-13") + np.arange(4)


def test_a_known_matrix_is_recovered_where_the_fit_says_that_it_can_be(district, tmp_path):
    table, matrix = made_up_series(district, 7, days=3, observed=0.7, noise=0.05)
    table.values["congestion"][np.random.default_rng(0).random(table.shape) < 0.2] = np.nan
    found = fit(district, table, progress_bar=False)
    sure = found.entries["determined"].to_numpy()
    assert 4 <= sure.sum() <= 16 and found.entries["why not"][0] == "the map has no such turn"
    assert found.parameters.matrix.ravel()[sure] == pytest.approx(matrix.ravel()[sure], rel=0.1)
    errors = found.scores["congestion"]
    assert (
        errors[CALIBRATED] < min(errors[PERSISTENCE], errors[MEAN])
        and errors["fitted flow model alone"] < errors["untrained model"] / 2
    )
    assert "no counts" in found.notes[-1]

    found.parameters.save(tmp_path)
    day = simulate(district, load_parameters(tmp_path, district), minutes=20)
    roads = [district.road(name) for name in table.stations]
    assert np.nanmean(np.abs(day.congestion[:, roads].T - table.values["congestion"][:, -1])) < 0.005


def test_the_held_out_days_change_the_scores_and_nothing_else(district):
    speeds = np.random.default_rng(0).uniform(30, 50, (5, 4, 24))
    table = Table(district.roads.index[:5].tolist(), DAYS, {"speed": speeds})
    slower = replace(table, values={"speed": speeds * np.array([1, 1, 1, 0.5])[:, None]})
    first, second = (fit(district, each, steps=1, progress_bar=False) for each in (table, slower))
    for name in ("matrix", "profile", "pull", "local", "offsets", "gains"):
        assert np.array_equal(getattr(first.parameters, name), getattr(second.parameters, name))
    assert second.scores["congestion"][MEAN] > 2 * first.scores["congestion"][MEAN]


def test_jam_factors_speeds_and_lanes_counts_become_one_grid(district, tmp_path):
    one, other = district.roads.index[:2]
    (tmp_path / "s.csv").write_text(f"Station;Road\nA lane 1;{one}\nA lane 2;{one}\nB;{one}")
    counts = Table(
        ["A lane 1", "A lane 2", "b", "lost"],
        DAYS,
        {"flow": np.ones((4, 4, 288)) * np.array([1, 2, 5, 9])[:, None, None]},
    )
    jams = Table([other], DAYS[1:], {"jam_factor": np.full((1, 3, 72), 2.5)})
    seen, notes = observe(district, [counts, jams], tmp_path / "s.csv", None)
    assert (seen.interval, seen.training, seen.series["flow"].roads.tolist()) == (1200, 3, [0])
    assert (seen.series["flow"].values == 48).all() and "Left out lost" in notes[1]
    np.testing.assert_array_equal(seen.series["congestion"].values[0, :, 0], [np.nan, 0.25, 0.25, 0.25])
    speeds = Table([one], DAYS, {"speed": np.where(np.arange(72) == 9, 20.0, 50) * np.ones((1, 4, 1))})
    assert observe(district, [speeds], None, 0)[0].series["congestion"].values[0, 0, 8:10].tolist() == pytest.approx(
        [0, 0.6]
    )
    with pytest.raises(InputError, match="congestion runs from 0 to 1"):
        observe(district, [replace(jams, values={"congestion": jams.values["jam_factor"]})], None, None)
    with pytest.raises(InputError, match=r"none of the stations.*--stations"):
        observe(district, [counts], None, None)


def test_stations_find_the_road_of_their_bearing(district, tmp_path):
    (tmp_path / "s.csv").write_text((EXAMPLES / "stations.csv").read_text() + "sea,45.5,-30,0\n")
    roads, _ = roads_of(district, ["north", "east", "south", "west", "sea"], tmp_path / "s.csv")
    assert district["name"][roads[:4]].tolist() == ["Mill Avenue", "High Street"] * 2
    assert (district.signal_of[1][roads[:4]] == 0).all() and roads[4] == NOWHERE


def test_a_model_of_format_1_opens_and_only_on_its_own_map(district, from_links):
    """The file was fitted to the examples. It must never be written again."""
    folder = Path(__file__).with_name("format-1-model")
    assert simulate(district, load_parameters(folder, district), minutes=240).made == pytest.approx(75422, rel=0.001)
    with pytest.raises(InputError, match="fitted on another map"):
        load_parameters(folder, from_links("from,to,length\na,b,50"))
    with pytest.raises(InputError, match="fitted on another map"):
        load_parameters(folder, replace(district, roads=district.roads.assign(length=900.0)))


def test_imputed_cells_bring_nothing_from_the_held_out_days_and_are_not_scored(district):
    rng = np.random.default_rng(0)
    counts = np.where(rng.random((5, 4, 24)) < 0.2, np.nan, rng.uniform(30, 50, (5, 4, 24)))
    tables = (
        Table(district.roads.index[:5].tolist(), DAYS, {"flow": counts * np.array([1, 1, 1, last])[:, None]})
        for last in (1, 3)
    )
    first, second = (observe(district, [impute(each)], None, 1)[0].series["flow"].values for each in tables)
    assert np.array_equal(first[:, :3], second[:, :3]) and np.array_equal(np.isnan(first[:, 3]), np.isnan(counts[:, 3]))


def test_corrections_pass_on_all_that_was_counted_and_scale_with_the_load(from_links):
    network = from_links("from,to,length\na,b,900\nb,c,900\nb,d,900")
    usual = default_parameters(network)
    fitted = replace(usual, gains=usual.gains * 2, offsets=usual.offsets + 30)
    day = simulate(network, fitted, minutes=240)
    assert day.turning.sum(axis=1) == pytest.approx(day.flow[:, 0])
    assert not simulate(network, fitted, load=0, minutes=240).congestion.any()


def test_each_station_is_placed_by_its_own_row(district, tmp_path):
    rows = "station,road,lat,lon,bearing\na,31-33,,,\nb,,45.0007,-30,S\nc,Mill Avenue,45.0007,-30,180"
    (tmp_path / "s.csv").write_text(rows)
    assert district.roads.index[roads_of(district, list("abc"), tmp_path / "s.csv")[0]].tolist() == [
        "31-33",
        "44-33",
        "44-33",
    ]
