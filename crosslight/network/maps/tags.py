"""What OpenStreetMap's tags say about a road. Any of them can be a list, text with units, or absent."""

import re
import statistics
from collections.abc import Mapping
from typing import Any

from crosslight.network.roads import TYPES

NAMES = list(TYPES)
NOT_DRIVABLE = {  # as osmnx's network type `drive`
    "highway": "abandoned bridleway bus_guideway construction corridor cycleway elevator escalator footway no path "
    "pedestrian planned platform proposed raceway razed rest_area service services steps track",
    "area": "yes",
    "access": "private",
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
    barred = (found <= words for key, words in _NOT_DRIVABLE.items() if (found := set(values(tags, key))))
    return "highway" in tags and not any(barred)


def road_type(highways: list[str]) -> int:
    """The highest among them. A link goes with its parent."""
    names = (each.lower().removesuffix("_link") for each in highways)
    return min((NAMES.index(name) for name in names if name in TYPES), default=len(NAMES) - 1)


def _numbers(texts: list[str]) -> list[float]:
    return [number for text in texts for each in re.findall(r"\d+(?:\.\d+)?", text) if (number := float(each)) > 0]


def is_oneway(tags: Mapping[str, Any]) -> bool:
    return bool({"True", "yes"} & set(values(tags, "oneway")))


def lanes(tags: Mapping[str, Any], kind: int) -> int:
    """In the road's own direction. The tag `lanes` counts both."""
    own = _numbers(values(tags, "lanes:backward" if values(tags, "reversed") == ["True"] else "lanes:forward"))
    counts = own or [each / (1 if is_oneway(tags) else 2) for each in _numbers(values(tags, "lanes"))]
    if not counts:
        return 1 if all(each.endswith("_link") for each in values(tags, "highway")) else TYPES[NAMES[kind]].lanes
    return min(max(int(statistics.median_high(counts)), 1), MAX_LANES)


def speed(tags: Mapping[str, Any], kind: int) -> float:
    """m/s"""
    limits = [each * (1.609 if "mph" in text else 1) for text in values(tags, "maxspeed") for each in _numbers([text])]
    return min(max(statistics.mean(limits) if limits else TYPES[NAMES[kind]].speed, 5), 140) / 3.6
