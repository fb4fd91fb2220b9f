"""Sets CARLA's traffic lights from the shared signal."""

from typing import Any

import carla

from crosslight.envs.backends.carla.survey import Site
from crosslight.junction import Junction
from crosslight.junction.moment import GREEN, RED, YELLOW

STATES = {
    RED: carla.TrafficLightState.Red,
    YELLOW: carla.TrafficLightState.Yellow,
    GREEN: carla.TrafficLightState.Green,
}


class Lights:
    """An approach has one light for all its movements, which shows the strictest of theirs. `Briefing` lets the
    vehicles of the other movements pass it.
    """

    def __init__(self, world: Any, junction: Junction, site: Site) -> None:
        self._world, self._heads = world, site.lights
        self._movements = {
            name: [index for index, movement in enumerate(junction.movements) if movement.approach == name]
            for name in site.lights
        }
        own = {light.id for lights in site.lights.values() for light in lights}
        self._others = [light for light in world.get_actors().filter("traffic.traffic_light*") if light.id not in own]
        self._showing: dict[str, int] = {}

    def freeze(self) -> None:
        """Freezing holds for the whole map, so the lights of other junctions are set to let everybody through."""
        self._world.freeze_all_traffic_lights(True)
        for light in self._others:
            light.set_state(STATES[GREEN])
        self._showing = {}

    def show(self, lights: list[int]) -> None:
        for name, movements in self._movements.items():
            strictest = min((lights[movement] for movement in movements), default=RED)
            if self._showing.get(name) != strictest:
                self._showing[name] = strictest
                for light in self._heads[name]:
                    light.set_state(STATES[strictest])

    def verify(self) -> None:
        """Read the lights back, some ticks later. One that the map wires wrongly ignores what it is told."""
        for name, wanted in self._showing.items():
            for light in self._heads[name]:
                if (state := light.get_state()) != STATES[wanted]:
                    raise OSError(
                        f"CARLA's light {light.get_opendrive_id()} on the {name} arm was set to {STATES[wanted]} and "
                        f"shows {state}: another client may be setting it, or the map gives it no controller"
                    )
