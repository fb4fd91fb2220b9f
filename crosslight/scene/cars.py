"""Pictures of vehicles, made once for each colour, size and heading."""

import functools

import numpy as np
import pygame

from crosslight.junction.geometry import VEHICLE_WIDTH
from crosslight.scene.text import Colour

LONG_WAIT = 60  # s at which a car is fully red
_STOPS = (0, 10, 30, LONG_WAIT), ((214, 234, 255), (255, 224, 110), (255, 146, 48), (240, 48, 72))
WAIT_COLOURS: list[Colour] = [
    (red, green, blue)
    for red, green, blue in np.transpose(
        [np.interp(range(LONG_WAIT + 1), _STOPS[0], channel) for channel in zip(*_STOPS[1], strict=True)]
    )
    .astype(int)
    .tolist()
]
GLASS = (40, 52, 70)
DETAIL = 40  # pixels a metre, before shrinking
PADDING = 1.0  # m of clear margin


@functools.lru_cache(maxsize=4096)
def sprite(colour: Colour, length: float, degrees: int, scale: float, plain: bool) -> pygame.Surface:
    """A car heading `degrees` anticlockwise from east; a `plain` one is a bare rectangle."""
    body = pygame.Rect(0, 0, length * DETAIL, VEHICLE_WIDTH * DETAIL)
    side = 2 * max(round((length + PADDING) * scale / 2), 1)  # pixels; even, so that the middle lies between two
    large = pygame.Surface([round(side / scale * DETAIL)] * 2, pygame.SRCALPHA)
    large.fill((*colour, 0))
    body.center = large.get_rect().center
    pygame.draw.rect(large, colour, body, border_radius=0 if plain else DETAIL // 2)
    if not plain:
        windows = [(1.9, 0.8), (4.3, 0.5)] if length < 7 else [(0.9, 0.6), (2.2, 0.2)]  # m from the front, m long
        for back, depth in windows:
            glass = (body.right - back * DETAIL, body.top + 0.2 * DETAIL, depth * DETAIL, body.height - 0.4 * DETAIL)
            pygame.draw.rect(large, GLASS, glass, border_radius=DETAIL // 5)
    turned = pygame.transform.rotate(large, degrees)
    return pygame.transform.smoothscale(
        turned.subsurface(large.get_rect(center=turned.get_rect().center).clip(turned.get_rect())), (side, side)
    )
