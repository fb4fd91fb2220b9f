"""What the adapter knows about one vehicle in CARLA."""

import math
from dataclasses import dataclass
from typing import Any

from crosslight.envs.backends.carla.ways import Way

BRAKING_SHARE = 0.7  # of the driver's deceleration; the rest makes up for the controller's lag


@dataclass
class Vehicle:
    given: dict[str, Any]  # the fields of the VEHICLE that was offered
    way: Way
    front: float  # m along its way
    speed: float  # at the latest reading
    reported: float  # its position a second ago
    actor: Any = None
    half_length: float = 0.0
    stopping: bool = False  # for its light
    giving_way: bool = False
    saw_green: bool = False  # in the trigger box that it still overlaps
    standing: int = 0  # s, past the stop line
    orders: tuple[float, bool] | None = None  # what the Traffic Manager was last told

    @property
    def movement(self) -> int:
        return int(self.given["movement"])

    @property
    def to_line(self) -> float:
        return self.way.course.stop_line - self.front

    @property
    def to_hold(self) -> float:
        """Metres to where it gives way."""
        return self.way.course.hold - self.front

    @property
    def position(self) -> float:
        """One that its light holds counts as waiting at the line, even with its nose over it."""
        return min(self.front, self.way.course.stop_line) if self.stopping else self.front

    @property
    def desired_speed(self) -> float:
        return float(min(self.way.speed_limit(self.position) * self.given["speed_factor"], self.given["top_speed"]))

    @property
    def braking_distance(self) -> float:
        return float(self.speed**2 / (2 * self.given["deceleration"]))

    def slowed_to(self, speed: float, room: float) -> float:
        """The highest speed from which it can come down to `speed` within `room`."""
        return math.sqrt(speed**2 + 2 * BRAKING_SHARE * self.given["deceleration"] * max(room, 0))

    def record(self, speed: float) -> tuple[Any, ...]:
        now = {"position": self.position, "speed": speed, "desired_speed": self.desired_speed}
        return tuple((self.given | now).values())
