"""A junction as a traffic engineer would describe it, and the checks that make it safe to run."""

import itertools
from dataclasses import dataclass
from functools import cached_property

from crosslight.errors import InputError, unknown, whole_number
from crosslight.junction.links import Link, find_conflicts, find_links
from crosslight.junction.parts import APPROACHES, TURNS, Arm, Driver, Movement, Phase

MAX_PHASES = 16
CORNER_RADIUS = 4.0  # m
FIXED_GREEN = 30  # s for each phase, in a plan that nobody has tuned
USUAL_SHARES = {"through": 0.7, "left": 0.15, "right": 0.15}


@dataclass(frozen=True)
class Junction:
    name: str
    arms: tuple[Arm, ...]  # clockwise from north
    phases: tuple[Phase, ...]
    cycle: tuple[int, ...] = ()  # for cyclic controllers; by default, each phase that serves a new movement
    yellow: int = 3  # s
    all_red: int = 2
    min_green: int = 5
    starvation_limit: int = 90  # a movement with a waiting vehicle turns green within this time
    driver: Driver = Driver()  # noqa: RUF009 (it is frozen)
    driving_side: str = "right"

    def __post_init__(self) -> None:
        self._check_arms()
        self._check_phases()
        if not self.cycle:
            earlier = itertools.accumulate((phase.movements for phase in self.phases), initial=())
            new = [
                bool(set(phase.movements) - set(before)) for phase, before in zip(self.phases, earlier, strict=False)
            ]
            object.__setattr__(self, "cycle", tuple(itertools.compress(itertools.count(), new)))
        self._check_cycle()
        for name, low, high in (("yellow", 1, 10), ("all_red", 0, 10), ("min_green", 1, 120)):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), low, high))
        shortest_cycle = len(self.cycle) * (self.clearance + self.min_green)
        whole_number("with this cycle, starvation_limit", self.starvation_limit, shortest_cycle + self.clearance, 3600)

    def _check_arms(self) -> None:
        names = [arm.name for arm in self.arms]
        if len(names) < 3 or names != [name for name in APPROACHES if name in names]:
            raise InputError(f"a junction needs three or four of the arms {', '.join(APPROACHES)}, in that order")
        if self.driving_side not in ("left", "right"):
            raise unknown("driving_side", self.driving_side, ("left", "right"))
        for movement in self.movements:
            if movement.exit not in names:
                raise InputError(f"{movement} leads to the {movement.exit} arm, which this junction lacks")
            needed = sum(movement.turn in turns for turns in self.arm(movement.approach).lanes)
            if needed > (there := self.arm(movement.exit).exit_lanes):
                raise InputError(f"{movement} has {needed} lanes, and the {movement.exit} arm only {there} exit_lanes")

    def _check_phases(self) -> None:
        whole_number("the number of phases", len(self.phases), 2, MAX_PHASES)
        for index, phase in enumerate(self.phases):
            if not phase.movements or len(set(phase.movements)) < len(phase.movements):
                raise InputError(f"phase {index} must name some movement, and none twice")
            for movement in phase.movements:
                if movement not in self.movements:
                    raise unknown(f"movement in phase {index}:", str(movement), map(str, self.movements))
            for one, other in itertools.combinations(phase.green, 2):
                if other in self.conflicts[one]:
                    raise InputError(
                        f"phase {index} gives priority green to both {one} and {other}, which conflict: "
                        "let one of them yield, or move it to another phase"
                    )
        for movement in self.movements:
            if not any(movement in phase.movements for phase in self.phases):
                raise InputError(f"no phase serves {movement}")
            for other in self.yields_to[movement]:
                if movement in self.yields_to[other]:
                    raise InputError(f"{movement} yields to {other} in one phase, and the other way round in another")

    def _check_cycle(self) -> None:
        cycle = tuple(whole_number("a phase of the cycle", index, 0, len(self.phases) - 1) for index in self.cycle)
        object.__setattr__(self, "cycle", cycle)
        if len(set(self.cycle)) < len(self.cycle):
            raise InputError(f"the cycle {list(self.cycle)} repeats a phase")
        for movement in self.movements:
            if not any(movement in self.phases[index].movements for index in self.cycle):
                raise InputError(f"no phase of the cycle serves {movement}")

    @cached_property
    def movements(self) -> tuple[Movement, ...]:
        return tuple(
            Movement(arm.name, turn) for arm in self.arms for turn in TURNS if any(turn in each for each in arm.lanes)
        )

    @cached_property
    def links(self) -> tuple[Link, ...]:
        return find_links(self.arms, self.driving_side)

    @cached_property
    def conflicts(self) -> dict[Movement, set[Movement]]:
        return find_conflicts(self.links, self.driving_side)

    @cached_property
    def yields_to(self) -> dict[Movement, set[Movement]]:
        """A yielding movement gives way to the conflicting ones that come before it in a phase."""
        ahead: dict[Movement, set[Movement]] = {movement: set() for movement in self.movements}
        for phase in self.phases:
            for movement in phase.yielding:
                ahead[movement] |= set(phase.movements[: phase.movements.index(movement)]) & self.conflicts[movement]
        return ahead

    @property
    def clearance(self) -> int:
        """Seconds from the end of one green to the start of the next."""
        return self.yellow + self.all_red

    @property
    def has_choices(self) -> bool:
        """Whether some approach has more than one movement."""
        return len({movement.approach for movement in self.movements}) < len(self.movements)

    @property
    def far_turn(self) -> str:
        """The turn across oncoming traffic."""
        return "left" if self.driving_side == "right" else "right"

    def arm(self, name: str) -> Arm:
        return next(arm for arm in self.arms if arm.name == name)

    def setback(self, name: str) -> float:
        """Distance from the centre of the junction to an arm's stop line."""
        crossing = (arm for arm in self.arms if arm.name not in (name, Movement(name).exit))
        return max(arm.width for arm in crossing) / 2 + CORNER_RADIUS

    def usual_shares(self, approach: str) -> list[float]:
        """For each of TURNS, where a demand does not say. All 0 if nobody comes from that side."""
        weights = [USUAL_SHARES[turn] * (Movement(approach, turn) in self.movements) for turn in TURNS]
        return [weight / (sum(weights) or 1) for weight in weights]
