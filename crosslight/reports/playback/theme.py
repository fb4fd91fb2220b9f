"""The player's colours."""

from crosslight.scene.text import Colour

BACKGROUND, CARD, RULE = (20, 22, 26), (30, 33, 39), (58, 63, 72)
INK, FAINT = (236, 238, 241), (150, 157, 168)
PANELS: tuple[Colour, ...] = ((255, 138, 60), (96, 184, 255), (70, 208, 160), (232, 150, 208))


def clock(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes}:{seconds:02}"
