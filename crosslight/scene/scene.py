"""A junction with its vehicles, signal heads and backlog."""

import functools
import itertools

import numpy as np
import pygame

from crosslight.junction import APPROACHES, Junction
from crosslight.junction.geometry import on_arm, paths, poses
from crosslight.junction.moment import GREEN, RED, YELLOW, Moment
from crosslight.junction.parts import LANE_WIDTH
from crosslight.junction.tables import compile_tables, lane_table
from crosslight.scene.cars import LONG_WAIT, WAIT_COLOURS, sprite
from crosslight.scene.road import PAVEMENT_WIDTH, draw_road
from crosslight.scene.text import Colour, write

LAMPS = {RED: (255, 64, 64), YELLOW: (255, 200, 40), GREEN: (60, 230, 120)}
SPAN = 130.0  # m across the shorter side
HEADING_STEP = 3  # degrees

Pixel = tuple[float, float]


@functools.lru_cache(maxsize=256)
def _signal_head(light: int, lamp: int, degrees: int) -> pygame.Surface:
    """Three lamps of `lamp` pixels each, with red towards `degrees`."""
    head = pygame.Surface((200, 80), pygame.SRCALPHA)
    pygame.draw.rect(head, (16, 17, 20), head.get_rect(), border_radius=24)
    for place, each in enumerate((GREEN, YELLOW, RED)):
        colour = pygame.Color(LAMPS[each]).lerp((16, 17, 20), 0 if each == light else 0.82)
        pygame.draw.circle(head, colour, (40 + 60 * place, 40), 27)
    return pygame.transform.rotate(pygame.transform.smoothscale_by(head, lamp / 60), degrees)


class Scene:
    """A view of `span` metres across its shorter side. With `silhouettes`, only vehicles, in that colour on black."""

    def __init__(
        self, junction: Junction, size: tuple[int, int], span: float = SPAN, silhouettes: Colour | None = None
    ) -> None:
        self.junction, self.scale, self._silhouettes = junction, min(size) / span, silhouettes
        self._points, self._lanes = paths(junction), lane_table(compile_tables(junction))
        self._background = pygame.Surface(size) if silhouettes else draw_road(junction, size, self.scale)
        self._centre = np.array(size) / 2
        self._heads: list[tuple[int, Pixel, int]] = []  # movement, place, degrees
        self._bars: list[tuple[int, tuple[Pixel, Pixel]]] = []
        self._place_signals()

    def _pixel(self, arm: str, distance: float, offset: float) -> Pixel:
        x, y = on_arm(self.junction, arm, distance, offset) * self.scale + self._centre
        return x, y

    def _draw_cars(self, surface: pygame.Surface, moment: Moment, progress: float) -> None:
        cars = moment.cars
        positions = cars["position"].astype(float) - (1 - progress) * cars["speed"]
        lanes, turns = cars["lane"].astype(np.int64), cars["turn"].astype(np.int64)
        x, y, east, south = poses(self._points, lanes, turns, positions, cars["length"].astype(float)).T
        x, y = (np.round(each * self.scale + middle) for each, middle in zip((x, y), self._centre, strict=True))
        headings = np.round(np.degrees(np.arctan2(-south, east)) / HEADING_STEP).astype(int) * HEADING_STEP
        columns = x, y, headings, cars["length"], np.minimum(cars["wait"], LONG_WAIT)
        for left, top, heading, length, wait in zip(*(column.tolist() for column in columns), strict=True):
            colour = self._silhouettes or WAIT_COLOURS[wait]
            car = sprite(colour, length, heading, self.scale, self._silhouettes is not None)
            surface.blit(car, car.get_rect(center=(left, top)))

    def _place_signals(self) -> None:
        """A head for each movement stands beside its arm, in the order of the lanes. Each link colours its line."""
        junction, self._lamp = self.junction, round(max(1.9 * self.scale, 6))
        lamp = self._lamp / self.scale
        for arm in junction.arms:
            line = junction.setback(arm.name)
            links = [link for link in junction.links if link.movement.approach == arm.name]
            links.sort(
                key=lambda link: (
                    link.from_lane,
                    (junction.far_turn, "through", junction.driving_side).index(link.movement.turn),
                )
            )
            for index, movement in enumerate(dict.fromkeys(link.movement for link in links)):
                beside = len(arm.lanes) * LANE_WIDTH + PAVEMENT_WIDTH + (0.9 + 1.45 * index) * lamp
                place, degrees = self._pixel(arm.name, line + 2 * lamp, beside), 270 - 90 * APPROACHES.index(arm.name)
                self._heads.append((junction.movements.index(movement), place, degrees))
            for lane, sharing in itertools.groupby(links, lambda link: link.from_lane):
                movements = [junction.movements.index(link.movement) for link in sharing]
                edges = np.linspace(lane * LANE_WIDTH + 0.2, (lane + 1) * LANE_WIDTH, len(movements) + 1)
                points = [self._pixel(arm.name, line - 0.3, edge) for edge in edges]
                self._bars += zip(movements, itertools.pairwise(points), strict=True)

    def _draw_signals(self, surface: pygame.Surface, moment: Moment) -> None:
        lights = moment.lights.tolist()
        for movement, ends in self._bars:
            pygame.draw.line(surface, LAMPS[lights[movement]], *ends, round(max(0.8 * self.scale, 2)))
        for movement, place, degrees in self._heads:
            head = _signal_head(lights[movement], self._lamp, degrees)
            surface.blit(head, head.get_rect(center=place))

    def _draw_backlog(self, surface: pygame.Surface, moment: Moment) -> None:
        for arm in self.junction.arms:
            if waiting := moment.backlog[self._lanes["approach"] == APPROACHES.index(arm.name)].sum():
                distance, offset = self.junction.setback(arm.name) + arm.length, -(arm.exit_lanes * LANE_WIDTH + 11)
                place = self._pixel(arm.name, distance, offset)
                write(surface, f"backlog {waiting}", 11, (255, 255, 255), bold=True, plate=(200, 40, 60), center=place)

    def draw(self, surface: pygame.Surface, moment: Moment, progress: float = 1) -> None:
        """Draw the moment's second, `progress` of the way through."""
        surface.blit(self._background)
        if not self._silhouettes:
            self._draw_signals(surface, moment)
        self._draw_cars(surface, moment, progress)
        if not self._silhouettes:
            self._draw_backlog(surface, moment)


def pixels(surface: pygame.Surface) -> np.ndarray[tuple[int, ...], np.dtype[np.uint8]]:
    """[row, column, RGB]"""
    width, height = surface.get_size()
    return np.frombuffer(bytearray(pygame.image.tobytes(surface, "RGB")), np.uint8).reshape(height, width, 3)


def has_display() -> bool:
    """Whether a window would be seen. Without a screen, SDL quietly picks a driver that shows nothing."""
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in ("dummy", "offscreen", "evdev")
