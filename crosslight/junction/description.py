"""A junction as a traffic engineer would describe it. Lengths are in metres, times in seconds."""

from dataclasses import dataclass
from typing import NamedTuple

from crosslight.errors import InputError, number, unknown, whole_number

APPROACHES = ("north", "east", "south", "west")  # clockwise; where a vehicle comes from
TURNS = ("through", "left", "right")
MAX_LANES_PER_ARM = 8
MAX_PHASES = 16
LANE_WIDTH = 3.2
CORNER_RADIUS = 4.0


class Movement(NamedTuple):
    """What one signal head controls."""

    approach: str
    turn: str = "through"

    def __str__(self) -> str:
        return f"{self.approach} {self.turn}"

    @property
    def exit(self) -> str:
        quarter_turns = {"left": 1, "through": 2, "right": 3}[self.turn]
        return APPROACHES[(APPROACHES.index(self.approach) + quarter_turns) % 4]

    def crosses(self, other: "Movement") -> bool:
        """Whether two through movements belong to different roads."""
        return other.approach not in (self.approach, self.exit)


@dataclass(frozen=True)
class Arm:
    name: str
    length: float = 150.0  # in, and again out
    speed: float = 13.89  # m/s
    lanes: int = 1  # each way

    def __post_init__(self) -> None:
        if self.name not in APPROACHES:
            raise unknown("arm", self.name, APPROACHES)
        number(f"the length of the {self.name} arm", self.length, 50, 2000)
        number(f"the speed on the {self.name} arm", self.speed, 1, 40)
        whole_number(f"the lanes of the {self.name} arm", self.lanes, 1, MAX_LANES_PER_ARM)


@dataclass(frozen=True)
class Driver:
    """Parameters of the Krauss model. The defaults are those of SUMO's passenger car."""

    acceleration: float = 2.6  # m/s²
    deceleration: float = 4.5  # m/s²
    length: float = 5.0
    gap: float = 2.5  # to the vehicle ahead, when standing
    tau: float = 1.0  # time headway
    sigma: float = 0.5  # dawdling: 0 is a perfect driver

    def __post_init__(self) -> None:
        number("a driver's acceleration", self.acceleration, 0.5, 10)
        number("a driver's deceleration", self.deceleration, 1, 10)
        number("a vehicle's length", self.length, 2, 30)
        number("a driver's gap", self.gap, 0.5, 10)
        number("a driver's tau", self.tau, 1, 5)
        number("a driver's sigma", self.sigma, 0, 1)


@dataclass(frozen=True)
class Junction:
    name: str
    arms: tuple[Arm, ...]
    phases: tuple[tuple[Movement, ...], ...]  # the movements that each phase turns green
    cycle: tuple[int, ...]  # the phases that cyclic controllers run through
    yellow: int = 3
    all_red: int = 2
    min_green: int = 5
    starvation_limit: int = 90  # a movement with a waiting vehicle turns green within this time
    driver: Driver = Driver()

    def __post_init__(self) -> None:
        if tuple(arm.name for arm in self.arms) != APPROACHES:
            raise InputError(f"a junction needs the arms {', '.join(APPROACHES)}, in that order")
        self._check_phases()
        whole_number("yellow", self.yellow, 1, 10)
        whole_number("all_red", self.all_red, 0, 10)
        whole_number("min_green", self.min_green, 1, 120)
        shortest_cycle = len(self.cycle) * (self.clearance + self.min_green)
        whole_number("starvation_limit", self.starvation_limit, shortest_cycle + self.clearance, 3600)

    def _check_phases(self) -> None:
        whole_number("the number of phases", len(self.phases), 2, MAX_PHASES)
        for index, phase in enumerate(self.phases):
            for movement in phase:
                if movement not in self.movements:
                    raise unknown("movement", str(movement), map(str, self.movements))
                if crossed := [other for other in phase if movement.crosses(other)]:
                    raise InputError(f"phase {index} turns both {movement} and {crossed[0]} green")
        for index in self.cycle:
            whole_number("a phase of the cycle", index, 0, len(self.phases) - 1)
        if len(set(self.cycle)) < len(self.cycle):
            raise InputError(f"the cycle {self.cycle} repeats a phase")
        for movement in self.movements:
            if not any(movement in self.phases[index] for index in self.cycle):
                raise InputError(f"no phase of the cycle serves {movement}")

    @property
    def movements(self) -> tuple[Movement, ...]:
        return tuple(Movement(arm.name) for arm in self.arms)

    @property
    def clearance(self) -> int:
        """Seconds from the end of one green to the start of the next."""
        return self.yellow + self.all_red

    def arm(self, name: str) -> Arm:
        return self.arms[APPROACHES.index(name)]

    def setback(self, name: str) -> float:
        """Distance from the centre of the junction to an arm's stop line."""
        crossing = (arm.lanes for arm in self.arms if Movement(name).crosses(Movement(arm.name)))
        return max(crossing) * LANE_WIDTH + CORNER_RADIUS
