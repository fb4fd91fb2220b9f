"""Reads a CityFlow roadnet that has one junction."""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crosslight.errors import InputError
from crosslight.files import about, read_json
from crosslight.junction.description import Junction
from crosslight.junction.links import find_conflicts, find_links
from crosslight.junction.parts import APPROACHES, TURNS, Arm, Movement, Phase

_PRIORITY = ("right", "left", "through")  # CityFlow's, lowest first


@contextmanager
def expecting(kind: str, path: Path) -> Iterator[None]:
    """Turn whatever a wrong shape of JSON raises into a message."""
    with about(path):
        try:
            yield
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"this is not a CityFlow {kind}: {error} is missing") from None
        except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
            raise InputError(f"this is not a CityFlow {kind}: {error}") from None


def movement_between(arms: tuple[Arm, ...], road_in: str, road_out: str) -> Movement:
    starts, ends = ({arm.roads[way]: arm.name for arm in arms if arm.roads[way]} for way in (0, 1))
    for road, known, way in ((road_in, starts, "into"), (road_out, ends, "out of")):
        if road not in known:
            raise InputError(f"{road!r} is not a road {way} the junction")
    for turn in TURNS:
        if Movement(starts[road_in], turn).exit == ends[road_out]:
            return Movement(starts[road_in], turn)
    raise InputError(f"{road_in!r} to {road_out!r} is a U-turn, which Crosslight does not model")


def _roads_by_arm(roads: list[Any], centre: str) -> dict[str, dict[int, Any]]:
    """For each arm its road in (0) and out (1), by the compass direction in which they leave the junction."""
    arms: dict[str, dict[int, Any]] = {}
    for road, (way, end) in itertools.product(roads, enumerate(("endIntersection", "startIntersection"))):
        if road[end] == centre:
            near, far = road["points"][:2] if way else road["points"][:-3:-1]
            name = APPROACHES[round(math.atan2(far["x"] - near["x"], far["y"] - near["y"]) / (math.pi / 2)) % 4]
            if arms.setdefault(name, {}).setdefault(way, road) is not road:
                raise InputError(f"the roads {arms[name][way]['id']!r} and {road['id']!r} both lie to the {name}")
    return {name: arms[name] for name in APPROACHES if name in arms}


def _arms(roads: list[Any], node: Any) -> tuple[tuple[Arm, ...], list[Movement]]:
    """The arms, and the movement of each road link."""
    by_arm = _roads_by_arm(roads, node["id"])
    ids = {name: (pair.get(0, {}).get("id", ""), pair.get(1, {}).get("id", "")) for name, pair in by_arm.items()}
    named = tuple(Arm(name, roads=pair) for name, pair in ids.items())
    movements = [movement_between(named, link["startRoad"], link["endRoad"]) for link in node["roadLinks"]]
    arms = []
    for name, pair in by_arm.items():
        road = pair.get(0) or pair[1]
        turns: dict[int, dict[str, None]] = {}
        for movement, link in zip(movements, node["roadLinks"], strict=True):
            for lane_link in link["laneLinks"] if movement.approach == name else ():
                turns.setdefault(lane_link["startLaneIndex"], {})[movement.turn] = None
        corners = [(point["x"], point["y"]) for point in road["points"]]
        length = sum(itertools.starmap(math.dist, itertools.pairwise(corners))) - node["width"]
        speed = max(lane["maxSpeed"] for lane in road["lanes"])
        lanes = tuple(tuple(turns[lane]) for lane in sorted(turns))
        arms.append(Arm(name, length, speed, lanes, len(pair.get(1, {}).get("lanes", ())), ids[name]))
    return tuple(arms), movements


def read_roadnet(path: Path) -> Junction:
    """A phase that holds only what is always green is the clearance. Turns yield where they meet a higher rank."""
    roadnet = read_json(path)
    with expecting("roadnet", path):
        nodes = [node for node in roadnet["intersections"] if not node.get("virtual")]
        if len(nodes) != 1:
            names = ", ".join(str(node["id"]) for node in nodes[:4]) + ", ..." * (len(nodes) > 4)
            raise InputError(f"it has {len(nodes)} junctions ({names}), and Crosslight controls exactly one")
        arms, movements = _arms(roadnet["roads"], nodes[0])
        conflicts = find_conflicts(find_links(arms, "right"), "right")
        plan = nodes[0]["trafficLight"]["lightphases"]
        greens = [sorted({movements[index] for index in stage["availableRoadLinks"]}) for stage in plan]
        always = set(movements).intersection(*greens)
        phases = []
        timings: dict[str, Any] = {}
        for stage, green in zip(plan, greens, strict=True):
            if set(green) == always:
                clearance = max(round(stage["time"]), 1)
                timings = {"yellow": min(clearance, 3), "all_red": max(clearance - 3, 0)}
                continue
            rank = {movement: _PRIORITY.index(movement.turn) for movement in green}
            yielding = [one for one in green if any(rank.get(other, -1) > rank[one] for other in conflicts[one])]
            yielding.sort(key=rank.__getitem__, reverse=True)
            phases.append(Phase(tuple(one for one in green if one not in yielding), tuple(yielding)))
        return Junction(path.stem, arms, tuple(phases), **timings)
