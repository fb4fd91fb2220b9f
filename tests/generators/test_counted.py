import numpy as np
import pandas as pd
import pytest

from crosslight.cli import main
from crosslight.detectors.routes import route_in
from crosslight.errors import InputError
from crosslight.experiments.evaluation import evaluate
from crosslight.generators import make_demand
from crosslight.junction import APPROACHES, CROSS
from crosslight.junction.arrivals import ROUTES
from tests.helpers import TINY_RUN, arrivals, started

STAMPS = pd.date_range("2024-05-13", periods=14 * 96, freq="15min")  # from a Monday
# North's count gives the day away, and east's the hour.
WIDE = pd.DataFrame({"time": STAMPS, "north": STAMPS.day, "east": 5 * STAMPS.hour, "south": 100, "west": 0})


@pytest.fixture
def demand(tmp_path):
    def demand(frame=WIDE, **settings):
        frame.to_csv(tmp_path / "counts.csv", index=False)
        return {"name": str(tmp_path / "counts.csv"), **settings}

    return demand


def rates(spec, second=0):
    return make_demand(spec).draw(np.random.default_rng(0), 1).rates(np.array([second]))[0]


def days(demand):
    rng = np.random.default_rng(0)
    return sorted({round(demand.draw(rng, 1).rates(np.zeros(1))[0, 0].sum() / 4) for _ in range(200)})


def test_the_junction_gets_the_measured_rates(demand):
    spec = demand(days="2024-05-20", window="07:00-09:00")
    assert started(demand=spec).horizons == 7200
    episodes = arrivals(spec, 7200, episodes=30)
    found = np.mean([np.histogram2d(times, lanes, [[0, 3600, 7200], range(5)])[0] for times, lanes in episodes], axis=0)
    assert found == pytest.approx(np.array([[80, 140, 400, 0], [80, 160, 400, 0]]), rel=0.06)


def test_a_gap_is_filled_and_never_read_as_no_traffic(demand):
    holed = WIDE.drop(range(28, 32)).assign(south=lambda frame: frame["south"].mask(frame.index == 33))
    spec = demand(holed, days="2024-05-13", window=["07:00", "12:00"])
    assert [rates(spec, second)[2].sum() for second in (1000, 4600)] == pytest.approx([400, 400], rel=0.02)
    assert "21.2% of them imputed" in make_demand(spec).notes[0]


@pytest.mark.parametrize(
    ("settings", "training", "held_out"),
    [
        ({}, [*range(13, 23), 25], [23, 24, 26]),
        ({"days": "Weekdays", "window": "6-10"}, [*range(13, 18), *range(20, 23)], [23, 24]),
        ({"days": ["sat", "sun"]}, [18, 19, 25], [26]),
        ({"days": "2024-05-13..2024-05-15", "held_out": "2024-05-21"}, [13, 14, 15], [21]),
        ({"days": ["2024-05-23", "2024-05-14"]}, [14, 23], [14, 23]),
    ],
)
def test_training_and_tuning_never_see_the_days_of_an_evaluation(demand, settings, training, held_out):
    whole = make_demand(demand(heavy_share=0.1, **settings)).on(CROSS)
    assert days(whole.parts[0]) == sorted({*training, *held_out})
    assert days(whole.redrawn().parts[0]) == days(whole.held_out().redrawn().parts[0]) == training
    assert days(whole.held_out().parts[0]) == held_out
    assert ("No day is held out" in whole.notes[0]) == (training == held_out)


def test_held_out_days_do_not_fill_the_gaps_of_training_days(demand):
    holed = WIDE.assign(south=np.random.default_rng(0).poisson(100, len(WIDE))).drop(range(28, 32))
    busier = holed.assign(south=holed["south"] * (1 + (holed["time"].dt.day == 26)))
    settings = {"days": "2024-05-13", "held_out": "2024-05-26"}
    first, second = (rates(make_demand(demand(each, **settings)).redrawn(), 7 * 3600) for each in (holed, busier))
    assert first[2].sum() > 300 and np.array_equal(first, second)


