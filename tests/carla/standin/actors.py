"""What lives in the stand-in's world. Coordinates are CARLA's: x east, y south, yaw in degrees clockwise."""

import cmath
import math
import struct
from dataclasses import dataclass, field

RED, YELLOW, GREEN = range(3)
MODELS = {  # base type, and half the length, width and height
    "vehicle.standin.hatchback": ("car", (1.9, 0.9, 0.7)),
    "vehicle.standin.saloon": ("car", (2.4, 0.95, 0.75)),
    "vehicle.standin.coach": ("Bus", (4.0, 1.2, 1.5)),
    "vehicle.standin.bicycle": ("bicycle", (0.8, 0.3, 0.6)),
}
THROTTLE, BRAKE, DRAG = 4.0, 8.0, 0.1  # m/s²
FULL_LOCK = math.radians(70)
BOX_LENGTH = 3.0


@dataclass
class Actor:
    id: int
    type_id: str
    place: complex
    yaw: float
    attributes: dict = field(default_factory=dict)
    z: float = 0.0
    pitch: float = 0.0
    speed: float = 0.0
    extent = (0.0, 0.0, 0.0)

    @property
    def heading(self):
        return cmath.exp(1j * math.radians(self.yaw))

    def seen_from_here(self, place):
        """Ahead, and to the right."""
        return (place - self.place) / self.heading

    def own_state(self):
        return b""

    def packed(self):
        velocity = self.speed * self.heading
        pose = self.place.real, self.place.imag, self.z, self.pitch, self.yaw, 0
        return struct.pack("<IB15f54s", self.id, 1, *pose, velocity.real, velocity.imag, *[0] * 7, self.own_state())


@dataclass
class Light(Actor):
    """It stands in the middle of its trigger box, which covers the lanes that it stops, and faces across them."""

    signal_id: str = ""
    half_width: float = 0.0
    wired: bool = True  # one whose controller no junction names stays red
    state: int = RED
    frozen: bool = False

    @property
    def extent(self):
        return self.half_width, BOX_LENGTH / 2, 1.0

    def holds(self, vehicle):
        offset = self.seen_from_here(vehicle.place)
        return abs(offset.imag) < BOX_LENGTH / 2 + vehicle.extent[0] and abs(offset.real) < self.half_width

    def own_state(self):
        return struct.pack("<32s4fI?B", self.signal_id.encode(), 10, 3, 2, 0, 0, self.frozen, self.state)


@dataclass
class Vehicle(Actor):
    control: tuple = (0.0, 0.0, 0.0)  # throttle, steer, brake
    light: Light | None = None  # whose trigger box it overlaps
    jammed: bool = False

    @property
    def extent(self):
        return MODELS[self.type_id][1]

    def drive(self, seconds):
        throttle, steer, brake = (0 if math.isnan(each) else each for each in self.control)  # 0/0 in the manager
        self.speed = max(self.speed + (THROTTLE * throttle - BRAKE * brake - DRAG) * seconds, 0) * (not self.jammed)
        self.place += self.speed * seconds * self.heading
        self.yaw += math.degrees(self.speed * seconds * math.tan(steer * FULL_LOCK) / (1.2 * self.extent[0]))
        self.z = min(self.z, 0)

    def touches(self, other):
        offset = self.seen_from_here(other.place)
        return abs(offset.real) < self.extent[0] + other.extent[0] and abs(offset.imag) < 2 * self.extent[1]

    def own_state(self):
        state, light = (self.light.state, self.light.id) if self.light else (GREEN, 0)
        return struct.pack("<3f3?ifB?IB", *self.control, False, False, False, 1, 30.0, state, bool(light), light, 0)
