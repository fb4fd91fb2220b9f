"""What a junction is made of. Lengths are in metres, times in seconds and speeds in m/s."""

from dataclasses import dataclass
from typing import NamedTuple

from crosslight.errors import InputError, number, unknown, whole_number

APPROACHES = ("north", "east", "south", "west")  # clockwise; where a vehicle comes from
TURNS = ("through", "left", "right")
MAX_LANES_PER_ARM = 8
LANE_WIDTH = 3.2

_QUARTERS = {"left": 1, "through": 2, "right": 3}  # clockwise, from the approach to the exit


class Movement(NamedTuple):
    """What one signal head controls."""

    approach: str
    turn: str = "through"

    def __str__(self) -> str:
        return f"{self.approach} {self.turn}"

    @property
    def exit(self) -> str:
        return APPROACHES[(APPROACHES.index(self.approach) + _QUARTERS[self.turn]) % len(APPROACHES)]


@dataclass(frozen=True)
class Arm:
    name: str
    length: float = 150.0  # in, and again out
    speed: float = 13.89
    lanes: tuple[tuple[str, ...], ...] = (("through",),)  # each one's turns, left to right as drivers see them
    exit_lanes: int = 1
    roads: tuple[str, str] = ("", "")  # what a network file calls the road in and the road out

    def __post_init__(self) -> None:
        if self.name not in APPROACHES:
            raise unknown("arm", self.name, APPROACHES)
        number(f"the length of the {self.name} arm (m)", self.length, 20, 2000)
        number(f"the speed on the {self.name} arm (m/s)", self.speed, 1, 40)
        whole_number(f"the number of lanes on the {self.name} arm", len(self.lanes), 0, MAX_LANES_PER_ARM)
        exits = whole_number(
            f"exit_lanes of the {self.name} arm", self.exit_lanes, 0 if self.lanes else 1, MAX_LANES_PER_ARM
        )
        object.__setattr__(self, "exit_lanes", exits)
        for turns in self.lanes:
            if not turns:
                raise InputError(f"a lane of the {self.name} arm allows no turn")
            for turn in turns:
                if turn not in TURNS:
                    raise unknown(f"turn on the {self.name} arm:", turn, TURNS)
        order = [_QUARTERS[turn] for turns in self.lanes for turn in sorted(turns, key=_QUARTERS.__getitem__)]
        if order != sorted(order):
            raise InputError(f"the lanes of the {self.name} arm cross each other: list them from left to right")

    @property
    def width(self) -> float:
        return (len(self.lanes) + self.exit_lanes) * LANE_WIDTH


class Phase(NamedTuple):
    green: tuple[Movement, ...]  # with priority
    yielding: tuple[Movement, ...] = ()  # green too, but each gives way to all before it

    @property
    def movements(self) -> tuple[Movement, ...]:
        return (*self.green, *self.yielding)


@dataclass(frozen=True)
class Driver:
    """A kind of vehicle, as the Krauss model sees it. The defaults are those of SUMO's passenger car."""

    acceleration: float = 2.6  # m/s²
    deceleration: float = 4.5  # m/s²
    length: float = 5.0
    gap: float = 2.5  # to the vehicle ahead, when standing
    tau: float = 1.0  # time headway
    sigma: float = 0.5  # dawdling: 0 is a perfect driver
    top_speed: float = 55.0

    def __post_init__(self) -> None:
        number("a driver's acceleration", self.acceleration, 0.5, 10)
        number("a driver's deceleration", self.deceleration, 1, 10)
        number("a vehicle's length", self.length, 2, 30)
        number("a driver's gap", self.gap, 0.5, 10)
        number("a driver's tau (headway)", self.tau, 1, 5)
        number("a driver's sigma", self.sigma, 0, 1)
        number("a vehicle's top speed", self.top_speed, 1, 100)


HEAVY = Driver(acceleration=1.2, deceleration=4.0, length=12.0, top_speed=11.11)  # a bus or a lorry

TURN_NAMES = {key: turn for turn in TURNS for key in (turn, turn[0])} | {"straight": "through"}  # as people type them
