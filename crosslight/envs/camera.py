"""The observation `camera`: two overlapping crops of the junction from above, and the signal."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from crosslight.envs.backends import View
from crosslight.envs.observer import Observation
from crosslight.envs.traffic import Traffic
from crosslight.errors import number, require_memory, whole_number
from crosslight.junction.geometry import paths
from crosslight.sim.camera import Optics, shoot, spoil

CAMERAS = ("camera_1", "camera_2")
CROP = 44 / 64  # of the picture's side
CHANNELS = 3
SIZE = 64  # pixels across the picture, unless the backend has cameras of its own


class Camera(Observation):
    """With several `frames`, the channels of the latest decisions are stacked, oldest first."""

    def __init__(
        self,
        size: int | None = None,
        field_of_view: float = 160,
        frames: int = 1,
        noise: float = 0,
        brightness: float = 0,
        dropped_frames: float = 0,
    ) -> None:
        self.optics = Optics(
            0 if size is None else whole_number("the picture's size", size, 8, 1024),  # 0 leaves it to the backend
            number("field_of_view", field_of_view, 20, 5000),
            number("noise", noise, 0, 255),
            number("brightness", brightness, 0, 1),
            number("dropped_frames", dropped_frames, 0, 1),
        )
        self.frames = whole_number("frames", frames, 1, 16)
        self.stacked = dict.fromkeys(CAMERAS, self.frames)

    def views(self, default_size: int) -> list[View]:
        """The ground that each camera covers."""
        size = self.optics.size or default_size
        crop = round(CROP * size)
        side = self.optics.field_of_view * crop / size
        shift = (self.optics.field_of_view - side) / 2
        return [View(centre, centre, side, crop) for centre in (-shift, shift)]

    def attach(self, traffic: Traffic) -> spaces.Dict:
        size = self.optics.size or (traffic.filming[0].picture_size if traffic.filming else SIZE)
        self.optics, views = self.optics._replace(size=size), self.views(size)
        self.crop = views[0].pixels
        for backend in traffic.filming:
            backend.mount_cameras(views)
        stack = (self.frames * CHANNELS, self.crop, self.crop)
        needed = 4 * traffic.num_envs * int(np.prod(stack))
        require_memory(f"the cameras of {traffic.num_envs:,} envs", needed, "use fewer envs or a smaller picture")
        self._points, phases = paths(traffic.junction), len(traffic.junction.phases)
        self._signals = np.eye(phases, dtype=np.float32)[:, 1 if phases == 2 else 0 :]
        if self.frames > 1:
            stacks = {name: np.zeros((traffic.num_envs, *stack), np.uint8) for name in CAMERAS}
            self.memory = {**stacks, "time": np.zeros(traffic.num_envs, np.int32)}
        pictures = {name: spaces.Box(0, 255, stack, np.uint8) for name in CAMERAS}
        return spaces.Dict({**pictures, "signal": spaces.Box(0, 1, self._signals.shape[1:], np.float32)})

    def _stack(self, pictures: dict[str, NDArray[np.uint8]], time: NDArray[np.int32]) -> dict[str, Any]:
        """An episode's first picture fills the stack. Looking twice at one moment changes nothing."""
        begun, moved = time == 0, time != self.memory["time"]
        self.memory["time"][:] = time
        for name, latest in pictures.items():
            stack = self.memory[name]
            stack[moved] = np.concatenate([stack[moved, CHANNELS:], latest[moved]], axis=1)
            stack[begun] = np.tile(latest[begun], (1, self.frames, 1, 1))
        return {name: self.memory[name].copy() for name in CAMERAS}

    def __call__(self, traffic: Traffic) -> dict[str, Any]:
        pictures = {name: np.zeros((traffic.num_envs, CHANNELS, self.crop, self.crop), np.uint8) for name in CAMERAS}
        if traffic.filming:
            for env, backend in enumerate(traffic.filming):
                pictures[CAMERAS[0]][env], pictures[CAMERAS[1]][env] = backend.pictures()
            spoil(traffic.state, self.optics, *pictures.values())
        else:
            shoot.on(traffic.threads)(traffic.state, self._points, self.optics, *pictures.values())
        if self.frames > 1:
            pictures = self._stack(pictures, traffic.time)
        return {**pictures, "signal": self._signals[traffic.phase]}
