import itertools
from dataclasses import replace

import numpy as np
import pytest

from crosslight.errors import InputError
from crosslight.junction import CROSS, PRESETS, Arm, Movement, Phase
from crosslight.junction.geometry import course, crossing
from crosslight.junction.tables import compile_tables, green_lanes, lane_table
from tests.helpers import HIGH_STREET, JUNCTIONS, LOPSIDED

NORTH, EAST = Movement("north"), Movement("east")


def test_cross_is_the_reference_junction():
    tables = compile_tables(CROSS)
    assert course(CROSS, NORTH) == pytest.approx((150, 150, 164.4, 314.4, 13.89, 13.89, 13.89))
    assert green_lanes(tables).tolist() == [[True, False, True, False], [False, True, False, True]]
    assert tables[0]["movements"]["conflicts"][:4].tolist() == [0b1010, 0b0101, 0b1010, 0b0101]


def test_lanes_of_one_arm_share_its_movement():
    lanes = lane_table(compile_tables(LOPSIDED))
    assert lanes["approach"].tolist() == [0, 0, 1, 2, 2, 3]
    assert lanes["movements"].tolist() == [1, 1, 2, 4, 4, 8]
    assert course(LOPSIDED, EAST).end == pytest.approx(200 + 2 * (2 * 3.2 + 4) + 60)


def test_the_cycle_takes_the_phases_that_serve_something_new():
    assert [len(PRESETS[name].phases) for name in ("protected-4", "protected-8")] == [4, 8]
    assert PRESETS["protected-8"].cycle == (0, 1, 2, 3)


def test_the_turn_across_traffic_yields_on_either_side_of_the_road():
    assert PRESETS["permissive"].yields_to["north", "left"] == {("south", "through"), ("south", "right")}
    assert HIGH_STREET.yields_to["north", "right"] >= {("south", "through")}
    assert HIGH_STREET.yields_to["north", "left"] == set()


@pytest.mark.parametrize("junction", JUNCTIONS, ids=lambda junction: junction.name)
def test_movements_conflict_exactly_where_their_paths_meet(junction):
    found = {movement: set() for movement in junction.movements}
    for one, other in itertools.permutations(junction.links, 2):
        nearest = np.linalg.norm(crossing(junction, one)[:, None] - crossing(junction, other), axis=2).min()
        if nearest < 1 and one.movement.approach != other.movement.approach:
            found[one.movement].add(other.movement)
    assert found == junction.conflicts


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"phases": (Phase((NORTH, EAST)), CROSS.phases[1])}, "priority green to both north through and east through"),
        ({"phases": (Phase((NORTH,), (EAST,)), Phase((EAST,), (NORTH,)), *CROSS.phases)}, "other way round"),
        ({"phases": (Phase((NORTH,)), CROSS.phases[1])}, "no phase serves south through"),
        ({"phases": (Phase((Movement("north", "left"),)), CROSS.phases[1])}, "north left"),
        ({"cycle": (0, 2)}, "phase of the cycle"),
        ({"cycle": (0,)}, "no phase of the cycle serves east"),
        ({"yellow": 0}, "yellow"),
        ({"starvation_limit": 12}, "starvation_limit"),
        ({"arms": (Arm("north"),)}, "three or four"),
        ({"arms": CROSS.arms[1:]}, "south through leads to the north arm"),
        ({"arms": (LOPSIDED.arms[0], *CROSS.arms[1:])}, "north through has 2 lanes"),
    ],
)
def test_unsafe_junctions_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        replace(CROSS, **change)
