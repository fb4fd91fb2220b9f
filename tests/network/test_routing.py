import networkx as nx
import numpy as np
import pytest

from crosslight.errors import InputError
from crosslight.network.routing import Router, find_nodes, travel_times
from crosslight.network.simulation import simulate
from crosslight.network.states import from_states
from crosslight.network.trips import route_trips, routed_weights
from tests.network.test_maps import dual_carriageways

FORK = "id,from,to,length,speed\nin,0,1,100,36\nshort,1,2,1000,36\nlong,1,2,1500,36\nout,2,3,100,36\nisland,8,9,50,36"


def test_routes_follow_the_line_graph_and_cost_what_networkx_finds_on_it(district):
    rng = np.random.default_rng(0)
    router, graph = Router(district, rng.random(len(district))), nx.DiGraph()
    graph.add_weighted_edges_from(
        (one, other, router.times[other]) for one, other in np.transpose(district.turns).tolist()
    )
    for road, (start, end) in enumerate(district.roads[["start", "end"]].to_numpy().tolist()):
        graph.add_weighted_edges_from([(("from", start), road, router.times[road]), (road, ("to", end), 0)])
    origins, destinations = rng.permutation(len(district.nodes))[:56].reshape(2, -1).repeat(4, axis=1)
    destinations = rng.permutation(destinations)
    for origin, destination, (seconds, roads) in zip(
        origins, destinations, router.routes(origins, destinations), strict=True
    ):
        assert seconds == pytest.approx(nx.dijkstra_path_length(graph, ("from", origin), ("to", destination)))
        assert seconds == pytest.approx(
            nx.path_weight(graph, [("from", origin), *roads.tolist(), ("to", destination)], "weight")
        )


def test_a_route_is_planned_again_when_the_states_change(from_links, tmp_path):
    network = from_links(FORK)
    router = Router(network)
    assert (router.route("0", "3").seconds, router.route("0", "3").roads.tolist()) == (120, [0, 1, 3])
    rows = ["2024-05-13 08:00,short,0,40", "2024-05-13 08:15,short,2,10", "2024-05-14 08:00,short,0,60"]
    (tmp_path / "states.csv").write_text("\n".join(["timestamp,station,level,speed", *rows]))
    for minute, date, roads in ((10, "2024-05-13", [0, 1, 3]), (20, "2024-05-13", [0, 2, 3]), (10, None, [0, 1, 3])):
        router.update(from_states(network, tmp_path, None, 8 * 3600 + 60 * minute, date, np.zeros(5))[0])
        assert router.route("0", "3").roads.tolist() == roads
    with pytest.raises(InputError, match="no station has a state at 2024-05-14 08:20"):
        from_states(network, tmp_path, None, 30_000, None, np.zeros(5))


def test_places_and_what_cannot_be_reached(district, from_links):
    assert find_nodes(district, "j1") == find_nodes(district, "45.0001, -30") == find_nodes(district, "33")
    assert travel_times(district)[district.green < 1].min() > 220 / 13.9 + 4
    for place, message in (("-30,45", "km from the nearest road"), ("J9", "J1 to J4"), ("x", "no node 'x'")):
        with pytest.raises(InputError, match=message):
            find_nodes(district, place)
    router = Router(from_links(FORK))
    assert router.route("1", "1").roads.size == 0
    for ends in (("3", "0"), ("0", "9")):
        with pytest.raises(InputError, match="no road leads from"):
            router.route(*ends)


def test_an_origin_destination_table_sets_the_turning_shares(from_links, tmp_path):
    network = from_links("from,to,length\n0,1,500\n1,2,500\n1,3,500\n8,9,500")
    (tmp_path / "od.csv").write_text("Origin;Destination;Trips\n0;2;300\n0;3;100\n0;9;50\n1;1;5")
    table, routes = route_trips(Router(network), tmp_path / "od.csv")
    np.testing.assert_array_equal(table["km"], [1, 1, np.nan, 0])
    turning = simulate(network, weights=routed_weights(network, routes, table["trips"]), minutes=240).turning
    assert turning[:, 0] / turning.sum(axis=1) == pytest.approx(0.75, abs=0.01)
    (tmp_path / "od.csv").write_text("from,to,persons\n0,2,300")
    with pytest.raises(InputError, match="if 'persons' holds the number of trips"):
        route_trips(Router(network), tmp_path / "od.csv")


def test_a_route_from_a_junction_starts_at_the_best_of_its_nodes(from_map):
    network = from_map(dual_carriageways(1))
    ends = network.nodes.index[network["end"][network.dead_ends]]
    assert [len(Router(network).route("J1", end).roads) for end in ends] == [1] * 4
