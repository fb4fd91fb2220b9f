import datetime
import io

import numpy as np
import pandas as pd
import pytest

from crosslight.detectors import read_table
from crosslight.detectors.reading import grid
from crosslight.errors import InputError
from crosslight.presenting.spreadsheets import write_table
from crosslight.sheets import cells

STAMPS = pd.date_range("2024-01-12", periods=192, freq="15min")
FLOW = np.random.default_rng(0).poisson(60, (2, 2, 96)).astype(float)
FLOW[0, 1, 40] = np.nan
LONG = pd.DataFrame({"timestamp": np.tile(STAMPS, 2), "station": np.repeat(["A", "B"], 192), "flow": FLOW.ravel()})
WIDE = pd.DataFrame({"time": STAMPS, "A": FLOW[0].ravel(), "B": FLOW[1].ravel()})
BY_DAY = pd.DataFrame({"Site": [*"AABB"], "Date": ["12/1/24", "13/1/24"] * 2})


def csv(frame, **settings):
    return frame.to_csv(index=False, **settings)


def dated(layout, frame=LONG):
    return csv(frame, date_format=layout)


def split(date, clock, name="Time"):
    stamps = LONG["timestamp"].dt
    return LONG.drop(columns="timestamp").assign(Date=stamps.strftime(date), **{name: stamps.strftime(clock)})


def by_day(headings):
    return csv(pd.concat([BY_DAY, pd.DataFrame(FLOW.reshape(4, 96), columns=headings)], axis=1))


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "t.csv", **options)

    return read


def assert_clean(table):
    order = np.argsort(table.stations)
    assert [table.stations[each].upper() for each in order] == ["A", "B"]
    assert table.days.astype(str).tolist() == ["2024-01-12", "2024-01-13"]
    np.testing.assert_array_equal(table.flow[order], FLOW)


