"""Lettering."""

import functools
from pathlib import Path
from typing import Any

import matplotlib
import pygame

Colour = tuple[int, int, int]


@functools.cache
def font(size: int, bold: bool = False) -> pygame.font.Font:
    """Matplotlib's own typeface, so that pictures look the same on every machine and match the plots."""
    pygame.font.init()
    pygame.register_quit(font.cache_clear)
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return pygame.font.Font(Path(matplotlib.get_data_path(), "fonts", "ttf", name), size)


@functools.lru_cache(maxsize=1024)
def _rendered(text: str, size: int, colour: Colour, bold: bool, width: int) -> pygame.Surface:
    shown = text = "".join(letter if letter.isprintable() else " " for letter in text[:200])
    while font(size, bold).size(shown)[0] > width and text:
        text = text[:-1]
        shown = f"{text}…"
    return font(size, bold).render(shown, True, colour)


def write(
    surface: pygame.Surface,
    text: str,
    size: int,
    colour: Colour,
    *,
    bold: bool = False,
    width: int = 10_000,
    plate: Colour | None = None,
    **anchor: Any,
) -> pygame.Rect:
    """Write at an anchor such as `midleft=(x, y)`, shortened to `width`, and on a `plate` if one is given."""
    letters = _rendered(text, size, colour, bold, width)
    place = letters.get_rect(**anchor)
    if plate:
        place = place.inflate(10, 4).clamp(surface.get_clip().inflate(-6, -6)).inflate(-10, -4)
        pygame.draw.rect(surface, plate, place.inflate(10, 4), border_radius=5)
    surface.blit(letters, place)
    return place
