"""What never moves: verges, asphalt and markings."""

import itertools
from collections.abc import Iterable

import numpy as np
import pygame

from crosslight.junction import Junction, Movement
from crosslight.junction.geometry import Point, on_arm, outward
from crosslight.junction.parts import LANE_WIDTH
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
    junction, box = paint.junction, []
    for arm, following in itertools.pairwise([*junction.arms, junction.arms[0]]):
        line, kerbs = junction.setback(arm.name), (-arm.exit_lanes * LANE_WIDTH, len(arm.lanes) * LANE_WIDTH)
        paint.strip(colour, arm.name, line, line + arm.length, kerbs[0] - margin, kerbs[1] + margin)
        along, straight = outward(arm.name), following.name == Movement(arm.name).exit  # the far side of a T
        clockwise = np.array([-along[1], along[0]])
        start = line * along + (arm.width / 2 + margin) * clockwise
        end = junction.setback(following.name) * outward(following.name)
        end += (following.width / 2 + margin) * (clockwise if straight else along)
        inwards, angles = along * ((end - start) @ along), np.linspace(0, np.pi / 2, 2 if straight else 16)
        box += [start + inwards * np.sin(each) + (end - start - inwards) * (1 - np.cos(each)) for each in angles]
    paint.polygon(colour, box)


def _arrow(paint: _Painter, arm: str, distance: float, offset: float, turn: str) -> None:
    paint.strip(PAINT, arm, distance + (1.6 if turn == "through" else 2.4), distance + 5, offset - 0.14, offset + 0.14)
    if turn == "through":
        paint.shape(PAINT, arm, [(distance, offset), (distance + 1.7, offset - 0.5), (distance + 1.7, offset + 0.5)])
        return
    side, bend = 1 if turn == paint.junction.driving_side else -1, distance + 2.6
    paint.strip(PAINT, arm, bend - 0.2, bend + 0.2, offset, offset + 0.6 * side)
    paint.shape(
        PAINT,
        arm,
        [(bend, offset + 1.35 * side), (bend - 0.8, offset + 0.55 * side), (bend + 0.8, offset + 0.55 * side)],
    )


def _markings(paint: _Painter) -> None:
    for arm in paint.junction.arms:
        line, incoming = paint.junction.setback(arm.name), len(arm.lanes) * LANE_WIDTH
        if arm.lanes:
            paint.strip(PAINT, arm.name, line, line + arm.length, -0.1, 0.1)
            paint.strip(PAINT, arm.name, line - 0.1, line + 0.4, 0, incoming)
        for offset in np.arange(0.5 - arm.exit_lanes * LANE_WIDTH, incoming - 0.4, 1.1):
            paint.strip((150, 153, 158), arm.name, line - 3.2, line - 1.2, offset, offset + 0.45)
        dividers = [lane * LANE_WIDTH for lane in range(1 - arm.exit_lanes, len(arm.lanes)) if lane]
        for start, offset in itertools.product(np.arange(line, line + arm.length - 3, 7), dividers):
            paint.strip(PAINT, arm.name, start, start + 3, offset - 0.06, offset + 0.06)
    for (arm_name, turn), _, lane, _ in paint.junction.links:
        _arrow(paint, arm_name, paint.junction.setback(arm_name) + 7, (lane + 0.5) * LANE_WIDTH, turn)


def draw_road(junction: Junction, size: tuple[int, int], scale: float) -> pygame.Surface:
    """The empty junction, at `scale` pixels a metre."""
    paint = _Painter(junction, size, scale)
    _surface(paint, PAVEMENT, PAVEMENT_WIDTH)
    _surface(paint, ASPHALT, 0)
    _markings(paint)
    return pygame.transform.smoothscale(paint.surface, size)
