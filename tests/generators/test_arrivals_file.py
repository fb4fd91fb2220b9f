import pytest

from crosslight.agents.baselines import Fixed
from crosslight.errors import InputError
from crosslight.generators import make_demand
from crosslight.junction.arrivals import ROUTES
from tests.helpers import finish, started

CLEAN = "time,approach\n0,north\n2.5,west\n1200,east\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    listed = make_demand(tmp_path / "a.csv")
    return listed.times.tolist(), [ROUTES[code].approach for code in listed.codes]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.upper(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "   "),
        "Time (s);Approach;Turn\n0;N;straight\n2,5;W;\n1.200,0;E;T\n",
        'time,approach\n0,north\n"2.5",west\n"1,200.0",east\n',
        "Survey, Tuesday\n\n,,\napproach,note,time\neast,late,1200\n\nnorth,,0\nwest,,2.5,\n,,\n",
        "sep=;\ntime;approach\n0;north\n2.5;west\n1.2e3;east",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == ([0, 2, 1200], ["north", "west", "east"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    assert read(tmp_path, "Zählung Süd\n" + CLEAN, encoding) == ([0, 2, 1200], ["north", "west", "east"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("when,where\n1,north\n", "the columns time, in seconds from the start, and approach"),
        ("time,approach\n", "no vehicles"),
        ("time,approach,time\n1,north,2\n", "twice"),
        ("time (min),approach\n1,north\n", "must be in seconds"),
        ("time,approach\n1,north\n2,norht\n", "line 3.*did you mean 'north'"),
        ("time,approach\n1,north\n-2,east\n", "line 3.*from 0"),
        ("time,approach\nnan,east\n", "line 2.*nan"),
        ("time,approach\n,east\n", "line 2.*not a number"),
        ("time,approach\n07:30:00,east\n", "seconds from the start"),
        ("time,approach\n1700000000,east\n", "line 2.*2,678,399"),
        ("approach,time\neast,2,5\n", "line 2.*decimal comma"),
        ("time;approach\n5;east\n1,200;east\n", "line 3.*thousands"),
        ("time;approach\n5;east\n1.200;east\n", "line 3.*thousands"),
        ("time,approach,turn\n5,east,back\n", "line 2.*unknown turn"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"a\.csv: .*{message}"):
        read(tmp_path, text)


def test_a_file_sets_the_length_unless_the_user_does(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    whole, cut = started(demand=tmp_path / "a.csv"), started(demand=str(tmp_path / "a.csv"), episode_seconds=100)
    assert (finish(whole, Fixed())["vehicles"], whole.traffic.time) == (3, 1201)
    assert (finish(cut, Fixed())["vehicles"], cut.traffic.time) == (2, 100)
