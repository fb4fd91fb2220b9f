"""Where things are: metres from the junction's centre, x to the east and y to the south, as in a picture.

The cameras and the scene both place vehicles with this.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import inline, kernel
from crosslight.junction.description import Junction
from crosslight.junction.links import Link
from crosslight.junction.parts import APPROACHES, LANE_WIDTH, TURNS, Movement
from crosslight.lines import distances

VEHICLE_WIDTH = 1.8  # m
LATERAL_ACCELERATION = 5.5  # m/s² in a turn, which sets its speed
WAITING_DEPTH = 4.0  # m past the stop line at which a turn across traffic waits for its gap
SPACING = 0.5  # m between a path's points

Point = NDArray[np.float64]
Paths = NDArray[np.float32]  # [lane, turn, point, xy]; point n lies n × SPACING from the start of the lane


def outward(arm: str) -> Point:
    return np.array([(0, -1), (1, 0), (0, 1), (-1, 0)][APPROACHES.index(arm)], float)


def on_arm(junction: Junction, arm: str, distance: float, offset: float) -> Point:
    """`distance` from the centre along an arm, and `offset` from its dividing line towards the incoming kerb.

    The whole road is centred on its axis, so that opposite turning lanes face each other.
    """
    along, side = outward(arm), 1 if junction.driving_side == "right" else -1
    offset -= (len(junction.arm(arm).lanes) - junction.arm(arm).exit_lanes) * LANE_WIDTH / 2
    return distance * along + side * offset * np.array([along[1], -along[0]])


def _ends(junction: Junction, link: Link, beyond_in: float = 0, beyond_out: float = 0) -> tuple[Point, Point]:
    """The link's stop line and the start of its exit lane, or points so many metres further out."""
    start, end = link.movement.approach, link.movement.exit
    return (
        on_arm(junction, start, junction.setback(start) + beyond_in, (link.from_lane + 0.5) * LANE_WIDTH),
        on_arm(junction, end, junction.setback(end) + beyond_out, -(link.to_lane + 0.5) * LANE_WIDTH),
    )


def crossing(junction: Junction, link: Link) -> NDArray[np.float64]:
    """Points across the box: a quarter of an ellipse for a turn, and an S where a through lane shifts."""
    start, end = _ends(junction, link)
    heading, share = -outward(link.movement.approach), np.linspace(0, 1, 33)[:, None]
    ahead = heading * ((end - start) @ heading)
    aside = end - start - ahead
    if link.movement.turn == "through":
        return start + share * ahead + aside * (1 - np.cos(np.pi * share)) / 2
    return start + ahead * np.sin(np.pi / 2 * share) + aside * (1 - np.cos(np.pi / 2 * share))


class Course(NamedTuple):
    """A movement from end to end, in metres from the start of its approach. All its lanes share these."""

    stop_line: float
    hold: float  # where it waits for conflicting vehicles
    exit_start: float
    end: float
    approach_speed: float  # m/s
    crossing_speed: float
    exit_speed: float


def course(junction: Junction, movement: Movement) -> Course:
    arm, exit_arm = junction.arm(movement.approach), junction.arm(movement.exit)
    box = float(
        np.mean([distances(crossing(junction, link))[-1] for link in junction.links if link.movement == movement])
    )
    speed = (arm.speed + exit_arm.speed) / 2
    if movement.turn != "through":
        speed = min(speed, math.sqrt(LATERAL_ACCELERATION * box / (math.pi / 2)))
    waits_inside = movement.turn == junction.far_turn and bool(junction.yields_to[movement])
    hold, exit_start = arm.length + WAITING_DEPTH * waits_inside, arm.length + round(box, 2)
    speed = speed if speed == arm.speed else round(speed, 2)  # one limit from end to end stays exactly that
    return Course(arm.length, hold, exit_start, exit_start + exit_arm.length, arm.speed, speed, exit_arm.speed)


@functools.lru_cache(maxsize=16)
def paths(junction: Junction) -> Paths:
    """The line that a vehicle's front follows, for each lane and each turn that it allows."""
    courses = {movement: course(junction, movement) for movement in junction.movements}
    marks = np.arange(0, max(each.end for each in courses.values()), SPACING)
    points = np.zeros((junction.links[-1].lane + 1, len(TURNS), len(marks), 2), np.float32)
    for link in junction.links:
        way, box = courses[link.movement], crossing(junction, link)
        start, end = _ends(junction, link, way.stop_line, marks[-1])
        inside = way.stop_line + distances(box) / distances(box)[-1] * (way.exit_start - way.stop_line)
        along, line = np.r_[0, inside, way.exit_start + marks[-1]], np.vstack([start, box, end])
        points[link.lane, TURNS.index(link.movement.turn)] = np.transpose(
            [np.interp(marks, along, axis) for axis in line.T]
        )
    return points


@inline
def _point(path: NDArray[np.float32], position: float) -> tuple[float, float]:
    """Straight on beyond either end."""
    index = min(max(int(position / SPACING), 0), len(path) - 2)
    share = position / SPACING - index
    x, y = path[index, 0], path[index, 1]
    return x + share * (path[index + 1, 0] - x), y + share * (path[index + 1, 1] - y)


@inline
def pose(path: NDArray[np.float32], position: float, length: float) -> tuple[float, float, float, float]:
    """A vehicle's centre and the unit vector of its heading. Both its ends are on the path."""
    front_x, front_y = _point(path, position)
    rear_x, rear_y = _point(path, position - length)
    chord = math.sqrt((front_x - rear_x) ** 2 + (front_y - rear_y) ** 2)
    return (front_x + rear_x) / 2, (front_y + rear_y) / 2, (front_x - rear_x) / chord, (front_y - rear_y) / chord


@kernel
def poses(
    points: Paths,
    lanes: NDArray[np.int64],
    turns: NDArray[np.int64],
    positions: NDArray[np.float64],
    lengths: NDArray[np.float64],
) -> NDArray[np.float64]:
    """`pose` for a list of vehicles."""
    out = np.empty((len(lanes), 4))
    for index in range(len(lanes)):
        out[index] = pose(points[lanes[index], turns[index]], positions[index], lengths[index])
    return out
