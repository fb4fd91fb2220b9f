"""Lines on a plane, as arrays of points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def distances(line: NDArray[np.float64]) -> NDArray[np.float64]:
    """Along the line, from its start to each point."""
    return np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]


def turn_between(first: Any, second: Any) -> Any:
    """From one direction to another, both in degrees clockwise: -180 to 180, and to the right is positive."""
    return (second - first + 180) % 360 - 180
