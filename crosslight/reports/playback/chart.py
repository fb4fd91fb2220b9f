"""A live line chart of the last few minutes."""

import math
from collections.abc import Sequence

import numpy as np
import pygame

from crosslight.reports.playback.theme import CARD, FAINT, PANELS, RULE, clock
from crosslight.scene.text import write

WINDOW = 240  # s


def _round_up(value: float) -> float:
    unit = 10 ** math.floor(math.log10(max(value, 4)))
    return next(step * unit for step in (1, 2, 3, 4, 6, 8, 10) if step * unit >= max(value, 4))


def draw_chart(surface: pygame.Surface, title: str, lines: Sequence[Sequence[float]], start: int) -> None:
    """Each line has a value for each second from `start` on."""
    surface.fill(CARD)
    write(surface, title, 11, FAINT, topleft=(8, 4))
    area = pygame.Rect(38, 26, surface.width - 56, surface.height - 44)
    top = _round_up(max(max(line, default=0) for line in lines))
    for share in (0, 0.5, 1):
        y = area.bottom - share * area.height
        pygame.draw.line(surface, RULE, (area.left, y), (area.right, y))
        write(surface, f"{share * top:g}", 10, FAINT, midright=(area.left - 5, y))
    for minute in range(-(-start // 60) * 60, start + WINDOW + 1, 60):
        write(
            surface,
            clock(minute),
            10,
            FAINT,
            midtop=(area.left + (minute - start) / WINDOW * area.width, area.bottom + 3),
        )
    for line, colour in reversed(list(zip(lines, PANELS, strict=False))):
        if len(line) > 1:
            x = area.left + np.arange(len(line)) / WINDOW * area.width
            y = area.bottom - np.array(line) / top * area.height
            pygame.draw.aalines(surface, colour, False, np.transpose([x, y]).tolist())
