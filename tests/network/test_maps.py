import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import networkx as nx
import numpy as np
import osmnx
import pytest

from crosslight.errors import InputError
from crosslight.network import TYPES, load_network
from crosslight.network.maps import tags
from examples import district as made_up
from examples.district import Map, degrees
from tests.network.conftest import EXAMPLES


def test_the_district(district):
    """A 7×7 grid has 84 streets. Four main roads run off both edges, and there are a close, a ring and a crescent."""
    corners_smoothed = 1  # the one with nothing attached
    assert len(district) == 2 * (84 + 8 + 3 - corners_smoothed) and district.signals == 4
    high_street = district.table().query("name == 'High Street'")
    assert set(map(tuple, high_street[["type", "lanes", "speed_kmh"]].to_numpy())) == {("primary", 2, 50)}
    assert district.storage[high_street.index] == pytest.approx(2 * 220 / 7.5, rel=0.001)
    assert (district["start"] == district["end"]).sum() == 2 and district.dead_ends.sum() == 9


def test_the_line_graph_joins_what_meets_and_turns_back_only_at_dead_ends(district):
    source, target = district.turns
    assert (district["end"][source] == district["start"][target]).all()
    back = (district["start"][source] == district["end"][target]) & (source != target)
    same_way = np.isclose(district["length"][source], district["length"][target])
    assert np.array_equal(np.flatnonzero(district.dead_ends), source[back & same_way])
    assert (back & ~same_way).sum() == 4  # between the crescent and the street beside it


def test_graphml_gives_the_same_roads_and_says_when_it_has_lost_the_lights(district, tmp_path):
    for simplify, signals in ((False, 4), (True, 0)):
        osmnx.save_graphml(osmnx.graph_from_xml(EXAMPLES / "district.osm", simplify=simplify), tmp_path / "g.graphml")
        network = load_network(tmp_path / "g.graphml")
        assert (len(network), network.signals, "simplified" in network.notes[-1]) == (len(district), signals, simplify)
        assert network["length"].sum() == pytest.approx(district["length"].sum())


@pytest.mark.parametrize(
    ("given", "kind", "lanes", "kmh"),
    [
        ({"highway": "primary_link", "oneway": True}, "primary", 1, 50),
        (
            {"highway": ["residential", "secondary"], "lanes": ["2", "4", "4"], "maxspeed": ["30", "50"]},
            "secondary",
            2,
            40,
        ),
        ({"highway": "trunk", "lanes": "3;2", "oneway": "True", "maxspeed": "30 mph"}, "trunk", 3, 48.3),
        ({"highway": "living_street", "lanes": "many", "maxspeed": "walk"}, "other", 1, 15),
        (
            {"highway": "tertiary", "lanes": "3", "lanes:backward": "2", "reversed": True, "maxspeed": "DE:urban"},
            "tertiary",
            2,
            40,
        ),
        ({"highway": "primary", "lanes": "4", "lanes:forward": "3", "reversed": True}, "primary", 1, 50),
        ({"highway": "busway", "lanes": float("nan"), "maxspeed": "0"}, "other", 1, 15),
    ],
)
def test_tags(given, kind, lanes, kmh):
    found = tags.road_type(tags.values(given, "highway"))
    parts = [tags.part(given | {"length": 10})]
    assert (
        list(TYPES)[found],
        tags.lanes(parts, tags.values(given, "highway"))[0],
        round(3.6 * tags.speed(parts, found), 1),
    ) == (kind, lanes, kmh)


def dual_carriageways(side):
    """Two cross, with a light before each of their four nodes."""
    town = Map()
    for turn, name in enumerate(("Long Road", "Broad Road") * 2):
        places = [complex(at, -6 * side) * 1j**turn for at in (-300, -20, -6, 6, 300)]
        town.way(*((each.real, each.imag) for each in places), highway="primary", oneway="yes", name=name)
        town.light((places[1].real, places[1].imag))
    return town


