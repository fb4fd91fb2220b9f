"""The form in which a simulation hands one second to whatever draws it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RED, YELLOW, GREEN = range(3)

CAR = np.dtype(
    [
        ("id", "i4"),
        ("lane", "i4"),  # where it entered
        ("turn", "i4"),
        ("position", "f4"),  # of its front, m along its path, at the end of the second
        ("speed", "f4"),  # m/s, throughout the second
        ("length", "f4"),
        ("wait", "i4"),  # s spent standing so far
    ]
)


class Moment(NamedTuple):
    cars: NDArray[np.void]
    lights: NDArray[np.int8]  # for each movement: RED, YELLOW or GREEN
    backlog: NDArray[np.int32]  # for each lane