SAVED = {
    "long": csv(LONG),
    "wide": csv(WIDE),
    "wide with a total and row numbers": WIDE.assign(Total=WIDE["A"] + WIDE["B"]).to_csv(),
    "wide with the measure in the headings": csv(
        WIDE.set_axis(["time", "A flow (veh/15 min)", "B_Flow (veh/15 min)"], axis=1)
    ),
    "a day a row, numbered": by_day([f"V{slot:02}" for slot in range(96)]),
    "a day a row, from 1": by_day([f"Slot {slot}" for slot in range(1, 97)]),
    "a day a row, by time": by_day(STAMPS[:96].strftime("%H:%M")),
    "a day a row, by range": by_day([f"{each:%H:%M}-{each + pd.Timedelta('15min'):%H:%M}" for each in STAMPS[:96]]),
    "a day a row, by end": by_day([*STAMPS[1:96].strftime("%H%M"), "2400"]),
    "a day a column": csv(
        split("%Y-%m-%d", "%H:%M").pivot(index=["station", "Time"], columns="Date", values="flow").reset_index()
    ),
    "semicolons and decimal commas": csv(LONG, sep=";", decimal=","),
    "tabs": csv(LONG, sep="\t"),
    "bars": csv(LONG, sep="|"),
    "spaces": csv(LONG, sep=" ", date_format="%Y-%m-%dT%H:%M", na_rep="NA"),
    "padded": csv(LONG).replace(",", " , "),
    "quoted": csv(LONG, quoting=1),
    "upper case": csv(LONG).upper(),
    "Windows": "\ufeff" + csv(LONG).replace("\n", "\r\n"),
    "titles": "Counts, 2024\nSite Code:,166905\nDate:,2024-01-12\n,,\n\n" + csv(LONG),
    "a row of units": csv(LONG).replace("flow\n", "flow\n,,veh/15min\n"),
    "a row of units, wide": csv(WIDE).replace("B\n", "B\n-,veh,veh\n"),
    "blank rows": csv(LONG).replace("\n", "\n\n,,\n"),
    "a total and a footnote": csv(LONG) + "Total,,23000\nExported by the agency\n",
    "pasted together": csv(LONG[:100]) + csv(LONG[100:]),
    "shuffled and repeated": csv(pd.concat([LONG, LONG[:30]]).sample(frac=1, random_state=0)),
    "the gap's row absent": csv(LONG.dropna()),
    **{f"the gap as {mark}": csv(LONG, na_rep=mark) for mark in ("n/a", "-", "#DIV/0!", "-1", "inf", "99999", "ERR")},
    "an unknown heading for stations": csv(LONG.rename(columns={"station": "Standort", "flow": "q"})),
    "hourly rates": csv(LONG.assign(flow=LONG["flow"] * 4).rename(columns={"flow": "Flow (veh/h)"})),
    "ends of slots": csv(
        LONG.assign(timestamp=LONG["timestamp"] + pd.Timedelta("15min")).rename(columns={"timestamp": "End time"})
    ),
    "jitter": csv(LONG.assign(timestamp=LONG["timestamp"] + pd.to_timedelta(np.arange(384) % 7 - 3, "s"))),
    **{
        layout: dated(layout)
        for layout in (
            "%d/%m/%Y %H:%M",
            "%m/%d/%y %I:%M %p",
            "%d.%m.%Y %H:%M:%S",
            "%d.%m.%Y %H.%M",
            "%Y/%m/%d %H:%M",
            "%Y-%m-%dT%H:%M:%S.000+01:00",
            "%Y-%m-%dT%H:%M-05:00",
            "%d-%b-%y %H:%M",
            "%A, %B %d, %Y %I:%M %p",
            "%Y%m%d%H%M",
            "%H:%M %d/%m/%Y",
        )
    },
    "seconds since 1970": csv(LONG.assign(timestamp=LONG["timestamp"].astype("datetime64[s]").astype(int))),
    "Excel's days": csv(LONG.assign(timestamp=(LONG["timestamp"] - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D"))),
    "date and time apart": csv(split("%m/%d/%Y", "%I:%M %p")),
    "a date with midnight, and a time": csv(split("%Y-%m-%d 00:00:00", "%H:%M:%S")),
    "times without a colon": csv(split("%Y%m%d", "%-H%M")),
    "dates only where they change": csv(
        split("%Y-%m-%d", "%H:%M").assign(Date=lambda t: t["Date"].where(t["Time"] == "00:00"))
    ),
    "in five parts": csv(
        LONG[["station", "flow"]].assign(
            **{part: getattr(LONG["timestamp"].dt, part) for part in ("year", "month", "day", "hour", "minute")}
        )
    ),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_however_it_was_saved_the_table_is_the_same(read, text):
    assert_clean(read(text))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_encodings(read, encoding):
    assert_clean(read("Zählung Süd, Straße der Einheit\n" + csv(LONG), encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_in_names(read, encoding):
    assert read(csv(LONG.replace({"A": "Duë Vîfä-Riçtédé"})), encoding).stations == ["Duë Vîfä-Riçtédé", "B"]


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.tsv"])
def test_other_formats_and_names_that_look_like_formulas(tmp_path, name):
    write_table(LONG, tmp_path / name)
    assert_clean(read_table(tmp_path / name))
    names = ["=1+1", "'@x"]
    write_table(LONG.assign(station=np.repeat(names, 192), flow=1.234), tmp_path / name)
    table = read_table(tmp_path / name)
    assert table.stations[0] == "=1+1" and (table.flow == 1.234).all()
    if name == "t.tsv":
        assert table.stations == names and "\t=" not in (tmp_path / name).read_text()


def test_a_workbook_with_a_title_typed_times_and_two_sheets(tmp_path):
    typed = LONG.assign(date=LONG["timestamp"].dt.date, time=LONG["timestamp"].dt.time).drop(columns="timestamp")
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as book:
        for name in ("May", "June"):
            typed.to_excel(book, sheet_name=name, startrow=3, startcol=1, index=False)
            book.sheets[name].write_row(0, 0, ["Counts of", datetime.date(2024, 1, 12).isoformat()])
    with pytest.raises(InputError, match=r"May, June.*--sheet"):
        read_table(tmp_path / "t.xlsx")
    assert_clean(read_table(tmp_path / "t.xlsx", sheet="june"))


def test_a_folder_of_files_named_after_their_stations(tmp_path):
    for name in "AB":
        WIDE[["time", name]].rename(columns={name: "count"}).to_csv(tmp_path / f"{name}.csv", index=False)
    assert_clean(read_table(tmp_path))


def test_a_total_stands_for_its_lanes_and_gives_way_to_approaches(read):
    frame = WIDE.assign(total=WIDE["A"] + WIDE["B"], speed=61.5, points=2)
    lanes = ["5 Minutes", "Lane 1 Flow", "Lane 2 Flow", "Flow", "Speed (mph)", "# Lane Points"]
    table = read(csv(frame.set_axis(lanes, axis=1)))
    assert (table.stations, table.units, np.nansum(table.flow)) == (["t"], {"speed": "mph"}, frame["total"].sum())
    assert read(csv(frame.set_axis(lanes, axis=1)), flow="Lane * Flow").stations == ["Lane 1", "Lane 2"]
    arms = frame.drop(columns=["speed", "points"]).set_axis(
        ["time", "North volume", "East volume", "Total volume"], axis=1
    )
    assert read(csv(arms)).stations == ["North", "East"]
    assert read(csv(WIDE.set_axis(["time", "Main Road", "Detector 3"], axis=1))).stations == ["Main Road", "Detector 3"]
    assert read(csv(WIDE.set_axis(["time", "401137", "007"], axis=1))).stations == ["401137", "007"]


def test_options_name_filter_and_sum_columns(read):
    parts = LONG.assign(kind="count", cars=LONG["flow"] - 2, buses=2, bikes=np.nan).drop(columns="flow")
    text = csv(pd.concat([parts, parts.assign(kind="sum", cars=999)]).rename(columns={"station": "key"}))
    with pytest.raises(InputError, match=r"lines 2 and 578 give different.*--station \(key, kind"):
        read(text)
    with pytest.raises(InputError, match=r"cars, buses, bikes could hold the counts"):
        read(text, station="key")
    assert_clean(read(text, station="KEY", flow="cars,buses,bikes", where={"kind": "Cou*"}))
    assert read(text, station="key", flow=["buses"], repeated="sum").flow.max() == 4


def test_a_row_per_vehicle_gives_counts_and_mean_speeds_and_no_zero_where_nothing_was_recording(read):
    seconds = np.sort(np.random.default_rng(1).uniform(11 * 3600, 35 * 3600, 9000)).astype(int)
    seconds = seconds[(seconds < 16 * 3600) | (seconds >= 19 * 3600)]
    stamps = pd.Timestamp("2023-11-06") + pd.to_timedelta(seconds, "s")
    frame = pd.DataFrame(
        {"Date": stamps.strftime("%m/%d/%Y"), "Time": stamps.strftime("%r"), "Class": 2, "Speed": 30.5}
    )
    table = read(csv(frame))
    flow = table.flow.ravel()
    assert (np.nansum(flow), str(table.days[0]), np.nanmax(table.values["speed"])) == (len(seconds), "2023-11-06", 30.5)
    assert np.isnan(flow[:132]).all() and np.isnan(flow[420:]).all() and np.isnan(flow[192:228]).all()
    assert (
        read(csv(frame[::40]), per_vehicle=True).flow.ravel()[135] == 0
    )  # on a quiet road, an empty slot is no outage


@pytest.mark.parametrize("layout", ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z"])
def test_clock_changes(read, layout):
    def table(day):
        stamps = pd.date_range(day, pd.Timestamp(day) + pd.Timedelta("1D"), freq="15min", tz="Europe/Berlin")[:-1]
        return read(dated(layout, pd.DataFrame({"time": stamps, "flow": np.arange(len(stamps))})))

    autumn, spring = table("2023-10-29"), table("2023-03-26")
    assert autumn.flow[0, 0, 7:13].tolist() == [7, 10, 11, 12, 13, 16] and "clocks went back" in autumn.summary()
    assert np.flatnonzero(np.isnan(spring.flow)).tolist() == [8, 9, 10, 11]


def test_times_in_utc_can_be_put_on_the_local_clock(read):
    text = dated("%Y-%m-%dT%H:%M:%SZ", LONG.assign(timestamp=LONG["timestamp"] + pd.Timedelta("5h")))
    assert "UTC" in read(text).summary()
    assert_clean(read(text, timezone="America/Toronto"))


EARLY = LONG.assign(timestamp=LONG["timestamp"] - pd.Timedelta("9D"))


@pytest.mark.parametrize(
    ("text", "message", "options", "total"),
    [
        (dated("%d/%m/%Y %H:%M", EARLY), "line 2.*'03/01/2024'.*--date-order", {"date_order": "day-first"}, 1),
        (dated("%y/%m/%d %H:%M"), "year-first.*--date-order", {"date_order": "year-first"}, 1),
        (csv(LONG.rename(columns={"flow": "flow rate"})), "sounds like a rate.*--unit", {"unit": "per-hour"}, 0.25),
        (csv(LONG.assign(flow=LONG["flow"] * 4)), "multiples of 4.*--unit", {"unit": "per-slot"}, 4),
        ("Vehicles per hour\n" + csv(LONG), "title.*--unit", {"unit": "per-slot"}, 1),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_what_is_ambiguous_is_asked_and_the_option_settles_it(read, text, message, options, total):
    with pytest.raises(InputError, match=message):
        read(text)
    table = read(text, **options)
    assert np.nansum(table.flow) == total * np.nansum(FLOW) and np.ptp(table.days) == np.timedelta64(1, "D")


def test_thousands_or_decimals(read):
    text = "time;count\n07:00;980\n08:00;1.234\n"
    with pytest.raises(InputError, match=r"line 3.*--decimal"):
        read(text)
    assert [np.nanmax(read(text, decimal=mark).flow) for mark in ("comma", "point")] == [1234, 980]
    assert np.nanmax(read("time;count;speed\n07:00;980;50,5\n08:00;1.234;48\n").flow) == 1234


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("timestamp,station,flow\n", "no rows"),
        ("a,b\nx,1\ny,2\n", "no dates or times.*--time"),
        ("time,flow\n0,1\n300,2\n", "bare numbers"),
        ("time,note\n07:00,rain\n07:15,sunshine\n", "no counts"),
        (csv(LONG) + "2024-01-14 00:00:00,A,12x\n", "line 386: '12x' is not a number"),
        (csv(LONG) + "2024-02-31 00:00:00,A,1\n", "line 386.*not a date"),
        (csv(LONG) + "2024-01-14 25:00:00,A,1\n", "line 386.*not a time"),
        (csv(LONG) + "2024-01-14 00:07:00,A,1\n", "line 386.*between slots of 15 min"),
        (csv(LONG) + "2124-01-14 00:00:00,A,1\n", "line 386.*over a year"),
        (csv(LONG) + "1970-01-01 00:00:00,A,1\n", "line 386.*over a year"),
        (csv(LONG) + "2024-01-12 00:00:00,A,1\n", "lines 2 and 386.*--repeated"),
        (csv(LONG) + "2024-01-14 00:00:00,A,1,5\n", "line 386.*decimal comma"),
        (csv(pd.concat([LONG[:192], LONG[192::4]])), "B has slots of 60 min"),
        (csv(LONG.assign(flow=np.nan)), "no readings"),
        (csv(LONG.assign(volume=1)), "both 'flow' and 'volume'"),
        ("\0\1\2\xff" * 50, "table|no dates|no rows"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_bad_tables_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=rf"t\.csv: .*({message})"):
        read(text)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, name):
    (tmp_path / name).write_text(csv(LONG))
    with pytest.raises(InputError, match="not a table"):
        read_table(tmp_path / name)


def test_limits(read, monkeypatch):
    stamps = pd.date_range("2024-01-01", periods=1200, freq="D")
    with pytest.raises(InputError, match=f"may have {grid.MAX_SLOTS:,}"):
        read(csv(pd.DataFrame({"time": stamps.union(stamps + pd.Timedelta("1s")), "flow": 1})))
    monkeypatch.setattr(cells, "MAX_CELLS", 1000)
    with pytest.raises(InputError, match="may have 1,000 cells"):
        read(csv(LONG))


def test_faults_become_gaps_and_are_reported(read):
    frame = pd.read_csv(io.StringIO(csv(LONG)))
    frame.loc[10:29, "flow"], frame.loc[210:239, "flow"], frame.loc[[50, 51], "flow"] = 99, 0, [-3, np.inf]
    text = csv(pd.concat([frame, LONG[:192].assign(station="dead", flow=np.nan), LONG[:96].assign(station="brief")]))
    table = read(text)
    assert table.stations == ["A", "B", "brief"]
    assert np.flatnonzero(np.isnan(table.flow[:2])).tolist() == [*range(10, 30), 50, 51, 136, *range(210, 240)]
    for said in ("1 negative value", "1 infinite value", "50 slots of stuck", "Left out dead", "1 station-day"):
        assert said in " ".join(table.notes)
    assert np.isnan(read(text, keep_stuck=True).flow[:2]).sum() == 3


@pytest.mark.parametrize("kind", ["constant", "steps", "smooth", "quiet nights"])
def test_real_zeros_and_made_up_series_are_not_taken_for_stuck(read, kind):
    bell = np.exp(-(((np.arange(192) % 96 - 50) / 10) ** 2))
    flow = {"constant": 50, "steps": 20 + 30 * (bell > 0.5), "smooth": (20 + 99 * bell).round()}
    flow["quiet nights"] = np.random.default_rng(0).poisson(40 * bell)
    assert not np.isnan(read(csv(WIDE.assign(A=flow[kind]))).flow).any()


A, B = WIDE["A"].fillna(60), WIDE["B"]


@pytest.mark.parametrize(
    ("columns", "stations", "total"),
    [
        ({"Volume": A + B, "Truck Volume": B}, ["t"], A + B),
        ({"site": "X", "Total": A + B, "HGV": B}, ["X"], A + B),
        ({"NB": A, "S/B": B, "Combined": A + B}, ["NB", "S/B"], A + B),
        ({"NB": A, "SB": B, "Total Vehicles": A + B}, ["NB", "SB"], A + B),
        (
            {"Mill Rd": A, "All Saints Rd": B, "Park Row": A, "Speed Rd": B},
            ["Mill Rd", "All Saints Rd", "Park Row", "Speed Rd"],
            2 * (A + B),
        ),
        ({"Station Road": A, "Approach": B}, ["Station Road", "Approach"], A + B),
        ({"Direction": "NB", "Left": A, "Thru": B}, ["NB / Left", "NB / Thru"], A + B),
        ({"Bound": "N", "count": A}, ["NB"], A),
        ({"value": A, "unit": "veh/h"}, ["value"], A / 4),
        ({"north": A, "south": B, "speed": A}, ["north", "south"], A + B),
        ({"flow": A.mask(A.index == 3, 9999)}, ["t"], A.drop(3)),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_every_vehicle_is_counted_once(read, columns, stations, total):
    table = read(csv(pd.DataFrame({"time": STAMPS, **columns})))
    assert (table.stations, np.nansum(table.flow)) == (stations, total.sum())


def test_totals_among_the_rows_and_headers_of_two_rows(read):
    totals = WIDE[["time"]].assign(station="Total", flow=WIDE["A"] + B).rename(columns={"time": "timestamp"})
    assert_clean(read(csv(pd.concat([LONG, totals]))))
    body = csv(WIDE.assign(C=A, D=B), header=False)
    table = read(f",Southbound,,Westbound,\nStart Time,Left,Thru,Left,Thru\n{body}")
    assert table.stations == ["Southbound Left", "Southbound Thru", "Westbound Left", "Westbound Thru"]


def test_numbered_stations_are_no_slots(read):
    for first, prefix in ((101, "S"), (1, "Det")):
        names = [f"{prefix}{first + at}" for at in range(8)]
        table = read(
            csv(
                pd.DataFrame(np.arange(80).reshape(10, 8), columns=names).assign(
                    date=pd.date_range("2024-05-13", periods=10)
                )
            )
        )
        assert (table.stations, table.interval, str(table.days[0])) == (names, 86400, "2024-05-13")


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Time (from - to),n\n4:00-4:15 PM,1\n4:15-4:30 PM,2\n4:30-4:45 PM,3", "16:00"),
        ("time,n\n11:30-11:45 AM,1\n11:45-12:00 PM,2\n12:00-12:15 PM,3", "11:30"),
        ("time,half,n\n11:45,AM,1\n12:00,PM,2\n12:15,PM,3", "11:45"),
        ("time,n\n4:00p,1\n4:15p,2\n4:30p,3", "16:00"),
        ("date,hour,n\n2024-05-13,7-8,1\n2024-05-13,8-9,2\n2024-05-13,9-10,3", "2024-05-13 07:00"),
        (
            "Datum;Zeit;n\nMo 13.05.2024;07:00 Uhr;1\nMo 13.05.2024;07:15 Uhr;2\nMo 13.05.2024;07:30 Uhr;3",
            "2024-05-13 07:00",
        ),
        ("time,n\n2024-05-13 07:00 EST,1\n2024-05-13 07:15 EST,2\n2024-05-13 07:30 EST,3", "2024-05-13 07:00"),
        ("date,time,n\n2024-05-13,23:45,1\n,00:00,2\n,00:15,3", "2024-05-13 23:45"),
        ("date,end time,n\n2024-05-13,23:30,1\n2024-05-13,23:45,2\n2024-05-13,00:00,3", "2024-05-13 23:15"),
    ],
)
def test_three_slots_in_a_row(read, text, first):
    frame = read(text).to_frame().dropna()
    assert frame["flow"].tolist() == [1, 2, 3] and np.ptp(frame.index) == 2
    assert str(frame["timestamp"].iloc[0]).startswith(first)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (csv(pd.concat([LONG[:96], LONG[96:192:4]])), "A has slots of 60 min at 2024-01-13"),
        ("Datum;Zeit;n\n31. Mai 2024;07:00;1\n31. Mai 2024;07:15;2", "cannot read '31. Mai 2024'"),
        ("time,n\n24-05-13 07:00,1\n24-05-13 07:15,2\n24-05-13 07:30,2", "--date-order"),
        ("time;n\n07:00;1.234\n08:00;1.345", "--decimal"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_more_that_is_asked_and_not_guessed(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_nights_between_a_quiet_roads_sessions_are_gaps_and_repeated_vehicles_count_once(read):
    seconds = np.sort(np.random.default_rng(0).integers(7200, size=(3, 56)), axis=1) + np.arange(3)[:, None] * 86400
    frame = pd.DataFrame(
        {"Veh No": range(168), "time": pd.Timestamp("2024-05-13 07:00") + pd.to_timedelta(seconds.ravel(), "s")}
    )
    flow = read(csv(pd.concat([frame, frame]))).flow
    assert np.nansum(flow) == 168 and np.isnan(flow[..., :84]).all() and np.isnan(flow[..., 108:]).all()


def test_a_road_that_is_empty_at_weekends_is_not_stuck(read):
    stamps = pd.date_range("2024-05-13", periods=96 * 14, freq="15min")
    flow = np.random.default_rng(0).poisson(20 * (stamps.day_of_week < 5))
    assert not np.isnan(read(csv(pd.DataFrame({"time": stamps, "flow": flow}))).flow).any()
