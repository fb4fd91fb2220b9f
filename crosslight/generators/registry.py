"""The demands that have names, and the way from whatever a user gives to a `Demand`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from crosslight import plugins
from crosslight.errors import InputError, unknown
from crosslight.files import names_file
from crosslight.generators.cityflow import read_flow
from crosslight.generators.combine import Sequence, Sum
from crosslight.generators.demand import Demand, RateFunction
from crosslight.generators.fleet import Fleet
from crosslight.generators.mixed import Mixed
from crosslight.generators.patterns import Bursts, Constant, Platoons, RushHour, Sinusoidal, roads

SUITE = ("light", "uniform", "heavy", "ratio-1-2", "ratio-1-10", "empty-road", "sinusoidal")


def _parts(parts: Any) -> list[Demand]:
    if not isinstance(parts, list | tuple):
        raise InputError(f"parts must be a list of demands, not {parts!r}")
    return [make_demand(part) for part in parts]


DEMANDS: dict[str, Callable[..., Demand]] = {
    "light": partial(Constant, rate=150),
    "uniform": partial(Constant, rate=450),
    "heavy": partial(Constant, rate=700),
    "ratio-1-2": partial(roads, north_south=300, east_west=600),
    "ratio-1-10": partial(roads, north_south=70, east_west=700),
    "empty-road": partial(roads, north_south=0, east_west=600),
    "sinusoidal": Sinusoidal,
    "bursts": Bursts,
    "platoons": Platoons,
    "rush-hour": RushHour,
    "no-traffic": partial(Constant, rate=0),
    "one-approach": partial(Constant, rate={"east": 600}),
    "oversaturated": partial(Constant, rate=1100),
    "mixed": Mixed,
    "constant": Constant,
    "roads": roads,
    "sum": lambda parts: Sum(_parts(parts)),
    "sequence": lambda parts, durations: Sequence(_parts(parts), durations),
}


def make_demand(spec: Any) -> Demand:
    """A demand from a name, a file, a reference to code, a mapping of settings, a function or a `Demand`."""
    name, settings = plugins.split("demand", spec)
    if fleet := {key: settings.pop(key) for key in Fleet.SETTINGS if key in settings}:
        if name == "mixed" and "turns" in fleet:
            settings["vary_turns"] = False
        return Fleet(make_demand({"name": name, **settings}), **fleet)
    if names_file(name, DEMANDS) and Path(name).suffix.lower() != ".json":
        from crosslight.generators.table_file import read_demand  # it loads pandas, which the env does without

        return read_demand(Path(name), settings)
    if names_file(name, DEMANDS):
        if settings:
            raise unknown("setting of a CityFlow file", next(iter(settings)), Fleet.SETTINGS)
        return read_flow(Path(name))
    demand = plugins.build("demand", spec, DEMANDS)
    if isinstance(demand, Demand):
        return demand
    if not callable(demand):
        raise InputError(f"a demand is a name, a file, a Demand or a function of time, not {spec!r}")
    return RateFunction(demand)
