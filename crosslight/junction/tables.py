"""A junction compiled into the tables that drive the kernel.

The tables are one fixed-size record, so that every junction shares the same machine code. A set of movements is
a bit mask. A *track* holds vehicles in single file: an incoming lane with the box beyond it, or an exit lane.
Where all traffic goes straight on at one speed, a lane's track runs to the very end, and there are no others.
"""

import functools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from crosslight.junction.arrivals import ANY_TURN, ROUTES, TURN_CODES
from crosslight.junction.description import MAX_PHASES, Junction
from crosslight.junction.geometry import Course, course
from crosslight.junction.parts import APPROACHES, MAX_LANES_PER_ARM, TURNS, Movement

MAX_LANES = len(APPROACHES) * MAX_LANES_PER_ARM
MAX_MOVEMENTS = 16  # twelve, padded to a vector so that the kernel can look values up by movement
ABSENT, IGNORED = -1, -2  # a route that the junction lacks; unspecific traffic on an arm that it lacks

LANE = np.dtype(
    [
        ("approach", "i4"),
        ("movements", "i4"),
        ("stop_line", "f4"),  # m from the start of the lane
        ("speed", "f4"),  # m/s
        ("conflicts", "i4"),  # with any of its movements
        ("exit_track", "i4", (MAX_MOVEMENTS,)),
    ]
)
_WHOLE = ("turn", "conflicts", "yields_to", "phase", "first_lane", "lane_count")
# For each movement. Its `phase` is the one of the cycle that relieves it when it starves.
MOVEMENTS = np.dtype(
    [(name, "i4", (MAX_MOVEMENTS,)) for name in _WHOLE] + [(name, "f4", (MAX_MOVEMENTS,)) for name in Course._fields]
)
COUNTS = ("lane_count", "track_count", "movement_count", "phase_count", "cycle_count")
TIMINGS = ("yellow", "all_red", "min_green", "starvation_limit")
TABLES = np.dtype(
    [
        ("movements", MOVEMENTS),
        ("lanes", LANE, (MAX_LANES,)),
        ("phases", "i4", (MAX_PHASES,)),
        ("movement_of", "i4", (len(ROUTES),)),
        *((name, "i4") for name in (*COUNTS, *TIMINGS)),
    ]
)


@functools.lru_cache(maxsize=16)
def compile_tables(junction: Junction) -> NDArray[np.void]:
    """An array that holds one `TABLES` record."""
    movements, tables = junction.movements, np.zeros(1, TABLES)
    record, courses = tables[0], [course(junction, movement) for movement in movements]

    def mask(chosen: Iterable[Movement]) -> int:
        return sum(1 << movements.index(movement) for movement in set(chosen))

    for index, (movement, way) in enumerate(zip(movements, courses, strict=True)):
        lanes = [link.lane for link in junction.links if link.movement == movement]
        serving = [phase for phase in junction.cycle if movement in junction.phases[phase].movements]
        relief = min(serving, key=lambda phase: movement in junction.phases[phase].yielding)
        turn = TURNS.index(movement.turn)
        foes = mask(junction.conflicts[movement]), mask(junction.yields_to[movement])
        for name, value in zip(
            (*_WHOLE, *Course._fields), (turn, *foes, relief, lanes[0], len(lanes), *way), strict=True
        ):
            record["movements"][name][index] = value

    lane_count = junction.links[-1].lane + 1
    exits = sorted({(link.movement.exit, link.to_lane) for link in junction.links})
    if all(each.turn == "through" for each in movements) and all(
        way.approach_speed == way.exit_speed for way in courses
    ):
        exits = []
    for link in junction.links:
        lane, arm = record["lanes"][link.lane], junction.arm(link.movement.approach)
        lane["approach"], lane["stop_line"], lane["speed"] = APPROACHES.index(arm.name), arm.length, arm.speed
        lane["movements"] |= mask([link.movement])
        lane["conflicts"] |= mask(junction.conflicts[link.movement])
        if exits:
            lane["exit_track"][movements.index(link.movement)] = lane_count + exits.index(
                (link.movement.exit, link.to_lane)
            )

    record["movement_of"] = [movements.index(route) if route in movements else ABSENT for route in ROUTES]
    for routes in record["movement_of"].reshape(-1, TURN_CODES):  # right for an approach with one movement or none
        routes[ANY_TURN] = routes.max() if routes.max() >= 0 else IGNORED
    record["phases"][: len(junction.phases)] = [mask(phase.movements) for phase in junction.phases]
    counts = lane_count, lane_count + len(exits), len(movements), len(junction.phases), len(junction.cycle)
    for name, value in zip((*COUNTS, *TIMINGS), (*counts, *(getattr(junction, name) for name in TIMINGS)), strict=True):
        record[name] = value
    return tables


def lane_table(tables: NDArray[np.void]) -> NDArray[np.void]:
    """The `LANE` records that are in use."""
    return tables[0]["lanes"][: tables[0]["lane_count"]]


def green_lanes(tables: NDArray[np.void]) -> NDArray[np.bool_]:
    """[phase, lane]: whether the phase serves a movement of the lane."""
    return tables[0]["phases"][: tables[0]["phase_count"], None] & lane_table(tables)["movements"] != 0
