"""The junctions that have names."""

from crosslight.errors import look_up
from crosslight.junction.description import APPROACHES, Arm, Junction, Movement

CROSS = Junction(
    name="cross",
    arms=tuple(Arm(name) for name in APPROACHES),
    phases=((Movement("north"), Movement("south")), (Movement("east"), Movement("west"))),
    cycle=(0, 1),
)

PRESETS = {junction.name: junction for junction in (CROSS,)}


def make_junction(junction: str | Junction) -> Junction:
    return junction if isinstance(junction, Junction) else look_up("junction", junction, PRESETS)
