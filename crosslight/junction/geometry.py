"""Where things are: metres from the junction's centre, x to the east and y to the south, as in a picture.

The cameras and the scene both place vehicles with this.
"""

import math

import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import inline, kernel
from crosslight.junction.description import APPROACHES, LANE_WIDTH, TURNS, Junction, Movement

VEHICLE_WIDTH = 1.8  # m
SPACING = 0.5  # m between a path's points

Point = NDArray[np.float64]
Paths = NDArray[np.float32]  # [lane, turn, point, xy]; point n lies n × SPACING from the start of the lane


def on_arm(junction: Junction, arm: str, distance: float, offset: float) -> Point:
    """`distance` from the centre along an arm, and `offset` from its middle towards the incoming kerb."""
    outward = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)][APPROACHES.index(arm)], float)
    return distance * outward + offset * np.array([outward[1], -outward[0]])


def paths(junction: Junction) -> Paths:
    """The line that a vehicle's front follows, for each lane and each turn that it allows."""
    lines = {}
    lanes = [(arm, place) for arm in junction.arms for place in range(arm.lanes)]
    for lane, (arm, place) in enumerate(lanes):
        exit_arm = junction.arm(Movement(arm.name).exit)
        offset = (arm.lanes - place - 0.5) * LANE_WIDTH
        lines[lane, 0] = np.array(
            [
                on_arm(junction, arm.name, junction.setback(arm.name) + arm.length, offset),
                on_arm(junction, exit_arm.name, junction.setback(exit_arm.name) + exit_arm.length, -offset),
            ]
        )
    travelled = {key: np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()] for key, line in lines.items()}
    marks = np.arange(0, max(each[-1] for each in travelled.values()), SPACING)
    points = np.zeros((len(lanes), len(TURNS), len(marks), 2), np.float32)
    for key, line in lines.items():
        direction = (line[-1] - line[-2]) / math.dist(line[-1], line[-2])
        line, along = (
            np.vstack([line, line[-1] + marks[-1] * direction]),
            np.r_[travelled[key], travelled[key][-1] + marks[-1]],
        )
        points[key] = np.transpose([np.interp(marks, along, axis) for axis in line.T])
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
