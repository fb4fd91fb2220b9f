"""Small-scale geography. Bearings are degrees clockwise from north."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosslight.lines import distances

METRES_PER_DEGREE = 111_195
REACH = 35.0  # m along a road, at which its direction is taken

Points = NDArray[np.float64]


class Plane(NamedTuple):
    """A flat map round this place, which is exact enough for a city."""

    lon: float
    lat: float

    def metres(self, places: Any) -> Points:
        """East and north, from longitude and latitude."""
        offsets = (np.asarray(places, float) - self + 180) % 360 - 180
        return offsets * METRES_PER_DEGREE * np.array([math.cos(math.radians(self.lat)), 1])


def along(line: Points, metres: Any) -> Points:
    """The points so many metres from a line's start, or its end."""
    marks = distances(line)
    return np.transpose([np.interp(metres, marks, axis) for axis in line.T])


def heading(steps: Points) -> Any:
    return np.degrees(np.arctan2(steps[..., 0], steps[..., 1])) % 360


def bearing(line: Points) -> float:
    """In which a line sets out."""
    return float(heading(along(line, REACH) - line[0]))


def sampled(lines: list[Points], spacing: float) -> tuple[Points, Any, NDArray[np.intp]]:
    """Points along the lines, no further apart than `spacing`, with their bearings and the line of each."""
    owners = np.repeat(np.arange(len(lines)), [len(line) - 1 for line in lines])
    starts = np.concatenate([line[:-1] for line in lines])
    steps = np.concatenate([np.diff(line, axis=0) for line in lines])
    counts = np.ceil(np.hypot(*steps.T) / spacing).astype(int)
    segments = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(segments)) - (counts.cumsum() - counts)[segments] + 0.5) / counts[segments]
    return starts[segments] + shares[:, None] * steps[segments], heading(steps)[segments], owners[segments]
