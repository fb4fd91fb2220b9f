"""One controller's part of the picture: its name and figures, its junction, and what it sees and thinks."""

import pygame

from crosslight.experiments.recording import Human, Recording, Second, camera_pictures
from crosslight.junction import Junction, Movement
from crosslight.reports.playback.theme import BACKGROUND, CARD, FAINT, INK, RULE
from crosslight.scene.cars import LONG_WAIT, WAIT_COLOURS
from crosslight.scene.scene import LAMPS, Scene
from crosslight.scene.text import Colour, write

HEADER = 46  # pixels
MARGIN = 6
ROW = 15


def phase_name(junction: Junction, phase: int) -> str:
    """Such as N S for through traffic, or E↰ W↰."""
    marks = {"through": "", "left": "↰", "right": "↱"}
    green = junction.phases[phase].movements
    shown = [each for each in green if each.turn == "through" or Movement(each.approach) not in green]
    return " ".join(f"{each.approach[0].upper()}{marks[each.turn]}" for each in shown)


def _card(view: pygame.Surface, rows: int, title: str) -> pygame.Rect:
    card = pygame.Rect(0, MARGIN, min(132, view.width // 2 - 28), (rows + 1) * ROW + 8)
    card.right = view.width - MARGIN
    pygame.draw.rect(view, BACKGROUND, card, border_radius=6)
    write(view, title, 10, FAINT, topleft=(card.left + 6, card.top + 3))
    return card


def _draw_values(view: pygame.Surface, junction: Junction, second: Second, colour: Colour) -> None:
    """Bars show how far each phase falls short of the best, which fills its row."""
    values = second.decision.values
    assert values is not None
    card, best = _card(view, len(values), "Q-values"), float(values.max())
    for phase, value in enumerate(values.tolist()):
        row = pygame.Rect(card.left + 4, card.top + 4 + (phase + 1) * ROW, card.width - 8, ROW - 2)
        share = max(1 - (best - value) / (0.3 * abs(best) + 1e-9), 0.04)
        tint = pygame.Color(colour).lerp(BACKGROUND, 0.4) if value == best else RULE
        pygame.draw.rect(view, tint, (*row.topleft, row.width * share, row.height), border_radius=3)
        write(view, phase_name(junction, phase), 10, INK, midleft=(row.left + 3, row.centery))
        write(view, f"{value:.1f}", 10, INK, midright=(row.right - 3, row.centery))


def _draw_keys(view: pygame.Surface, junction: Junction, asked: int, green: int) -> None:
    card = _card(view, len(junction.phases), "press a key")
    for phase in range(len(junction.phases)):
        tint = LAMPS[2] if phase == green == asked else LAMPS[1] if phase == asked else FAINT
        place = (card.left + 6, card.top + 4 + (phase + 1) * ROW)
        write(view, f"{phase + 1}  {phase_name(junction, phase)}", 11, tint, bold=phase == asked, topleft=place)


def _draw_cameras(view: pygame.Surface, second: Second) -> None:
    """Each in the corner that it looks at."""
    side, inside = int(min(view.size) * 0.34), view.get_rect().inflate(-2 * MARGIN, -2 * MARGIN)
    for index, picture in enumerate(camera_pictures(second.decision)):
        image = pygame.transform.scale(pygame.surfarray.make_surface(picture.swapaxes(0, 1)), (side, side))
        place = image.get_rect(bottomright=inside.bottomright) if index else image.get_rect(topleft=inside.topleft)
        view.blit(image, place)
        pygame.draw.rect(view, RULE, place, 1)
        corner = "bottomright" if index else "topleft"
        write(view, f"camera {index + 1}", 10, FAINT, **{corner: getattr(place.inflate(-8, -4), corner)})


def draw_legend(view: pygame.Surface) -> None:
    left, bottom = MARGIN + 4, view.height - MARGIN - 2
    for wait, colour in enumerate(WAIT_COLOURS):
        view.fill(colour, (left + 3 * wait // 2, bottom - 6, 2, 6))
    write(view, f"waited 0-{LONG_WAIT} s", 10, INK, bottomleft=(left, bottom - 8))


def draw_panel(
    surface: pygame.Surface, scene: Scene, recording: Recording, time: float, colour: Colour, score: str
) -> pygame.Surface:
    """Returns the part that shows the junction."""
    second = recording.at(int(time))
    surface.fill(CARD, (0, 0, surface.width, HEADER))
    surface.fill(colour, (0, 0, surface.width, 3))
    taken = write(surface, score, 13, INK, topright=(surface.width - 8, 9)).width if score else 0
    write(surface, recording.name, 15, colour, bold=True, width=surface.width - 24 - taken, topleft=(8, 7))
    figures = f"mean delay {second.delay_mean:.1f} s · queue {second.queue}"
    write(surface, figures, 12, FAINT, width=surface.width - 16, topleft=(8, 27))

    view = surface.subsurface((0, HEADER, surface.width, surface.height - HEADER))
    scene.draw(view, second.moment, min(time - min(int(time), len(recording.seconds) - 1), 1))
    if second.decision.values is not None:
        _draw_values(view, recording.junction, second, colour)
    if second.decision.pictures:
        _draw_cameras(view, second)
    if isinstance(recording.controller, Human):
        script = recording.controller.script
        asked = script[min(int(time) + 1, len(script) - 1)]
        _draw_keys(view, recording.junction, asked, second.phase)
    return view
