"""The form in which generators hand vehicles to a simulation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosslight.junction.description import APPROACHES, TURNS, Movement

ROUTES = tuple(Movement(approach, turn) for approach in APPROACHES for turn in TURNS)


class Arrivals(NamedTuple):
    """The vehicles of several episodes, a row each. Only the first `counts[row]` of a row mean anything."""

    counts: NDArray[np.int64]
    times: NDArray[np.int32]  # whole seconds, in order within each approach
    routes: NDArray[np.int32]  # positions in ROUTES
