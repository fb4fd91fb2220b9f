"""The env's render modes. This is imported only when one is used."""

from typing import Any

import pygame

from crosslight.envs.traffic import Traffic
from crosslight.scene.scene import Scene, has_display, pixels

SIZE = (560, 560)
FRAMES_PER_SECOND = 60
FRAMES_PER_SIMULATED_SECOND = 10


class Renderer:
    def __init__(self, traffic: Traffic) -> None:
        self._traffic, self._scene = traffic, Scene(traffic.junction, SIZE)
        self._surface, self._clock = pygame.Surface(SIZE), pygame.Clock()
        self._window: pygame.Window | None = None
        self._dismissed = False

    def picture(self, env: int) -> Any:
        self._scene.draw(self._surface, self._traffic.moment(env))
        return pixels(self._surface)

    def show(self, frames: int = FRAMES_PER_SIMULATED_SECOND) -> None:
        """Play the latest second in a window. Once the user has closed that, the env runs on unseen."""
        if self._window is None:
            if self._dismissed or not has_display():
                self._dismissed = True
                return
            self._window = pygame.Window("Crosslight", SIZE)
        moment = self._traffic.moment(0)
        for frame in range(frames):
            self._scene.draw(self._window.get_surface(), moment, (frame + 1) / frames)
            self._window.flip()
            self._clock.tick(FRAMES_PER_SECOND)
        if any(event.type in (pygame.QUIT, pygame.WINDOWCLOSE) for event in pygame.event.get()):
            self.close()
            self._dismissed = True

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None
