"""Finds a signalised junction in a CARLA world, and matches its lanes and lights to a `Junction`."""

import cmath
import itertools
import math
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import carla

from crosslight.envs.backends.carla.ways import Way, Waypoint, across
from crosslight.errors import InputError
from crosslight.junction import APPROACHES, TURNS, Junction, Movement
from crosslight.junction.geometry import course
from crosslight.lines import turn_between

SHORTEST_APPROACH = 15  # m

Lane = dict[str, Waypoint]  # for each turn that it allows, the first waypoint in the junction
Light = Any


class Site(NamedTuple):
    """A `Junction`, as it lies in the world."""

    id: int
    centre: tuple[float, float, float]
    yaw: float  # degrees clockwise from the world's axes to the junction's
    ways: dict[tuple[int, int], Way]  # by lane and movement
    lights: dict[str, list[Light]]  # by approach

    @property
    def shortest_approach(self) -> float:
        return min(way.course.stop_line - way.start for way in self.ways.values())


def signalised(world: Any) -> dict[int, tuple[Any, list[Light]]]:
    """Each junction that has lights, by its id. Asking the client about any other id would crash it."""
    waypoints = (waypoint for pair in world.get_map().get_topology() for waypoint in pair if waypoint.is_junction)
    found = {}
    for number, waypoint in sorted({each.junction_id: each for each in waypoints}.items()):
        if lights := {light.id: light for light in world.get_traffic_lights_in_junction(number)}:
            found[number] = waypoint.get_junction(), list(lights.values())
    return found


def _yaw(waypoint: Waypoint) -> float:
    return float(waypoint.transform.rotation.yaw)


def _arm(heading: float, yaw: float) -> str:
    """The arm that lies in the direction `heading`. Yaw 0 faces east, and 90 south."""
    return APPROACHES[(round(turn_between(yaw, heading) / 90) + 1) % len(APPROACHES)]


def _crossings(box: Any) -> list[tuple[Waypoint, Waypoint]]:
    """Where each way across begins and ends. CARLA lists each of a way's lane sections."""
    starts = (start for start, _ in box.get_waypoints(carla.LaneType.Driving))
    entries = (start for start in starts if any(each.junction_id != box.id for each in start.previous(0.1)))
    return [(entry, across(entry)[-1]) for entry in entries]


def _skew(pairs: list[tuple[Waypoint, Waypoint]]) -> float:
    """The turn, within 45 degrees, that best lines the arms up with the compass."""
    return (
        math.degrees(cmath.phase(sum(cmath.exp(4j * math.radians(_yaw(each))) for pair in pairs for each in pair))) / 4
    )


def _lanes(pairs: list[tuple[Waypoint, Waypoint]], yaw: float) -> dict[str, list[Lane]]:
    """Each approach's lanes, from left to right."""
    found: dict[str, dict[tuple[int, int], Lane]] = defaultdict(lambda: defaultdict(dict))
    for entry, end in pairs:
        approach, leaving = _arm(_yaw(entry) + 180, yaw), _arm(_yaw(end), yaw)
        for source, turn in itertools.product(entry.previous(0.1)[:1], TURNS):
            if Movement(approach, turn).exit == leaving:
                found[approach][source.road_id, source.lane_id].setdefault(turn, entry)

    def rightward(lane: Lane, heading: float) -> float:
        location = next(iter(lane.values())).transform.location
        return float(location.y * math.cos(heading) - location.x * math.sin(heading))

    return {
        name: sorted(found[name].values(), key=lambda lane: rightward(lane, math.radians(yaw + 90 * (index + 1))))
        for index, name in enumerate(APPROACHES)
        if name in found
    }


def _match(junction: Junction, offered: dict[str, list[Lane]]) -> list[Lane] | None:
    """For each of the junction's lanes in turn, one of the map's that allows its turns."""
    matched: list[Lane] = []
    for arm in junction.arms:
        for lanes in itertools.combinations(offered.get(arm.name, []), len(arm.lanes)):
            if all(set(turns) <= lane.keys() for turns, lane in zip(arm.lanes, lanes, strict=True)):
                matched += lanes
                break
        else:
            return None
    return matched


def _lights(lights: list[Light], yaw: float) -> dict[str, list[Light]]:
    """A light belongs to the approach whose lanes it stops, wherever its pole stands."""
    found = defaultdict(list)
    for light in lights:
        waypoints = light.get_stop_waypoints() + light.get_affected_lane_waypoints()
        for approach, _ in Counter(_arm(_yaw(each) + 180, yaw) for each in waypoints).most_common(1):
            found[approach].append(light)
    return dict(found)


def _fit(junction: Junction, box: Any, all_lights: list[Light]) -> Site | None:
    """The junction as it is described or, failing that, turned by quarters."""
    pairs = _crossings(box)
    for yaw in (_skew(pairs) + quarter for quarter in (0, 90, -90, 180)):
        lanes, lights = _match(junction, _lanes(pairs, yaw)), _lights(all_lights, yaw)
        if lanes is None or any(movement.approach not in lights for movement in junction.movements):
            continue
        ways = {}
        for movement, lane, *_ in junction.links:
            entry = lanes[lane][movement.turn]
            stops = [each for light in lights[movement.approach] for each in light.get_stop_waypoints()]
            facing = [each for each in stops if _arm(_yaw(each) + 180, yaw) == movement.approach]
            ways[lane, junction.movements.index(movement)] = Way(entry, course(junction, movement), facing)
        middle = box.bounding_box.location
        return Site(box.id, (middle.x, middle.y, pairs[0][0].transform.location.z), yaw, ways, lights)
    return None


def describe(box: Any) -> str:
    """A junction of the map, with its lanes as a junction file would list them."""
    pairs, middle = _crossings(box), box.bounding_box.location
    arms = [
        f"{name} [{', '.join('+'.join(turn for turn in TURNS if turn in lane) for lane in lanes)}]"
        for name, lanes in _lanes(pairs, _skew(pairs)).items()
    ]
    return f"{box.id} at ({middle.x:.0f}, {middle.y:.0f}): {', '.join(arms)}"


def find_site(world: Any, junction: Junction, wanted: int | None) -> Site:
    """The junction with the id `wanted`, or else the one that fits and has the longest approaches."""
    name, candidates = world.get_map().name.rpartition("/")[2], signalised(world)
    if wanted is not None and wanted not in candidates:
        known = ", ".join(map(str, candidates)) or "none"
        raise InputError(f"the map {name} has no signalised junction {wanted}. Those that it has: {known}")
    if not candidates:
        raise InputError(f"the map {name} has no signalised junction")
    tried = list(candidates.values()) if wanted is None else [candidates[wanted]]
    sites = [site for box, lights in tried if (site := _fit(junction, box, lights))]
    if not sites:
        raise InputError(
            f"the junction {junction.name} needs lanes, turns or lights that are missing in {name}. "
            f"Write a junction file for what is there:\n  " + "\n  ".join(describe(box) for box, _ in tried)
        )
    best = max(sites, key=lambda site: site.shortest_approach)
    if best.shortest_approach < SHORTEST_APPROACH:
        raise InputError(
            f"junction {best.id} of {name} has an approach of {max(best.shortest_approach, 0):.0f} m, and vehicles "
            f"need {SHORTEST_APPROACH} m to heed a light: choose another junction, or leave that arm's lanes out"
        )
    return best
