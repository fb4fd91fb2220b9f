"""Traffic generators: rates over time become seeded arrivals."""

from crosslight.generators.arrivals_file import read_arrivals
from crosslight.generators.combine import Sequence, Sum
from crosslight.generators.demand import Demand
from crosslight.generators.listed import VehicleList
from crosslight.generators.patterns import Bursts, Constant, Mixed, Platoons, RushHour, Sinusoidal, roads
from crosslight.generators.registry import DEMANDS, SUITE, make_demand

__all__ = [
    "DEMANDS",
    "SUITE",
    "Bursts",
    "Constant",
    "Demand",
    "Mixed",
    "Platoons",
    "RushHour",
    "Sequence",
    "Sinusoidal",
    "Sum",
    "VehicleList",
    "make_demand",
    "read_arrivals",
    "roads",
]
