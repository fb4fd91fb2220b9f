"""A junction compiled into the tables that drive the kernel.

The tables are one fixed-size record, so that every junction shares the same machine code.
A set of movements is a bit mask. A lane runs from the start of an approach to the end of the exit arm.
"""

from collections.abc import Iterable
from dataclasses import astuple, fields

import numpy as np
from numpy.typing import NDArray

from crosslight.junction.arrivals import ROUTES
from crosslight.junction.description import APPROACHES, MAX_LANES_PER_ARM, MAX_PHASES, TURNS, Driver, Junction, Movement

MAX_LANES = len(APPROACHES) * MAX_LANES_PER_ARM
MAX_MOVEMENTS = len(ROUTES)

LANE = np.dtype(
    [
        ("approach", "i4"),
        ("movements", "i4"),
        ("stop_line", "f4"),  # m from the start of the lane
        ("exit_start", "f4"),  # where the exit arm begins
        ("end", "f4"),
        ("speed", "f4"),  # m/s
    ]
)
MOVEMENT = np.dtype(
    [
        ("approach", "i4"),
        ("turn", "i4"),
        ("conflicts", "i4"),
        ("phase", "i4"),  # the phase of the cycle that relieves it when it starves
        ("first_lane", "i4"),
        ("lane_count", "i4"),
    ]
)
TIMINGS = ("yellow", "all_red", "min_green", "starvation_limit")
TABLES = np.dtype(
    [
        ("lanes", LANE, (MAX_LANES,)),
        ("movements", MOVEMENT, (MAX_MOVEMENTS,)),
        ("phases", "i4", (MAX_PHASES,)),
        ("movement_of", "i4", (len(ROUTES),)),  # for each route; -1 where the junction lacks it
        ("driver", [(field.name, "f4") for field in fields(Driver)]),
        *((name, "i4") for name in ("lane_count", "movement_count", "phase_count", "cycle_count", *TIMINGS)),
    ]
)


def compile_tables(junction: Junction) -> NDArray[np.void]:
    """An array that holds one `TABLES` record."""
    movements = junction.movements

    def mask(chosen: Iterable[Movement]) -> int:
        return sum(1 << movements.index(movement) for movement in set(chosen))

    tables = np.zeros(1, TABLES)
    record = tables[0]
    record["movement_of"] = -1
    lane_count = 0
    for index, movement in enumerate(movements):
        arm = junction.arm(movement.approach)
        approach, turn = APPROACHES.index(movement.approach), TURNS.index(movement.turn)
        exit_start = arm.length + junction.setback(arm.name) + junction.setback(movement.exit)
        end = exit_start + junction.arm(movement.exit).length
        lane = (approach, mask([movement]), arm.length, exit_start, end, arm.speed)
        record["lanes"][lane_count : lane_count + arm.lanes] = lane
        relief = next(phase for phase in junction.cycle if movement in junction.phases[phase])
        conflicts = mask(filter(movement.crosses, movements))
        record["movements"][index] = (approach, turn, conflicts, relief, lane_count, arm.lanes)
        record["movement_of"][ROUTES.index(movement)] = index
        lane_count += arm.lanes
    record["phases"][: len(junction.phases)] = [mask(phase) for phase in junction.phases]
    record["driver"] = astuple(junction.driver)
    record["lane_count"], record["movement_count"] = lane_count, len(movements)
    record["phase_count"], record["cycle_count"] = len(junction.phases), len(junction.cycle)
    for name in TIMINGS:
        record[name] = getattr(junction, name)
    return tables


def lane_table(tables: NDArray[np.void]) -> NDArray[np.void]:
    """The `LANE` records that are in use."""
    return tables[0]["lanes"][: tables[0]["lane_count"]]


def green_lanes(tables: NDArray[np.void]) -> NDArray[np.bool_]:
    """(phase, lane): whether the phase serves a movement of the lane."""
    phases = tables[0]["phases"][: tables[0]["phase_count"]]
    return (phases[:, None] & lane_table(tables)["movements"]) != 0
