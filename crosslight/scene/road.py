"""What never moves: verges, asphalt and markings."""

import itertools
from collections.abc import Iterable

import numpy as np
import pygame

from crosslight.junction import APPROACHES, Junction
from crosslight.junction.description import CORNER_RADIUS, LANE_WIDTH
from crosslight.junction.geometry import Point, on_arm
from crosslight.scene.text import Colour

GRASS, PAVEMENT, ASPHALT, PAINT = (52, 78, 62), (132, 136, 140), (56, 59, 66), (226, 228, 230)
PAVEMENT_WIDTH = 1.6  # m
OVERSAMPLING = 3


class _Painter:
    """Paints in metres, larger than needed, so that shrinking smooths the edges."""

    def __init__(self, junction: Junction, size: tuple[int, int], scale: float) -> None:
        self.junction, self.scale = junction, scale * OVERSAMPLING
        self.surface = pygame.Surface((size[0] * OVERSAMPLING, size[1] * OVERSAMPLING))
        self.surface.fill(GRASS)

    def polygon(self, colour: Colour, corners: Iterable[Point]) -> None:
        pixels = np.array(list(corners)) * self.scale + self.surface.get_rect().center
        pygame.draw.polygon(self.surface, colour, np.round(pixels).tolist())

    def shape(self, colour: Colour, arm: str, corners: Iterable[tuple[float, float]]) -> None:
        """Corners as (distance along the arm, offset across it)."""
        self.polygon(colour, (on_arm(self.junction, arm, *corner) for corner in corners))

    def strip(self, colour: Colour, arm: str, near: float, far: float, left: float, right: float) -> None:
        self.shape(colour, arm, [(near, left), (far, left), (far, right), (near, right)])


def _surface(paint: _Painter, colour: Colour, margin: float) -> None:
    """The roads, `margin` wider on each side, with rounded corners between them."""
    junction = paint.junction
    half_widths = {arm.name: arm.lanes * LANE_WIDTH + margin for arm in junction.arms}
    for arm in junction.arms:
        half, end = half_widths[arm.name], junction.setback(arm.name) + arm.length
        paint.strip(colour, arm.name, CORNER_RADIUS - junction.setback(arm.name) - margin, end, -half, half)
    for one, other in itertools.pairwise([*APPROACHES, APPROACHES[0]]):
        if one in half_widths and other in half_widths:
            along, across = on_arm(junction, one, 1, 0), on_arm(junction, other, 1, 0)
            corner, radius = along * half_widths[other] + across * half_widths[one], CORNER_RADIUS - margin
            angles = np.linspace(0, np.pi / 2, 12)
            arc = [corner + radius * ((1 - np.sin(each)) * along + (1 - np.cos(each)) * across) for each in angles]
            paint.polygon(colour, [corner - along - across, *arc])


def _arrow(paint: _Painter, arm: str, distance: float, offset: float) -> None:
    paint.strip(PAINT, arm, distance + 1.6, distance + 4.6, offset - 0.16, offset + 0.16)
    paint.shape(PAINT, arm, [(distance, offset), (distance + 1.8, offset - 0.6), (distance + 1.8, offset + 0.6)])


def _markings(paint: _Painter) -> None:
    for arm in paint.junction.arms:
        line, half = paint.junction.setback(arm.name), arm.lanes * LANE_WIDTH
        paint.strip(PAINT, arm.name, line, line + arm.length, -0.1, 0.1)
        paint.strip(PAINT, arm.name, line - 0.1, line + 0.4, 0, half)
        for offset in np.arange(-half + 0.5, half - 0.4, 1.1):
            paint.strip((150, 153, 158), arm.name, line - 3.2, line - 1.2, offset, offset + 0.45)
        for lane in range(arm.lanes):
            _arrow(paint, arm.name, line + 7, (lane + 0.5) * LANE_WIDTH)
            for start, side in itertools.product(np.arange(line, line + arm.length - 3, 7), (-1, 1) if lane else ()):
                offset = side * lane * LANE_WIDTH
                paint.strip(PAINT, arm.name, start, start + 3, offset - 0.06, offset + 0.06)


def draw_road(junction: Junction, size: tuple[int, int], scale: float) -> pygame.Surface:
    """The empty junction, at `scale` pixels a metre."""
    paint = _Painter(junction, size, scale)
    _surface(paint, PAVEMENT, PAVEMENT_WIDTH)
    _surface(paint, ASPHALT, 0)
    _markings(paint)
    return pygame.transform.smoothscale(paint.surface, size)
