"""The line along which a vehicle drives through a junction of a CARLA map, and where on it a vehicle is."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from crosslight.envs.backends.carla.opendrive import LEAD_IN, OVERRUN, OVERRUN_SECONDS
from crosslight.junction.geometry import SPACING, Course
from crosslight.lines import distances, turn_between

STRIDE = 1.0  # m between waypoints
LOOK_AHEAD = 20.0  # m, to tell the branches of a fork apart
STRAIGHT = 45  # degrees; where no branch of a fork turns less, the road ends
PAST_FORK = 10  # waypoints from the end of a junction to the point that steers a vehicle through it
INSIDE = 1.0  # m into the junction, where a turn across traffic waits
HALF_A_CAR = 3.0  # m

Waypoint = Any


def _follow(waypoint: Waypoint, direction: str, metres: float, own_junction: int) -> Iterator[Waypoint]:
    """Along a lane, by its method `next` or `previous`, and straight across other junctions."""

    def bend(branch: Waypoint) -> float:
        yaws = [each.transform.rotation.yaw for each in getattr(branch, direction)(LOOK_AHEAD) or [branch]]
        return min(abs(turn_between(waypoint.transform.rotation.yaw, yaw)) for yaw in yaws)

    for step in range(math.ceil(metres / STRIDE)):
        branches = getattr(waypoint, direction)(STRIDE)
        if not branches:
            return
        best = min(branches, key=bend) if len(branches) > 1 else branches[0]
        entering = best.is_junction and not waypoint.is_junction
        if entering and (bend(best) > STRAIGHT or (best.junction_id == own_junction and step)):
            return
        yield (waypoint := best)


def _place(waypoint: Waypoint) -> tuple[float, float, float]:
    location = waypoint.transform.location
    return location.x, location.y, location.z


def across(entry: Waypoint) -> list[Waypoint]:
    """From a lane's entry into a junction to the first waypoint beyond, over any number of lane sections."""
    waypoints = [entry]
    while waypoints[-1].junction_id == entry.junction_id and (following := waypoints[-1].next(STRIDE)):
        waypoints.append(following[0])
    return waypoints


class Way:
    """Positions are metres along a `Course`, whose stop line lies where the light stops vehicles.

    A town's roads can be shorter than the arms: trips then run from a later `start` to an earlier `end`.
    """

    def __init__(self, entry: Waypoint, course: Course, stops: list[Waypoint]) -> None:
        """`entry` is the lane's first waypoint in the junction, and `stops` are those of its approach's lights."""
        box, overrun = across(entry), OVERRUN + OVERRUN_SECONDS * course.exit_speed
        before = [*_follow(entry, "previous", course.stop_line + LEAD_IN, entry.junction_id)][::-1]
        after = _follow(box[-1], "next", course.end - course.exit_start + overrun, entry.junction_id)
        waypoints = [*before, *box, *after]
        places = np.array([_place(each) for each in waypoints])
        along = distances(places[:, :2])
        points = np.transpose([np.interp(np.arange(0, along[-1], SPACING), along, axis) for axis in places.T])
        headings = np.gradient(points[:, :2], axis=0)
        self._points = np.hstack([points, headings / np.hypot(*headings.T)[:, None]]).tolist()

        self._first = 0.0  # the position of the first point
        inside = float(along[len(before)])
        self._first = course.stop_line - min([inside, *(self.locate(*_place(each)[:2], inside)[0] for each in stops)])
        entering, leaving = self._first + inside, self._first + float(along[len(before + box) - 1])
        self.course = course._replace(
            hold=course.hold if course.hold == course.stop_line else entering + INSIDE, exit_start=leaving
        )
        self.start = max(self._first + HALF_A_CAR, 0)
        self.end = max(min(course.end, self._first + along[-1] - overrun), leaving)
        exits = [
            at for at in range(1, len(waypoints)) if waypoints[at - 1].is_junction and not waypoints[at].is_junction
        ]
        self.steering = [_place(waypoints[min(at + PAST_FORK, len(waypoints) - 1)]) for at in exits]

    def _nearest(self, position: float) -> int:
        return min(max(round((position - self._first) / SPACING), 0), len(self._points) - 1)

    def locate(self, x: float, y: float, guess: float) -> tuple[float, float]:
        """The position of a point that lies near `guess`, and its distance from the line."""
        for _ in range(3):
            index = self._nearest(guess)
            near_x, near_y, _, east, south = self._points[index]
            guess = self._first + index * SPACING + (x - near_x) * east + (y - near_y) * south
        return guess, abs((x - near_x) * south - (y - near_y) * east)

    def pose(self, position: float) -> tuple[float, float, float, float, float]:
        """x, y, z, and the unit vector of the heading."""
        index = self._nearest(position)
        x, y, z, east, south = self._points[index]
        beyond = position - self._first - index * SPACING
        return x + beyond * east, y + beyond * south, z, east, south

    def speed_limit(self, position: float) -> float:
        course = self.course
        if position <= course.stop_line:
            return course.approach_speed
        return course.crossing_speed if position <= course.exit_start else course.exit_speed