def test_the_default_window_is_one_that_was_measured(demand):
    whole = make_demand(demand(WIDE[STAMPS.hour.isin([7, 8, 16, 17, 18])]))
    assert "16:00-19:00, 0.0%" in whole.notes[0]


def test_a_day_that_is_mostly_missing_is_not_drawn(demand):
    assert 14 not in days(
        make_demand(demand(WIDE.assign(east=WIDE["east"].mask((STAMPS.day == 14) & (STAMPS.hour > 5)))))
    )


@pytest.mark.parametrize(
    ("name", "route"),
    [
        ("North", ("north", "")),
        ("from W", ("west", "")),
        ("east_left", ("east", "left")),
        ("12 / S / Right", ("south", "right")),
        ("north / lane 2", ("north", "")),
        ("North St: Elm Rd / EB", ("west", "")),
        ("Southbound thru", ("north", "through")),
        ("NBL", ("south", "left")),
        ("MILL_RD W OF HIGH_ST", ("west", "")),
        ("N/B", ("south", "")),
        ("Left / NB", ("south", "left")),
        ("north-east bound", None),
        ("NB Peds", None),
        ("direction north", None),
        ("North Street", None),
        ("401137", None),
    ],
)
def test_what_a_stations_name_gives_away(name, route):
    assert route_in(name) == route


def test_stations_can_be_mapped_to_approaches_and_turns(demand):
    frame = WIDE.set_axis(["time", "a1", "b", "a2", "u"], axis=1)
    spec = demand(frame, approaches={"west left": "a*", "west through": ["b"]}, uncounted=50, days="2024-05-15")
    found = dict(zip(map(str, ROUTES), rates(spec, 3600).ravel(), strict=True))
    others = {f"{arm} traffic": 50 for arm in APPROACHES[:3]}
    assert {route: rate for route, rate in found.items() if rate} == {"west left": 460, "west through": 20} | others
    started(junction="permissive", demand=spec)
    with pytest.raises(InputError, match="west left, which this junction lacks"):
        started(demand=spec)


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        (["a", "b", "c", "d"], {}, "which approach the station 'a'"),
        (["Elm EB", "Oak EB", "north", "south"], {}, "both 'Elm EB' and 'Oak EB'"),
        (["north", "north left", "east", "west"], {}, "may be the total"),
        (["north 1", "north 2", "east", "west"], {}, "no station counts the south approach"),
        (APPROACHES, {"approaches": {"north": "nrth"}}, "did you mean 'north'"),
        (APPROACHES, {"approaches": {"up": "north"}}, "unknown approach"),
        (APPROACHES, {"days": "2023-01-01"}, "lacks 2023-01-01"),
        (APPROACHES, {"days": "1/2/24"}, "a day is a date such as"),
        (APPROACHES, {"window": "09:00-07:00"}, "to a later one"),
        (APPROACHES, {"held_out": "all"}, "no usable day for training"),
        (APPROACHES, {"windw": "7-9"}, "did you mean 'window'"),
    ],
)
def test_what_cannot_be_known_is_asked(demand, columns, settings, message):
    with pytest.raises(InputError, match=message):
        started(demand=demand(WIDE.set_axis(["time", *columns], axis=1), **settings))


def test_from_a_table_to_an_agent_and_its_evaluation_on_held_out_days(demand, tmp_path, capsys):
    demand()
    (tmp_path / "config.yaml").write_text(
        "env:\n  demand: {name: counts.csv, window: 07:00-07:30, held_out: 2024-05-26}"
    )
    settings = [f"--set={each}" for each in (*TINY_RUN, "validation.count=1")]
    assert main(["train", str(tmp_path / "config.yaml"), *settings, "--out", str(tmp_path / "run")]) == 0
    assert "evaluation from 1 day (2024-05-26)" in capsys.readouterr().err
    results = evaluate(tmp_path / "run", ["actuated-tuned"], ["own"], episodes=64, progress_bar=False)
    assert results.table["vehicles"].mean() == pytest.approx(2 * (26 + 35 + 100), rel=0.015)
    assert "held out" in results.notes[0]