@pytest.mark.parametrize(("side", "name"), [(1, "right"), (-1, "left")])
def test_crossing_carriageways_are_one_junction_and_show_the_driving_side(from_map, side, name):
    network = from_map(dual_carriageways(side))
    assert (network.signals, (network.nodes["signal"] == 0).sum(), network.driving_side) == (1, 4, name)
    assert sorted(network.green.round(2)) == [0.45] * 4 + [1] * 8


def test_without_a_sign_on_the_map_the_place_or_the_user_gives_the_side(from_map, monkeypatch):
    monkeypatch.setattr(made_up, "LON", -1.5)
    monkeypatch.setattr(made_up, "LAT", 53.8)
    assert from_map(made_up.district()).driving_side == "left"
    assert from_map(made_up.district(), driving_side="right").driving_side == "right"


def test_a_light_belongs_to_the_junction_that_it_faces_and_a_crossings_to_none(from_map):
    town = Map()
    town.way(*((at, 0) for at in (-200, -100, -30, 0, 15, 50, 70, 300)), oneway="yes")
    for at in (0, 50):
        town.way((at, 0), (at, 100))
    town.light((15, 0))
    town.light((-100, 0))
    town.light((-30, 0), crossing="traffic_signals")
    town.light((70, 0), traffic_signals="pedestrian_crossing")
    network = from_map(town)
    assert (
        network.nodes.index[network.nodes["signal"] == 0].tolist() == [str(town.node((50, 0)))] and network.signals == 1
    )


def test_what_is_no_map_of_roads(from_map, tmp_path):
    town = Map()
    with pytest.raises(InputError, match="no roads"):
        from_map(town)
    town.way((0, 0), (50, 0), highway="footway")
    town.way((0, 0), (50, 9), access="private")
    town.way((0, 0), (50, 19), access="no")
    town.way((0, 0), (50, 29), highway="busway")
    with pytest.raises(InputError, match="no drivable roads"):
        from_map(town)
    for name, message in (("x.osm", "not a map"), ("x.graphml", "not a map"), ("x.pbf", "convert it")):
        (tmp_path / name).write_text("<html>")
        with pytest.raises(InputError, match=message):
            load_network(tmp_path / name)
    with pytest.raises(InputError, match="there is no file"):
        load_network("absent.graphml")


def test_a_table_of_links(from_links):
    network = from_links(
        "Links\nLink ID;From;To;Length (km);Speed (mph);Lanes;Type\na;1;2;1,5;60;3;\nb;2;1;1,5;20;;\nc;2;3;0,2;;;Trunk"
    )
    assert network.table().drop(columns="name").to_numpy().tolist() == [
        ["a", "motorway", 3, 1500, 97],
        ["b", "unclassified", 1, 1500, 32],
        ["c", "trunk", 2, 200, 80],
    ]
    assert np.transpose(network.turns).tolist() == [[0, 2], [1, 0]]
    placed = from_links("p,q,from_lat,from_lon,to_lat,to_lon\n1,2,45,0,45.01,0", columns={"from": "p", "to": "q"})
    assert placed["length"] == pytest.approx(1112, abs=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p,q\n1,2", "no column for 'from'.*--column"),
        ("from,to\n1,2", "need a length"),
        ("from,to,length\n1,2,50\n1,2,60", "two links are called '1-2'"),
        ("from,to,length\n1,2,50\n2,,60", "line 3: to is blank"),
        ("from,to,length\n1,2,50\n2,3,-6", "line 3: length must be"),
        ("from,to,length\n1,2,0.5\n2,3,1.2", "too short for metres"),
    ],
)
def test_bad_links(from_links, text, message):
    with pytest.raises(InputError, match=message):
        from_links(text)


