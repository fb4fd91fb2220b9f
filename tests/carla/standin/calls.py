"""The remote procedures that the client calls, each with the reply's layout."""

import struct

from tests.carla.standin.actors import MODELS, RED
from tests.carla.standin.world import SETTINGS

SNAPSHOTS = 1  # the stream of the world's state; a sensor's stream has its actor's id
INT, FLOAT, STRING = 2, 3, 4
TYPES = {"image_size_x": INT, "image_size_y": INT, "fov": FLOAT, "motion_blur_intensity": FLOAT}
SPAWN, DESTROY, CONTROL, VELOCITY = 0, 1, 2, 8  # commands in a batch; the others change nothing here
CAMERA = {"image_size_x": "800", "image_size_y": "600", "fov": "90", "motion_blur_intensity": "0.45"}
BLUEPRINTS = {"sensor.camera.rgb": CAMERA} | {name: {"base_type": kind} for name, (kind, _) in MODELS.items()}


class RefusedError(Exception):
    pass


class Calls:
    """A method that returns None answers with no value."""

    def __init__(self, server):
        self._server, self._world, self._uploaded = server, server.world, ""

    def _token(self, stream):
        return struct.pack("<IHBB16s", stream, self._server.port + 1, 1, 1, bytes([127, 0, 0, 1]))

    def _box(self, actor):
        return [[0.0] * 3, list(actor.extent), [0.0] * 3, actor.id]

    def _serialised(self, actor):
        attributes = [[name, TYPES.get(name, STRING), value] for name, value in actor.attributes.items()]
        token = self._token(actor.id) if actor in self._world.cameras else b""
        return [actor.id, 0, [1, actor.type_id, attributes], self._box(actor), b"", token]

    # The episode

    def version(self):
        return self._server.version

    def get_episode_info(self):
        return [self._world.episode, [self._token(SNAPSHOTS)]]

    def get_sensor_token(self, stream):
        return [self._token(stream)]

    def get_episode_settings(self):
        return list(self._world.settings.values())

    def set_episode_settings(self, values):
        self._world.settings = dict(zip(SETTINGS, values, strict=True))
        return self._world.frame

    def tick_cue(self):
        return self._server.step()

    def get_weather_parameters(self):
        return [0.0] * 14

    # Maps

    def get_available_maps(self):
        return [f"/Game/Carla/Maps/{name}" for name in self._server.towns]

    def get_map_info(self):
        return [f"Carla/Maps/{self._world.name}", []]

    def get_map_data(self):
        return self._world.opendrive

    def get_required_files(self, folder):
        return []

    def copy_opendrive_to_file(self, opendrive, parameters):
        self._uploaded = opendrive

    def load_new_episode(self, path, reset_settings, layers):
        name = path.rpartition("/")[2]
        self._world.load(name, self._uploaded if name == "OpenDriveMap" else self._server.towns[name])
        if reset_settings:
            self._world.settings = dict(SETTINGS)

    # Actors

    def get_actor_definitions(self):
        def attributes(own):
            return [
                [key, TYPES.get(key, STRING), value, [], True, False]
                for key, value in (own | {"role_name": "x"}).items()
            ]

        return [[1, name, name.replace(".", ","), attributes(own)] for name, own in BLUEPRINTS.items()]

    def get_actors_by_id(self, ids):
        return [self._serialised(self._world.actors[each]) for each in ids if each in self._world.actors]

    def get_actor_bounding_box(self, number):
        actor = self._world.actors.get(number)
        return [[0.0] * 3] * 3 + [number] if actor is None else self._box(actor)

    def _spawn(self, description, transform):
        _, type_id, attributes = description
        actor = self._world.spawn(type_id, {name: value for name, _, value in attributes}, *transform)
        if actor is None:
            raise RefusedError("Spawn failed because of collision at spawn position")
        return actor

    def spawn_actor(self, description, transform):
        return self._serialised(self._spawn(description, transform))

    def _command(self, command, spawned=None):
        kind, arguments = command[0]
        if kind == SPAWN:
            number = self._spawn(*arguments[:2]).id
            for following in arguments[-1]:
                self._command(following, number)
            return number
        actor = self._world.actors.get(spawned or arguments[0])
        if actor is None:
            raise RefusedError("actor not found")
        if kind == DESTROY:
            del self._world.actors[actor.id]
        elif kind == CONTROL:
            actor.control = arguments[1][:3]
        elif kind == VELOCITY:
            actor.speed = (complex(*arguments[1][:2]) / actor.heading).real
        return actor.id

    def apply_batch(self, commands, tick):
        return [reply(self._command, command) for command in commands]

    def set_actor_simulate_physics(self, number, enabled):
        pass

    def get_vehicle_light_states(self):
        return []

    # Lights

    def set_traffic_light_state(self, number, state):
        self._world.set_light(number, state)

    def freeze_all_traffic_lights(self, frozen):
        for light in self._world.lights:
            light.frozen = frozen

    def reset_all_traffic_lights(self):
        for light in self._world.lights:
            light.state = RED

    def query_lights_state(self, client):
        return []

    def update_lights_state(self, client, lights, discard):
        pass

    # The Traffic Manager's registration

    def is_traffic_manager_running(self, port):
        return False

    def add_traffic_manager_running(self, address):
        return True

    def destroy_traffic_manager(self, port):
        return True


def reply(procedure, *arguments):
    """CARLA's `Response`: an error, a value, or nothing."""
    try:
        value = procedure(*arguments)
    except RefusedError as error:
        return [[0, [str(error)]]]
    return [[False]] if value is None else [[1, value]]
