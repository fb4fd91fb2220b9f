"""Has osmnx keep the tags that Crosslight reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import osmnx

NODE_TAGS = ["highway", "traffic_signals", "traffic_signals:direction", "direction", "crossing"]
WAY_TAGS = [
    *("highway", "name", "ref", "oneway", "junction", "lanes", "lanes:forward", "lanes:backward", "maxspeed"),
    *("area", "access", "service", "motor_vehicle", "motorcar"),
]
NOTHING = osmnx._errors.InsufficientResponseError


@contextmanager
def settings(**values: Any) -> Iterator[None]:
    values |= {"useful_tags_node": NODE_TAGS, "useful_tags_way": WAY_TAGS, "all_oneway": False}
    usual = {name: getattr(osmnx.settings, name) for name in values}
    vars(osmnx.settings).update(values)
    try:
        yield
    finally:
        vars(osmnx.settings).update(usual)
