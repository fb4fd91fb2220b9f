"""Reads and writes junction files. docs/junctions.md describes the format."""

import re
from pathlib import Path
from typing import Any

from crosslight.errors import InputError, look_up, unknown
from crosslight.files import about, dump_yaml, read_yaml
from crosslight.junction.description import Junction
from crosslight.junction.parts import APPROACHES, TURN_NAMES, TURNS, Arm, Driver, Movement, Phase
from crosslight.junction.tables import TIMINGS

_UNITS = {
    "length": {"m": 1.0, "ft": 0.3048},
    "speed": {"m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704},
    "time": {"s": 1.0},
}


def _mapping(what: str, value: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    """Keys in any letter case."""
    if not isinstance(value, dict | None):
        raise InputError(f"{what} must be a mapping with keys from {', '.join(keys)}, not {value!r}")
    named = {str(key).strip().lower(): part for key, part in (value or {}).items()}
    if len(named) < len(value or {}):
        raise InputError(f"{what} has a key twice")
    for key in named:
        if key not in keys:
            raise unknown(f"key in {what}:", key, keys)
    return named


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _words(value: Any) -> list[str]:
    return re.findall(r"[^\s+,/&]+", " ".join(map(str, _list(value))).lower())


def _quantity(kind: str, value: Any) -> Any:
    """A number, or a number with a unit."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(\D*)", value.strip().lower()) if isinstance(value, str) else None
    if match is None:
        return value
    return round(float(match[1]) * (look_up(f"unit of {kind}", match[2], _UNITS[kind]) if match[2] else 1), 2)


def _turns(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(look_up("turn", word, TURN_NAMES) for word in _words(value)))


def _arms(value: Any) -> tuple[Arm, ...]:
    given = {
        name: _mapping(f"arms.{name}", arm, ("length", "speed", "lanes", "exit_lanes"))
        for name, arm in _mapping("arms", value, APPROACHES).items()
    }
    lanes = {}
    for name, arm in given.items():
        if (
            "lanes" not in arm
            or isinstance(arm["lanes"], int)
            or (isinstance(arm["lanes"], str) and "," in arm["lanes"])
        ):
            raise InputError(f"arms.{name}.lanes must list each lane's turns, as in [left, through+right]")
        lanes[name] = tuple(map(_turns, _list(arm["lanes"])))
    arms = []
    for name in sorted(given, key=APPROACHES.index):
        feeding = [(source, turn) for source in given for turn in TURNS if Movement(source, turn).exit == name]
        widest = max(sum(turn in turns for turns in lanes[source]) for source, turn in feeding) if feeding else 0
        sizes = {kind: _quantity(kind, given[name][kind]) for kind in ("length", "speed") if kind in given[name]}
        arms.append(Arm(name, **sizes, lanes=lanes[name], exit_lanes=given[name].get("exit_lanes", widest)))
    return tuple(arms)


def _movements(value: Any, arms: tuple[Arm, ...], without: tuple[Movement, ...] = ()) -> tuple[Movement, ...]:
    """`north left`, `north through+right`, or `north` for all of its movements that are not among `without`."""
    movements = []
    for entry in _list(value):
        name, *turns = _words(entry) or [""]
        arm = look_up("arm", name, {arm.name: arm for arm in arms})
        every = [turn for turn in TURNS if any(turn in each for each in arm.lanes) and (name, turn) not in without]
        movements += [Movement(name, turn) for turn in _turns(turns) or every]
    return tuple(movements)


def _phase(index: int, value: Any, arms: tuple[Arm, ...]) -> Phase:
    with about(f"phase {index}"):
        named = _mapping("it", value, ("green", "yield")) if isinstance(value, dict) else {"green": value}
        yielding = _movements(named.get("yield"), arms)
        return Phase(_movements(named.get("green"), arms, yielding), yielding)


def read_junction(path: Path) -> Junction:
    values = read_yaml(path, "arms and phases")
    with about(path):
        values = _mapping(
            "the junction", values, ("name", "driving_side", "arms", "phases", "cycle", "driver", *TIMINGS)
        )
        arms = _arms(values.get("arms"))
        return Junction(
            name=str(values.get("name") or path.stem),
            arms=arms,
            phases=tuple(_phase(index, phase, arms) for index, phase in enumerate(_list(values.get("phases")))),
            cycle=tuple(_list(values.get("cycle"))),
            driver=Driver(**_mapping("driver", values.get("driver"), tuple(vars(Driver())))),
            driving_side=str(values.get("driving_side", "right")).lower(),
            **{name: _quantity("time", values[name]) for name in TIMINGS if name in values},
        )


def to_yaml(junction: Junction) -> str:
    """A file that `read_junction` reads back as this junction."""
    arms = {
        arm.name: {
            "length": arm.length,
            "speed": arm.speed,
            "lanes": [*map("+".join, arm.lanes)],
            "exit_lanes": arm.exit_lanes,
        }
        for arm in junction.arms
    }
    phases = [{"green": [*map(str, each.green)], "yield": [*map(str, each.yielding)]} for each in junction.phases]
    values = {
        "name": junction.name,
        "driving_side": junction.driving_side,
        "arms": arms,
        "phases": phases,
        "cycle": list(junction.cycle),
    }
    return dump_yaml(
        values | {name: getattr(junction, name) for name in TIMINGS} | {"driver": vars(junction.driver)}, None
    )
