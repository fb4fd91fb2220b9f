"""The stand-in's simulation: a map, its actors, and a clock."""

import itertools
import struct
from xml.etree.ElementTree import fromstring

import carla
import numpy as np

from tests.carla.standin.actors import MODELS, RED, Actor, Light, Vehicle

SETTINGS = {  # in their order on the wire
    "synchronous_mode": False,
    "no_rendering_mode": False,
    "fixed_delta_seconds": [False],
    "substepping": True,
    "max_substep_delta_time": 0.015625,
    "max_substeps": 8,
    "max_culling_distance": 0.0,
    "deterministic_ragdolls": False,
    "tile_stream_distance": 3000.0,
    "actor_active_distance": 2000.0,
    "spectator_as_ego": True,
}
FREE_STEP = 0.05  # s, unless a client fixes the step
BOX_SETBACK = 3.0  # m upstream of a signal


class World:
    def __init__(self, name, opendrive):
        self.settings, self.frame, self.seconds, self.episode = dict(SETTINGS), 1, 0.0, 0
        self._ids = itertools.count(10)
        self.load(name, opendrive)

    def load(self, name, opendrive):
        self.name, self.opendrive, self.actors, self.episode = name, opendrive, {}, self.episode + 1
        road_map, root = carla.Map(name, opendrive), fromstring(opendrive)
        named = {each.get("id") for each in root.findall("junction/controller")}
        wired = {c.get("signalId") for each in root.findall("controller") if each.get("id") in named for c in each}
        for mark in {each.id: each for each in reversed(road_map.get_all_landmarks_of_type("1000001"))}.values():
            lanes = [lane for ends in mark.get_lane_validities() for lane in range(min(ends), max(ends) + 1)]
            found = [road_map.get_waypoint_xodr(mark.road_id, lane, mark.s) for lane in lanes if lane]
            if boxes := [each.previous(BOX_SETBACK)[0] for each in found if each is not None]:
                middle = np.mean([complex(each.transform.location.x, each.transform.location.y) for each in boxes])
                pose = complex(middle), boxes[0].transform.rotation.yaw + 90
                light = Light(next(self._ids), "traffic.traffic_light", *pose, signal_id=mark.id)
                light.half_width, light.wired = sum(each.lane_width for each in boxes) / 2, mark.id in wired
                self.actors[light.id] = light

    def of_kind(self, prefix):
        return [actor for actor in self.actors.values() if actor.type_id.startswith(prefix)]

    @property
    def vehicles(self):
        return self.of_kind("vehicle.")

    @property
    def lights(self):
        return self.of_kind("traffic.")

    @property
    def cameras(self):
        return self.of_kind("sensor.")

    def spawn(self, type_id, attributes, location, rotation):
        """None if a vehicle is in the way."""
        kind = Vehicle if type_id in MODELS else Actor
        actor = kind(
            next(self._ids), type_id, complex(*location[:2]), rotation[1], attributes, location[2], rotation[0]
        )
        if kind is Vehicle and any(other.touches(actor) for other in self.vehicles):
            return None
        self.actors[actor.id] = actor
        return actor

    def set_light(self, number, state):
        self.actors[number].state = state if self.actors[number].wired else RED

    def step(self):
        """Move on a frame, and return the snapshot of it."""
        fixed, *value = self.settings["fixed_delta_seconds"]
        seconds, lights = value[0] if fixed else FREE_STEP, self.lights
        self.frame, self.seconds = self.frame + 1, self.seconds + seconds
        for vehicle in self.vehicles:
            vehicle.drive(seconds)
            vehicle.light = next((light for light in lights if light.holds(vehicle)), None)
        header = struct.pack("<Qdf3iI", self.episode, self.seconds, seconds, 0, 0, 0, 0)
        return header + b"".join(actor.packed() for actor in self.actors.values())
