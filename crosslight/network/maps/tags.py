"""What OpenStreetMap's tags say about a road. Any of them can be a list, text with units, or absent."""

import re
import statistics
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from crosslight.network.roads import TYPES

NAMES = list(TYPES)
NOT_DRIVABLE = {  # osmnx's network type `drive`, less what is closed to cars
    "highway": "abandoned bridleway bus_guideway busway construction corridor cycleway elevator escalator footway no "
    "path pedestrian planned platform proposed raceway razed rest_area service services steps track",
    "area": "yes",
    "access": "private no",
    "motor_vehicle": "no",
    "motorcar": "no",
    "service": "alley driveway emergency_access parking parking_aisle private",
}
MAX_LANES = 8
_NOT_DRIVABLE = {key: set(words.split()) for key, words in NOT_DRIVABLE.items()}


def values(tags: Mapping[str, Any], key: str) -> list[str]:
    value = tags.get(key)
    return sorted(
        str(each) for each in (value if isinstance(value, list) else [value]) if each is not None and each == each
    )


def is_drivable(tags: Mapping[str, Any]) -> bool:
    """A simplified road is, if any of its parts is."""
    barred = {key for key, words in _NOT_DRIVABLE.items() if (found := set(values(tags, key))) and found <= words}
    for_cars = {"yes", "designated", "permissive"} & {*values(tags, "motor_vehicle"), *values(tags, "motorcar")}
    return "highway" in tags and not barred - ({"access"} if for_cars else set())


def road_type(highways: list[str]) -> int:
    """The highest among them. A link goes with its parent."""
    names = (each.lower().removesuffix("_link") for each in highways)
    return min((NAMES.index(name) for name in names if name in TYPES), default=len(NAMES) - 1)


def _numbers(texts: list[str]) -> list[float]:
    return [number for text in texts for each in re.findall(r"\d+(?:\.\d+)?", text) if (number := float(each)) > 0]


def is_oneway(tags: Mapping[str, Any]) -> bool:
    return bool({"True", "yes"} & set(values(tags, "oneway")))


class Part(NamedTuple):
    """A stretch of a road, in the road's own direction. What is not tagged is 0."""

    length: float
    lanes: int
    speed: float  # km/h


def _lanes(tags: Mapping[str, Any]) -> int:
    """The tag `lanes` counts both directions."""
    keys = ("lanes:forward", "lanes:backward")[:: -1 if values(tags, "reversed") == ["True"] else 1]
    own, opposite, both = (statistics.median_high(_numbers(values(tags, key)) or [0]) for key in (*keys, "lanes"))
    count = own or (both if is_oneway(tags) else both - opposite if opposite and both else both / 2)
    return min(max(int(count), 1), MAX_LANES) if own or both else 0


def part(tags: Mapping[str, Any]) -> Part:
    limits = [each * (1.609 if "mph" in text else 1) for text in values(tags, "maxspeed") for each in _numbers([text])]
    return Part(max(float(tags["length"]), 0.1), _lanes(tags), statistics.mean(limits or [0]))


def lanes(parts: Sequence[Part], highways: list[str]) -> tuple[int, int]:
    """Along most of a road, and at its end. Its tagged parts speak for the others."""
    if tagged := [each for each in parts if each.lanes]:
        return round(statistics.fmean([each.lanes for each in tagged], [each.length for each in tagged])), tagged[
            -1
        ].lanes
    usual = 1 if all(each.endswith("_link") for each in highways) else TYPES[NAMES[road_type(highways)]].lanes
    return usual, usual


def speed(parts: Sequence[Part], kind: int) -> float:
    """m/s, at which its tagged parts take as long as they do at their limits."""
    tagged = [each for each in parts if each.speed] or [Part(1, 0, TYPES[NAMES[kind]].speed)]
    mean = sum(each.length for each in tagged) / sum(each.length / each.speed for each in tagged)
    return min(max(mean, 5), 140) / 3.6
