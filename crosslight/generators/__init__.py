"""Traffic generators: rates over time become seeded arrivals."""

from crosslight.generators.combine import Sequence, Sum
from crosslight.generators.demand import Demand
from crosslight.generators.fleet import Fleet
from crosslight.generators.listed import VehicleList
from crosslight.generators.mixed import Mixed
from crosslight.generators.patterns import Bursts, Constant, Platoons, RushHour, Sinusoidal, roads
from crosslight.generators.registry import DEMANDS, SUITE, make_demand

__all__ = [
    "DEMANDS",
    "SUITE",
    "Bursts",
    "Constant",
    "Demand",
    "Fleet",
    "Mixed",
    "Platoons",
    "RushHour",
    "Sequence",
    "Sinusoidal",
    "Sum",
    "VehicleList",
    "make_demand",
    "roads",
]
