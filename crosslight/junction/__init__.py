"""The junction's description, its presets and files, its geometry, and the tables that it compiles into."""

from crosslight.junction.description import Junction
from crosslight.junction.parts import APPROACHES, TURNS, Arm, Driver, Movement, Phase
from crosslight.junction.presets import CROSS, PRESETS, make_junction

__all__ = ["APPROACHES", "CROSS", "PRESETS", "TURNS", "Arm", "Driver", "Junction", "Movement", "Phase", "make_junction"]
