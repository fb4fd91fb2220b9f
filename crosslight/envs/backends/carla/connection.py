"""The client's hold on a server: reaching it, loading a map, taking over its clock, and handing it back."""

import socket
from typing import Any

import carla

from crosslight.envs.backends.carla.options import PROBE_SECONDS, TICKS, Before, Options
from crosslight.errors import InputError, unknown

CONTACT_SECONDS = 5.0
FIRST_TICK_SECONDS = 1.0
LOAD_SECONDS = 60.0  # at least, for a map
# The Traffic Manager removes vehicles that stand for long, unless they are heroes.
VEHICLE_ROLE, CAMERA_ROLE = "hero", "crosslight"
STEPPING = {
    "synchronous_mode": True,
    "fixed_delta_seconds": 1 / TICKS,
    "substepping": True,
    "max_substep_delta_time": 0.01,
    "max_substeps": 10,
}


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Connection:
    def __init__(self, options: Options) -> None:
        self.options, self.manager = options, None
        self.spawned: set[int] = set()
        try:
            self.client = carla.Client(options.host, options.port)
            self.client.set_timeout(min(options.timeout, CONTACT_SECONDS))
            self.version = self.client.get_server_version()
        except RuntimeError:
            raise ConnectionError(
                f"{options.server} does not answer. Start it, wait until it has loaded, and check the host and port"
            ) from None
        if self.version.partition("-")[0] != (own := self.client.get_client_version()).partition("-")[0]:
            raise InputError(f"{options.server} is version {self.version}, and the client is {own}: they must be equal")
        self.client.set_timeout(options.timeout)
        self.world = self.client.get_world()

    def load(self, opendrive: str | None) -> None:
        """Load the options' town, or else `opendrive`. A map that is there stays: reloading wears a server out."""
        client, town = self.client, self.options.town
        client.set_timeout(max(self.options.timeout, LOAD_SECONDS))
        if town is not None and self.world.get_map().name.rpartition("/")[2].lower() != town.lower():
            towns = {path.rpartition("/")[2]: path for path in sorted(client.get_available_maps())}
            named = [path for name, path in towns.items() if name.lower() == town.lower()]
            if not named:
                raise unknown(f"town on {self.options.server}:", town, towns)
            self.world = client.load_world(named[0], False)
        elif opendrive is not None and self.world.get_map().to_opendrive() != opendrive:
            no_walls = carla.OpendriveGenerationParameters(1.0, 50.0, 0.0, 1.5, True, True, False)
            self.world = client.generate_opendrive_world(opendrive, no_walls, False)
        client.set_timeout(self.options.timeout)

    def _refresh(self) -> None:
        """Getters read the latest snapshot, so wait for a new one."""
        if not self.world.get_settings().synchronous_mode:
            self.world.wait_for_tick(self.options.timeout)
            return
        try:
            self.world.tick(FIRST_TICK_SECONDS)
        except RuntimeError:  # a new client misses the first snapshot if its stream is still connecting
            self.world.tick()

    def survey(self) -> Before:
        self._refresh()
        settings = self.world.get_settings()
        values = {name: getattr(settings, name) for name in (*STEPPING, "no_rendering_mode")}
        actors = self.world.get_actors()
        return Before(values, {actor.id for actor in actors}, len(actors.filter("vehicle.*")))

    def _apply(self, values: dict[str, Any]) -> None:
        settings = self.world.get_settings()
        for name, value in values.items():
            setattr(settings, name, value)
        self.world.apply_settings(settings)

    def take_over(self) -> Any:
        """From here on the world moves only when ticked. Returns the Traffic Manager."""
        rendering, port = self.options.rendering, self.options.traffic_manager_port or _free_port()
        self._apply(STEPPING | ({} if rendering is None else {"no_rendering_mode": not rendering}))
        self.manager = manager = self.client.get_trafficmanager(port)
        manager.set_synchronous_mode(True)
        manager.set_hybrid_physics_mode(False)
        manager.set_osm_mode(False)  # or it destroys vehicles that near a dead end
        return manager

    def destroy(self, actors: list[int]) -> None:
        """It is no error if one has gone already."""
        self.spawned -= set(actors)
        if actors:
            self.client.apply_batch_sync([carla.command.DestroyActor(each) for each in actors], False)

    def restore(self, before: Before, sweep: bool) -> None:
        """Destroy what was spawned, and let the server run as it did. After a fault, that is known only by its role."""
        self.client.set_timeout(min(self.options.timeout, PROBE_SECONDS))
        self.client.get_server_version()
        self.client.set_timeout(self.options.timeout)
        if self.manager is not None:
            self.manager.shut_down()
            self.manager = None
        self._refresh()
        new = [actor for actor in self.world.get_actors() if actor.id not in before.actors]
        likely = [each.id for each in new if each.attributes.get("role_name") in (VEHICLE_ROLE, CAMERA_ROLE)]
        self.destroy(likely if sweep else list(self.spawned))
        self.world.freeze_all_traffic_lights(False)
        self.world.reset_all_traffic_lights()
        self._apply(before.settings)
