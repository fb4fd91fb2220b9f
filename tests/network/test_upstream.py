import cmath
import math

import numpy as np
import pytest

from crosslight.errors import InputError
from crosslight.junction import make_junction
from crosslight.junction.yaml_file import to_yaml
from crosslight.network.junctions import find_site
from crosslight.network.simulation import simulate
from crosslight.network.upstream import demand_of, junction_of, junctions_table
from examples.district import Map
from tests.helpers import HIGH_STREET, LOPSIDED
from tests.network.test_maps import dual_carriageways


def star(*arms):
    """Roads at these bearings from a junction with lights. An arm is a bearing, or one and tags."""
    town = Map()
    town.light((0, 0))
    for bearing, tags in (each if isinstance(each, tuple) else (each, {}) for each in arms):
        end = 200 * cmath.exp(1j * math.radians(90 - bearing))
        town.way((end.real, end.imag), (0, 0), **({"highway": "secondary", "name": str(bearing)} | tags))
    return town


@pytest.mark.parametrize("junction", [HIGH_STREET, LOPSIDED], ids=lambda each: each.name)
def test_a_written_junction_reads_back(junction, tmp_path):
    (tmp_path / "j.yaml").write_text(to_yaml(junction))
    assert make_junction(tmp_path / "j.yaml") == junction


def test_arms_get_the_maps_lanes_speeds_and_one_way_roads(from_map):
    town = star(
        (25, {"lanes": 6, "maxspeed": "40 mph"}), (110, {"oneway": "-1"}), 200, (300, {"oneway": "yes", "lanes": 2})
    )
    junction = junction_of(find_site(from_map(town, driving_side="left"), "J1"))
    assert [(arm.name, arm.lanes, arm.exit_lanes) for arm in junction.arms] == [
        ("north", (("left", "through"), ("through",), ("through",)), 3),
        ("east", (), 2),
        ("south", (("through", "right"),), 3),
        ("west", (("left", "through"), ("through", "right")), 0),
    ]
    assert (junction.arms[0].speed, junction.arms[0].length, junction.driving_side) == (17.88, 200, "left")
    assert [len(phase.yielding) for phase in junction.phases] == [1, 0] and junction.yields_to["south", "right"]


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ((0, 70, 140, 210, 280), "it has 5 arms"),
        ((0, 35, 70), "too sharp"),
        ((0, 20, 90, 180, 270), "less than 30° apart"),
        ((0, (90, {"oneway": "-1"}), (180, {"oneway": "-1"})), "nothing to control"),
    ],
)
def test_what_the_emulator_cannot_represent(from_map, arms, message):
    network = from_map(star(*arms))
    with pytest.raises(InputError, match=f"cannot represent J1.*{message}"):
        junction_of(find_site(network, "1"))
    assert not junctions_table(network)["usable"].any()


def test_any_three_or_four_roads_give_a_junction_or_a_reason(from_map):
    rng, usable = np.random.default_rng(0), 0
    for _ in range(30):
        bearings = rng.uniform(0, 360) + rng.permutation(4)[: rng.integers(3, 5)] * 90 + rng.normal(0, 12)
        arms = [
            (each, {"lanes": rng.integers(1, 9), "oneway": rng.choice(["no", "no", "yes", "-1"])}) for each in bearings
        ]
        (row,) = junctions_table(from_map(star(*arms), driving_side=str(rng.choice(["left", "right"])))).to_dict(
            "records"
        )
        assert row["usable"] or "nothing to control" in row["layout"]
        usable += row["usable"]
    assert usable > 20


def test_the_demand_is_what_leaves_each_approach_also_across_inner_roads(from_map):
    network = from_map(dual_carriageways(1))
    site, day = find_site(network, "J1"), simulate(network, minutes=60)
    demand = demand_of(site, day).groupby(["approach", "turn"])["flow"].sum().unstack()
    assert demand.sum(axis=1).tolist() == pytest.approx(0.96 * day.flow[:, site.entering].sum(axis=0), rel=0.01)
    assert (demand["right"] / demand["through"]).tolist() == pytest.approx(
        [2] * 4, rel=0.02
    )  # a half; a half of the rest
    assert (demand["through"] / demand["left"]).tolist() == pytest.approx([2] * 4, rel=0.02)
