"""The junctions that have names, and the way from a name or a file to a `Junction`."""

import os
from dataclasses import replace
from pathlib import Path

from crosslight.errors import look_up
from crosslight.files import names_file
from crosslight.junction.description import Junction
from crosslight.junction.parts import APPROACHES, Arm, Movement, Phase

ROADS = (("north", "south"), ("east", "west"))


def _movements(approaches: tuple[str, ...], *turns: str) -> tuple[Movement, ...]:
    return tuple(Movement(approach, turn) for approach in approaches for turn in turns)


CROSS = Junction("cross", tuple(map(Arm, APPROACHES)), tuple(Phase(_movements(road, "through")) for road in ROADS))

TEE = Junction(
    "tee",
    arms=(
        Arm("east", lanes=(("left",), ("through",))),
        Arm("south", lanes=(("left", "right"),)),
        Arm("west", lanes=(("through", "right"),)),
    ),
    phases=(
        Phase((Movement("east"), *_movements(("west",), "through", "right"))),
        Phase(_movements(("east",), "through", "left")),
        Phase(_movements(("south",), "left", "right")),
    ),
)

PERMISSIVE = Junction(
    "permissive",
    arms=tuple(Arm(name, lanes=(("left",), ("through", "right"))) for name in APPROACHES),
    phases=tuple(Phase(_movements(road, "through", "right"), _movements(road, "left")) for road in ROADS),
)

PROTECTED_4 = Junction(
    "protected-4",
    arms=tuple(Arm(name, lanes=(("left",), ("through",), ("through", "right")), exit_lanes=2) for name in APPROACHES),
    phases=tuple(Phase(_movements(road, *turns)) for road in ROADS for turns in (("through", "right"), ("left",))),
)

PROTECTED_8 = replace(
    PROTECTED_4,
    name="protected-8",
    phases=(*PROTECTED_4.phases, *(Phase(_movements((name,), "through", "left", "right")) for name in APPROACHES)),
)

PRESETS = {junction.name: junction for junction in (CROSS, TEE, PERMISSIVE, PROTECTED_4, PROTECTED_8)}


def make_junction(junction: str | os.PathLike[str] | Junction) -> Junction:
    if isinstance(junction, Junction):
        return junction
    if not names_file(junction, PRESETS):
        return look_up("junction", junction, PRESETS)
    from crosslight.junction import cityflow, yaml_file  # they load Numba, which the presets do without

    path = Path(junction)
    return cityflow.read_roadnet(path) if path.suffix.lower() == ".json" else yaml_file.read_junction(path)
