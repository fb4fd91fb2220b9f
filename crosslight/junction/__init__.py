"""The junction's description, its presets, and the tables that it compiles into."""

from crosslight.junction.description import APPROACHES, TURNS, Arm, Driver, Junction, Movement
from crosslight.junction.presets import CROSS, make_junction

__all__ = ["APPROACHES", "CROSS", "TURNS", "Arm", "Driver", "Junction", "Movement", "make_junction"]