class Overpass(BaseHTTPRequestHandler):
    """And Nominatim, which knows one place."""

    status = 200

    def answer(self, content):
        self.send_response(self.status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def do_GET(self):
        ring = [degrees(*corner) for corner in ((-950, -950), (950, -950), (950, 950), (-950, 950), (-950, -950))]
        place = {
            "geojson": {"type": "Polygon", "coordinates": [ring]},
            "boundingbox": [44, 46, -31, -29],
            "importance": 1,
        }
        self.answer([place | {"lat": 45, "lon": -30, "display_name": "Middle"}] if "Middle" in self.path else [])

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        town = made_up.district()
        nodes = [
            {
                "type": "node",
                "id": number,
                **dict(zip(("lon", "lat"), degrees(*place), strict=True)),
                "tags": town.node_tags[number],
            }
            for place, number in town.nodes.items()
        ]
        ways = [
            {"type": "way", "id": at, "nodes": ids, "tags": {key: str(each) for key, each in own.items()}}
            for at, (ids, own) in enumerate(town.ways, 1)
        ]
        self.answer({"elements": nodes + ways})

    def log_message(self, *arguments):
        pass


@pytest.fixture
def servers(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    with HTTPServer(("127.0.0.1", 0), Overpass) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield dict.fromkeys(("overpass", "nominatim"), f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


@pytest.mark.parametrize("place", ["Middle, St. Elsewhere", "bbox:-30.02,44.99,-29.98,45.01"])
def test_a_place_or_a_box_is_downloaded(district, servers, place, tmp_path):
    network = load_network(place, **servers)
    assert (sorted(network.roads.index), network.signals) == (sorted(district.roads.index), 4)
    assert [path.name for path in tmp_path.iterdir()] == ["cache"] and osmnx.settings.overpass_rate_limit


def test_downloads_that_fail(servers, monkeypatch):
    for place, message in (
        ("Atlantis", "no district of that name"),
        ("0,0,5,5", "may cover 2,500"),
        ("3,1,2,2", "west,south,east,north"),
        ("10,10,10.01,10.01", "no roads"),
    ):
        with pytest.raises(InputError, match=message):
            load_network(place, **servers)
    monkeypatch.setattr(Overpass, "status", 429)
    with pytest.raises(ConnectionError, match=r"could not download.*429"):
        load_network("-30.02,44.99,-29.98,45.01", **servers)


def test_a_road_of_several_ways_takes_each_in_its_own_direction_and_by_its_length(from_map):
    town = Map()
    town.way((0, 0), (580, 0), lanes=4, maxspeed=30, **{"lanes:forward": 3})
    town.way((600, 0), (580, 0), lanes=6, maxspeed=90, **{"lanes:backward": 5})
    network = from_map(town)
    assert network.roads[["lanes", "lanes_at_end"]].loc[["1-3", "3-1"]].to_numpy().tolist() == [[3, 5], [1, 1]]
    assert 3.6 * network["speed"] == pytest.approx(600 / (580 / 30 + 20 / 90), rel=0.001)


def test_an_extract_may_lack_nodes(district, tmp_path):
    cut = '<way id="900"><nd ref="1"/><nd ref="9000"/><tag k="highway" v="primary"/></way></osm>'
    (tmp_path / "m.osm").write_text((EXAMPLES / "district.osm").read_text().replace("</osm>", cut))
    assert load_network(tmp_path / "m.osm").table().equals(district.table())


def test_graphml_from_networkx(tmp_path):
    def load(scale, **attributes):
        graph = nx.Graph()
        graph.add_nodes_from([("a", {"x": 0.0, "y": 0.0}), ("b", {"x": 0.01 * scale, "y": 0.0})])
        graph.add_edge("a", "b", highway="primary", lanes=6, **attributes)
        nx.write_graphml(graph, tmp_path / "g.graphml")
        return load_network(tmp_path / "g.graphml")

    assert load(1).table()[["road", "lanes", "length_m"]].to_numpy().tolist() == [["a-b", 3, 1112], ["b-a", 3, 1112]]
    with pytest.raises(InputError, match="not degrees"):
        load(30_000)
    with pytest.raises(InputError, match="save the directed graph"):
        load(1, oneway=True)


def test_units_and_two_way_links(from_links):
    network = from_links(
        "from,to,length in kilometres,speed_ms,oneway\na,b,12,13.9,no\nb,c,1,30 mph,yes\nTotal,5,13,44,"
    )
    assert network.table()[["road", "length_m", "speed_kmh"]].to_numpy().tolist() == [
        ["a-b", 12_000, 50],
        ["b-c", 1000, 48],
        ["a-b back", 12_000, 50],
    ]
