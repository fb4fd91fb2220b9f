"""RGB sensors that look straight down on the junction, with north at the top."""

import math
import queue
from typing import Any

import carla
import numpy as np
from numpy.typing import NDArray

from crosslight.envs.backends.carla.connection import CAMERA_ROLE
from crosslight.envs.backends.carla.options import Options
from crosslight.envs.backends.carla.survey import Site
from crosslight.envs.backends.outside import View

FIELD_OF_VIEW = 60  # degrees


def _mount(site: Site, view: View) -> Any:
    offset = complex(view.east, view.south) * np.exp(1j * math.radians(site.yaw))
    height = view.side / 2 / math.tan(math.radians(FIELD_OF_VIEW / 2))
    location = carla.Location(*np.add(site.centre, (offset.real, offset.imag, height)).tolist())
    return carla.Transform(location, carla.Rotation(-90, site.yaw - 90, 0))


class Cameras:
    def __init__(self, world: Any, site: Site, views: list[View], options: Options) -> None:
        self._options = options
        self._sensors: list[tuple[Any, queue.SimpleQueue[Any]]] = []
        for view in views:
            blueprint = world.get_blueprint_library().find("sensor.camera.rgb")
            size = {"image_size_x": view.pixels, "image_size_y": view.pixels, "fov": FIELD_OF_VIEW}
            for name, value in (size | {"role_name": CAMERA_ROLE, "motion_blur_intensity": 0}).items():
                blueprint.set_attribute(name, str(value))
            self._sensors.append((world.spawn_actor(blueprint, _mount(site, view)), queue.SimpleQueue()))
        for sensor, images in self._sensors:
            sensor.listen(images.put)
        self._latest: list[Any] = []

    @property
    def ids(self) -> set[int]:
        return {sensor.id for sensor, _ in self._sensors}

    @property
    def streaming(self) -> bool:
        """Whether every camera has sent something. Those of the first ticks are lost while the streams connect."""
        return not any(images.empty() for _, images in self._sensors)

    def missing(self, what: str) -> TimeoutError:
        return TimeoutError(
            f"{self._options.server} sent no {what} within {self._options.timeout:g} s. Cameras need a server that "
            "renders (not one started with -nullrhi); for a slow one, raise the backend's timeout"
        )

    def _image(self, images: "queue.SimpleQueue[Any]", frame: int) -> Any:
        try:
            while (image := images.get(timeout=self._options.timeout)).frame < frame:
                pass
        except queue.Empty:
            raise self.missing(f"picture of frame {frame}") from None
        if image.frame > frame:
            raise OSError(f"{self._options.server} went on past frame {frame}: another client is ticking it")
        return image

    def wait_for(self, frame: int) -> None:
        self._latest = [self._image(images, frame) for _, images in self._sensors]

    def pictures(self) -> list[NDArray[np.uint8]]:
        """[channel, row, column] for each, in RGB. CARLA sends BGRA."""
        raw = [np.frombuffer(each.raw_data, np.uint8).reshape(each.height, each.width, 4) for each in self._latest]
        return [np.ascontiguousarray(pixels[..., 2::-1].transpose(2, 0, 1)) for pixels in raw]

    def stop(self) -> None:
        for sensor, _ in self._sensors:
            sensor.stop()
