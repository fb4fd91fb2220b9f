import pytest

from crosslight.agents.baselines import Fixed
from crosslight.envs.metrics import trips
from crosslight.errors import InputError
from crosslight.junction import PRESETS, make_junction
from tests.helpers import HIGH_STREET, finish, started, write_cityflow

TEE = """
arms:
  east: {lanes: [left, through]}
  south: {lanes: [left+right]}
  west: {lanes: [through+right]}
phases:
  - [east through, west]
  - east
  - green: [south]
"""
TYPED = """
Arms:
  West: {Lanes: [[T, R]], Speed: 50 km/h, length: 150m}
  EAST: {lanes: [L, Straight], speed: "13.89"}
  south: {lanes: left & right, exit_lanes: 1}
phases:
  - Green: [East Through, west through/right]
  - [east through, east left]
  - south
Driving_side: Right
yellow: 3 s
all_red: "2"
"""


def read(tmp_path, text):
    (tmp_path / "tee.yaml").write_text(text)
    return make_junction(tmp_path / "tee.yaml")


@pytest.mark.parametrize("text", [TEE, TYPED])
def test_a_file_gives_the_junction_that_it_describes(tmp_path, text):
    assert read(tmp_path, text) == PRESETS["tee"]


def test_the_example_has_its_units_and_exit_lanes():
    assert [(arm.speed, arm.exit_lanes) for arm in HIGH_STREET.arms] == [(13.41, 1), (17.88, 2), (8.94, 1), (17.88, 2)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("- east\n", "- [east, west]\n", "phase 1 gives priority green to both east left and west through"),
        ("  - east\n", "", "no phase serves east left"),
        ("green: [south]", "green: [south through]", "south through"),
        ("green: [south]", "green: [north]", "phase 2: unknown arm 'north'"),
        ("green: [south]", "gren: [south]", "did you mean 'green'"),
        ("[left, through]", "[through, left]", "cross each other"),
        ("{lanes: [left, through]}", "\n    lanes: left, through", "must list each lane's turns"),
        ("[left, through]", "2", "must list each lane's turns"),
        ("[left+right]", "[left+through]", "south through leads to the north arm"),
        ("[left+right]}", "[left+right], speed: 50}", r"speed on the south arm \(m/s\)"),
        ("[left+right]}", "[left+right], speed: 9 knots}", "unit of speed"),
        ("phases:", "yelow: 3\nphases:", "did you mean 'yellow'"),
        ("phases:", "driver: {tau: 0}\nphases:", "tau"),
    ],
)
def test_bad_junction_files_name_the_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"tee\.yaml: .*{message}"):
        read(tmp_path, TEE.replace(old, new))


def test_a_roadnet_becomes_arms_and_phases_without_its_clearance(tmp_path):
    junction = make_junction(write_cityflow(tmp_path)["junction"])
    assert [(arm.name, arm.length, arm.speed) for arm in junction.arms[:2]] == [
        ("north", 190, 11.11),
        ("east", 290, 11.11),
    ]
    assert junction.arm("west").lanes == (("left",), ("through", "right"))
    assert (len(junction.phases), junction.yellow, junction.all_red) == (4, 3, 3)
    assert junction.phases[1] == ((("north", "through"), ("south", "through")), (("west", "right"),))


def test_a_two_phase_roadnet_ranks_its_yielding_turns(tmp_path):
    def narrow(net, flows):
        for road in net["roads"]:
            road["lanes"] = road["lanes"][:1]
        stages = ([], [0, 1, 4, 5, 8], [2, 3, 6, 7])
        net["intersections"][0]["trafficLight"]["lightphases"] = [
            {"time": 5, "availableRoadLinks": each} for each in stages
        ]

    yields_to = make_junction(write_cityflow(tmp_path, narrow)["junction"]).yields_to
    assert (yields_to["west", "right"], yields_to["east", "left"]) == ({("east", "left")}, {("west", "through")})


def test_settings_that_a_flow_file_would_ignore_are_refused(tmp_path):
    files = write_cityflow(tmp_path)
    for setting in ({"heavy_share": 0.5}, {"turns": {"left": 0.5}}):
        with pytest.raises(InputError, match="would change nothing"):
            started(junction=files["junction"], demand={"name": files["demand"], **setting})


def test_a_flow_file_brings_its_vehicles_and_their_parameters(tmp_path):
    batch = started(**write_cityflow(tmp_path), decision_interval=1, drain_seconds=400, keep_trips=True)
    finish(batch, Fixed())
    log, kinds = trips(batch.traffic.state, 0), batch.traffic.state.kinds[0]
    assert batch.horizons == 101
    assert log["arrival"].tolist() == [0, 12, 25, 37, 50, 62, 75, 87, 100, 7]
    assert [str(batch.junction.movements[each]) for each in log["movement"][-2:]] == ["south through", "west left"]
    assert kinds["length"][log["kind"]].tolist() == [9] * 9 + [4]
    assert (kinds["tau"][1], kinds["acceleration"][1]) == (2, 2)
    free = log["travel_time"][0] - log["delay"][0]
    assert free == pytest.approx((190 + 20.8 + 190) / 10, abs=1)  # at its own top speed, not the road's


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda net, flows: net["intersections"][1].update(virtual=False), r"2 junctions \(c, n\)"),
        (lambda net, flows: net.pop("roads"), "not a CityFlow roadnet: 'roads' is missing"),
        (lambda net, flows: flows[0].update(route=["nc", "cw"]), "north right"),
        (lambda net, flows: flows[0].update(route=["nc", "cn"]), "U-turn"),
        (lambda net, flows: flows[0].update(route=["x", "cn"]), "'x' is not a road into"),
        (lambda net, flows: flows[1].update(interval=0), "flow 1: interval"),
        (lambda net, flows: flows[1].update(interval=0.01, endTime=-1), "5,000,000"),
        (lambda net, flows: flows[1].pop("vehicle"), "'vehicle' is missing"),
    ],
)
def test_bad_cityflow_files_name_the_cause(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        started(**write_cityflow(tmp_path, change))


def test_cityflow_files_in_the_wrong_place_are_refused(tmp_path):
    files = write_cityflow(tmp_path)
    with pytest.raises(InputError, match="needs its roadnet"):
        started(demand=files["demand"])
    with pytest.raises(InputError, match="not a CityFlow flow file"):
        started(demand=files["junction"])
    with pytest.raises(InputError, match="not a CityFlow roadnet"):
        started(junction=files["demand"])
