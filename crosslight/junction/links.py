"""Which lane leads to which, and which of those ways cross or merge."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from crosslight.junction.parts import APPROACHES, Arm, Movement


class Link(NamedTuple):
    """One way across the junction. Within an arm, lanes count from the middle of the road, starting at 0."""

    movement: Movement
    lane: int  # among all incoming lanes of the junction
    from_lane: int
    to_lane: int


def find_links(arms: Sequence[Arm], driving_side: str) -> tuple[Link, ...]:
    """A turn takes the exit lanes on its own side. Through traffic keeps its distance from the kerb if it can."""
    exit_lanes, links, first = {arm.name: arm.exit_lanes for arm in arms}, [], 0
    for arm in arms:
        count = len(arm.lanes)
        outwards = list(range(count))[:: 1 if driving_side == "right" else -1]
        for turn in {turn: None for turns in arm.lanes for turn in turns}:
            movement = Movement(arm.name, turn)
            used = [place for place, lane in enumerate(outwards) if turn in arm.lanes[lane]]
            spare = exit_lanes.get(movement.exit, 0) - len(used)
            from_kerb = count - 1 - used[-1]
            start = max(spare - from_kerb, 0) if turn == "through" else spare if turn == driving_side else 0
            links += [Link(movement, first + outwards[place], place, start + at) for at, place in enumerate(used)]
        first += count
    return tuple(sorted(links, key=lambda link: link.lane))


def _ends(link: Link, driving_side: str) -> list[tuple[int, int]]:
    """Where a link meets the edge of the junction, in clockwise order."""
    side = 1 if driving_side == "right" else -1
    start = (APPROACHES.index(link.movement.approach), -side * (link.from_lane + 1))
    return sorted([start, (APPROACHES.index(link.movement.exit), side * (link.to_lane + 1))])


def find_conflicts(links: Sequence[Link], driving_side: str) -> dict[Movement, set[Movement]]:
    """Links from different arms conflict if they end in the same lane, or if their ends alternate round the edge."""
    conflicts: dict[Movement, set[Movement]] = {link.movement: set() for link in links}
    for one, other in itertools.permutations(links, 2):
        (low, high), ends = _ends(one, driving_side), _ends(other, driving_side)
        meet = low in ends or high in ends or sum(low < end < high for end in ends) == 1
        if meet and one.movement.approach != other.movement.approach:
            conflicts[one.movement].add(other.movement)
    return conflicts
