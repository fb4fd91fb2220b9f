"""Keeps the Traffic Manager to the junction's rules. Left alone, it runs red lights and knows no right of way."""

from collections.abc import Collection
from typing import Any

import carla

from crosslight.envs.backends.carla.vehicle import Vehicle
from crosslight.junction import Junction
from crosslight.junction.moment import GREEN

KMH = 3.6  # in 1 m/s
# The Traffic Manager brakes for a light only while a vehicle overlaps its trigger box, which a fast one skids out
# of. So a vehicle that has to stop is slowed beforehand, and creeps into the box.
BOX_REACH = 3.0  # m either side of the stop line
CREEP = 2.0  # m/s
NEAR = 60.0  # m before the line, within which lights and right of way matter
ACCEPTED_GAP = 4.0  # s
WAITING_ROOM = 1.5  # m
CLEARED = 1.0  # m short of the exit lane, from which a vehicle is in nobody's way


class Briefing:
    def __init__(self, junction: Junction, client: Any, manager: Any) -> None:
        self._client, self._manager, movements = client, manager, junction.movements
        self._brakes: list[Any] = []
        self._conflicts, self._yields_to = (
            [{movements.index(other) for other in table[movement]} for movement in movements]
            for table in (junction.conflicts, junction.yields_to)
        )

    def _in_the_way(self, vehicle: Vehicle, foe: Vehicle, lights: list[int]) -> bool:
        """As in the emulator: the box is clear before anybody enters, and a yielding turn waits for a gap."""
        if foe.stopping or foe.giving_way:
            return False
        if foe.to_hold < 0 or (foe.to_line < 0 and lights[foe.movement] != GREEN):
            return True
        return foe.movement in self._yields_to[vehicle.movement] and foe.to_line < ACCEPTED_GAP * max(foe.speed, CREEP)

    def _gives_way(self, vehicle: Vehicle, near: list[Vehicle], lights: list[int]) -> bool:
        can_stop = vehicle.to_hold > (-WAITING_ROOM if vehicle.giving_way else vehicle.braking_distance)
        foes = (foe for foe in near if foe.movement in self._conflicts[vehicle.movement])
        return can_stop and any(self._in_the_way(vehicle, foe, lights) for foe in foes)

    def _must_brake(self, vehicle: Vehicle) -> bool:
        """Whether it has to stand although the Traffic Manager would drive on.

        To the manager, a light stays green for a vehicle that was in its box at green, however long it is held up.
        """
        green = vehicle.saw_green or vehicle.actor.get_traffic_light_state() == carla.TrafficLightState.Green
        vehicle.saw_green = green and vehicle.actor.is_at_traffic_light()
        arrived = vehicle.to_hold < vehicle.braking_distance + WAITING_ROOM
        return vehicle.saw_green if vehicle.stopping else vehicle.giving_way and arrived

    def _instruct(self, vehicle: Vehicle) -> None:
        """These calls stay in this process."""
        speed = vehicle.desired_speed
        if vehicle.stopping or vehicle.giving_way:
            room = vehicle.to_line if vehicle.stopping else vehicle.to_hold
            speed = min(speed, vehicle.slowed_to(CREEP, room - BOX_REACH - vehicle.speed / 2))
        elif vehicle.to_line > 0:
            crossing = vehicle.way.course.crossing_speed * vehicle.given["speed_factor"]
            speed = min(speed, vehicle.slowed_to(crossing, vehicle.to_line))
        if vehicle.orders != (speed, vehicle.stopping):
            vehicle.orders = speed, vehicle.stopping
            self._manager.set_desired_speed(vehicle.actor, speed * KMH)
            self._manager.ignore_lights_percentage(vehicle.actor, 0 if vehicle.stopping else 100)

    def update(self, vehicles: Collection[Vehicle], lights: list[int]) -> None:
        for vehicle in vehicles:
            can_stop = vehicle.to_line > (-BOX_REACH if vehicle.stopping else vehicle.braking_distance)
            vehicle.stopping = lights[vehicle.movement] != GREEN and can_stop
        near = [each for each in vehicles if each.to_line < NEAR and each.front < each.way.course.exit_start - CLEARED]
        self._brakes = []
        for vehicle in near:
            vehicle.giving_way = self._gives_way(vehicle, near, lights)
            if self._must_brake(vehicle):
                self._brakes.append(carla.command.ApplyVehicleControl(vehicle.actor.id, carla.VehicleControl(0, 0, 1)))
        for vehicle in vehicles:
            self._instruct(vehicle)

    def overrule(self) -> None:
        """Call before each tick. The manager cannot be told to stop, and forgets a route when it is switched off."""
        if self._brakes:
            self._client.apply_batch_sync(self._brakes, False)
