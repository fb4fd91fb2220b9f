from dataclasses import replace

import pytest

from crosslight.errors import InputError
from crosslight.junction import CROSS, Arm, Movement
from crosslight.junction.tables import compile_tables, green_lanes, lane_table
from tests.helpers import LOPSIDED


def test_cross_compiles_to_the_reference_junction():
    tables = compile_tables(CROSS)
    lanes = lane_table(tables)
    assert lanes["stop_line"].tolist() == [150] * 4
    assert lanes["end"] - lanes["exit_start"] == pytest.approx(150)
    assert lanes["speed"] == pytest.approx(13.89)
    assert green_lanes(tables).tolist() == [[True, False, True, False], [False, True, False, True]]
    assert tables[0]["movements"]["conflicts"][:4].tolist() == [0b1010, 0b0101, 0b1010, 0b0101]


def test_lanes_of_one_arm_share_its_movement():
    lanes = lane_table(compile_tables(LOPSIDED))
    assert lanes["approach"].tolist() == [0, 0, 1, 2, 2, 3]
    assert lanes["movements"].tolist() == [1, 1, 2, 4, 4, 8]
    assert lanes["end"][2] == pytest.approx(200 + 2 * (2 * 3.2 + 4) + 60)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"phases": ((Movement("north"), Movement("east")), CROSS.phases[1])}, "north through and east through"),
        ({"phases": ((Movement("north"),), CROSS.phases[1])}, "serves south through"),
        ({"phases": ((Movement("north", "left"),), CROSS.phases[1])}, "north left"),
        ({"cycle": (0, 2)}, "phase of the cycle"),
        ({"yellow": 0}, "yellow"),
        ({"starvation_limit": 12}, "starvation_limit"),
        ({"arms": (Arm("north"),)}, "needs the arms"),
    ],
)
def test_unsafe_junctions_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        replace(CROSS, **change)
