"""The vehicles in CARLA: spawning them, reading where they are, and taking them off."""

import math
import random
from typing import Any

import carla
import numpy as np
from numpy.typing import NDArray

from crosslight.envs.backends.carla.briefing import BOX_REACH
from crosslight.envs.backends.carla.connection import VEHICLE_ROLE, Connection
from crosslight.envs.backends.carla.survey import Site
from crosslight.envs.backends.carla.vehicle import Vehicle
from crosslight.envs.backends.outside import Report
from crosslight.errors import InputError
from crosslight.sim.seam import VEHICLE
from crosslight.sim.state import HALTING_SPEED

LIFT = 0.3  # m above the road at which a vehicle is spawned
HEAVY_LENGTH = 7.5  # m from which a vehicle is a lorry or a bus
ASTRAY = 8.0  # m from its line, or below it, at which a vehicle has left the road
GRIDLOCK = 120  # s that a vehicle may stand past the stop line


def _blueprints(world: Any) -> tuple[list[Any], list[Any]]:
    """Cars, and lorries and buses."""
    vehicles = sorted(world.get_blueprint_library().filter("vehicle.*"), key=lambda each: each.id)
    kinds = [
        each.get_attribute("base_type").as_str().lower() if each.has_attribute("base_type") else "" for each in vehicles
    ]
    cars, heavy = (
        [each for each, kind in zip(vehicles, kinds, strict=True) if kind in wanted]
        for wanted in (["car"], ["truck", "bus"])
    )
    if not cars:
        raise InputError("the CARLA server has no vehicle whose base_type is car")
    for blueprint in (*cars, *heavy):
        blueprint.set_attribute("role_name", VEHICLE_ROLE)
    return cars, heavy or cars


def _follow(vehicle: Vehicle, seen: Any, seconds: float) -> bool:
    """Take its place from a snapshot. False if it has vanished or left the road."""
    if seen is None or not math.isfinite((place := seen.get_transform().location).length()):
        return False
    centre, aside = vehicle.way.locate(place.x, place.y, vehicle.front - vehicle.half_length + vehicle.speed * seconds)
    vehicle.front, vehicle.speed = centre + vehicle.half_length, seen.get_velocity().length()
    return bool(max(aside, vehicle.way.pose(centre)[2] - place.z) < ASTRAY)


class Drivers:
    def __init__(self, connection: Connection, manager: Any, site: Site) -> None:
        self._connection, self._manager, self._ways = connection, manager, site.ways
        self._cars, self._heavy = _blueprints(connection.world)
        self._half_lengths: dict[str, float] = {}  # by model; asking is a round trip
        self.vehicles: dict[int, Vehicle] = {}  # by actor, in the order in which they entered
        self._gone: list[int] = []
        self._random = random.Random(0)

    def clear(self, seed: int) -> None:
        self._connection.destroy([*self.vehicles, *self._gone])
        self.vehicles, self._gone = {}, []
        self._random.seed(seed)
        self._manager.set_random_device_seed(seed)  # this also resets the lights

    def read(self, seconds: float) -> None:
        """Take everybody's place from the latest snapshot, `seconds` after the one before. It costs no round trip."""
        snapshot = self._connection.world.get_snapshot()
        for number, vehicle in list(self.vehicles.items()):
            if not _follow(vehicle, snapshot.find(number), seconds):
                del self.vehicles[number]
                self._gone.append(number)

    def _entering(self, entrant: NDArray[np.void]) -> Vehicle | None:
        """At the highest speed from which it could stop behind the last one in, or at the line. None without room."""
        given = dict(zip(VEHICLE.names or (), entrant.item(), strict=True))
        way = self._ways[given["lane"], given["movement"]]
        vehicle = Vehicle(given, way, way.start, 0, way.start)
        vehicle.speed = min(vehicle.desired_speed, vehicle.slowed_to(0, way.course.stop_line - way.start - BOX_REACH))
        last = next((each for each in reversed(self.vehicles.values()) if each.given["lane"] == given["lane"]), None)
        if last is not None:
            gap = last.front - max(2 * last.half_length, last.given["length"]) - way.start - given["gap"]
            if gap < 0:
                return None
            reaction = given["tau"] * given["deceleration"]
            safe = math.sqrt(reaction**2 + last.speed**2 + 2 * given["deceleration"] * gap) - reaction
            vehicle.speed = min(vehicle.speed, safe)
        return vehicle

    def _spawning(self, vehicle: Vehicle) -> Any:
        length, command = vehicle.given["length"], carla.command
        x, y, z, east, south = vehicle.way.pose(vehicle.front - length / 2)
        place = carla.Transform(
            carla.Location(x, y, z + LIFT), carla.Rotation(0, math.degrees(math.atan2(south, east)), 0)
        )
        velocity = carla.Vector3D(vehicle.speed * east, vehicle.speed * south, 0)
        return (
            command.SpawnActor(self._random.choice(self._heavy if length >= HEAVY_LENGTH else self._cars), place)
            .then(command.ApplyTargetVelocity(command.FutureActor, velocity))
            .then(command.SetAutopilot(command.FutureActor, True, self._manager.get_port()))
        )

    def _enrol(self, vehicle: Vehicle, actor: Any) -> None:
        if actor.type_id not in self._half_lengths:
            self._half_lengths[actor.type_id] = actor.bounding_box.extent.x
        vehicle.actor, vehicle.half_length = actor, self._half_lengths[actor.type_id]
        spare = max(vehicle.given["length"] - 2 * vehicle.half_length, 0)  # so that queues are as long as described
        self._manager.distance_to_leading_vehicle(actor, vehicle.given["gap"] + spare)
        self._manager.auto_lane_change(actor, False)
        self._manager.ignore_signs_percentage(actor, 100)
        self._manager.set_path(actor, [carla.Location(*place) for place in vehicle.way.steering])
        self.vehicles[actor.id] = vehicle

    def _admit(self, entrants: NDArray[np.void]) -> list[Vehicle]:
        """One that CARLA refuses, because something is in the way, stays in the backlog."""
        fitting = [vehicle for vehicle in map(self._entering, entrants) if vehicle is not None]
        if not fitting:
            return []
        replies = self._connection.client.apply_batch_sync([self._spawning(each) for each in fitting], False)
        spawned = {reply.actor_id: each for reply, each in zip(replies, fitting, strict=True) if not reply.error}
        self._connection.spawned |= spawned.keys()
        for actor in self._connection.world.get_actors(list(spawned)):
            self._enrol(spawned[actor.id], actor)
        return [vehicle for vehicle in spawned.values() if vehicle.actor is not None]

    def close_second(self, entrants: NDArray[np.void]) -> Report:
        """Report everybody's mean speed over the second, take off those who are done, and let entrants in."""
        records, left = [], []
        for number, vehicle in list(self.vehicles.items()):
            position = vehicle.position
            speed, vehicle.reported = max(position - vehicle.reported, 0), position
            stuck = speed < HALTING_SPEED and position > vehicle.way.course.stop_line
            vehicle.standing = vehicle.standing + 1 if stuck else 0
            if vehicle.standing < GRIDLOCK:
                records.append(vehicle.record(speed))
            if position > vehicle.way.end:
                left.append(vehicle.given["id"])
            if position > vehicle.way.end or vehicle.standing >= GRIDLOCK:
                del self.vehicles[number]
                self._gone.append(number)
        self._connection.destroy(self._gone)
        self._gone = []
        records += [vehicle.record(vehicle.speed) for vehicle in self._admit(entrants)]
        return Report(np.array(records, VEHICLE), left)
