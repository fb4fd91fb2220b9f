"""The whole picture at one time: a panel for each controller, with shared charts and a clock below."""

import pygame

from crosslight.experiments.labels import reference_among
from crosslight.experiments.recording import Recording
from crosslight.reports.playback.chart import WINDOW, draw_chart
from crosslight.reports.playback.panel import HEADER, draw_legend, draw_panel
from crosslight.reports.playback.theme import BACKGROUND, FAINT, INK, PANELS, RULE, clock
from crosslight.scene.scene import SPAN, Scene
from crosslight.scene.text import write

GAP = 6  # pixels
CHARTS = 118
FOOTER = 26


def natural_size(panels: int, side: int) -> tuple[int, int]:
    """The size at which each junction is a square of `side` pixels."""
    return panels * (side + GAP) + GAP, side + HEADER + CHARTS + FOOTER + 2 * GAP


class Board:
    def __init__(self, recordings: list[Recording], size: tuple[int, int], span: float = SPAN) -> None:
        self.recordings, (width, height) = recordings, size
        step = (width - GAP) // len(recordings)
        bottom = height - FOOTER - CHARTS
        self._panels = [
            pygame.Rect(GAP + index * step, GAP, step - GAP, bottom - 2 * GAP) for index in range(len(recordings))
        ]
        self._scene = Scene(recordings[0].junction, (step - GAP, bottom - 2 * GAP - HEADER), span)
        self._charts = pygame.Surface((self._panels[-1].right - GAP, CHARTS))
        self._charted: object = None
        self.bar = pygame.Rect(170, height - FOOTER // 2 - 2, width - 170 - 2 * GAP, 5)

    @property
    def length(self) -> int:
        """Seconds, as far as is known: an episode runs on past its horizon until the junction is empty."""
        return max(max(each.horizon, len(each.seconds) + (not each.ended)) for each in self.recordings)

    def scores(self, second: int) -> dict[str, float]:
        """Each controller's delay so far over the reference's."""
        delays = {each.name: each.at(second).delay_mean for each in self.recordings}
        reference = delays[reference_among(list(delays))]
        return {name: delay / reference for name, delay in delays.items()} if reference and len(delays) > 1 else {}

    def _draw_charts(self, second: int) -> None:
        start = max(second - WINDOW, 0)
        shown = [each.seconds[start : second + 1] for each in self.recordings]
        if self._charted != (state := (second, [each.at(second).delay_mean for each in self.recordings])):
            self._charted, half = state, (self._charts.width - GAP) // 2
            self._charts.fill(BACKGROUND)
            for left, title, field in (
                (0, "mean delay so far (s)", "delay_mean"),
                (half + GAP, "queue (vehicles)", "queue"),
            ):
                lines = [[getattr(each, field) for each in seconds] for seconds in shown]
                draw_chart(self._charts.subsurface((left, 0, half, CHARTS)), title, lines, start)

    def draw(self, surface: pygame.Surface, time: float, status: str = "") -> None:
        surface.fill(BACKGROUND)
        scores = self.scores(int(time))
        for recording, place, colour in zip(self.recordings, self._panels, PANELS, strict=False):
            score = f"score {scores[recording.name]:.2f}" if scores else ""
            view = draw_panel(surface.subsurface(place), self._scene, recording, time, colour, score)
            if place is self._panels[0]:
                draw_legend(view)
        self._draw_charts(int(time))
        surface.blit(self._charts, (GAP, self._panels[0].bottom + GAP))
        written = write(surface, f"{clock(time)} / {clock(self.length)}", 11, INK, midleft=(GAP + 4, self.bar.centery))
        write(surface, status, 11, FAINT, midleft=(written.right + 8, self.bar.centery))
        pygame.draw.rect(surface, RULE, self.bar, border_radius=2)
        done = self.bar.width * min(time / self.length, 1)
        pygame.draw.rect(surface, FAINT, (*self.bar.topleft, done, self.bar.height), border_radius=2)
        pygame.draw.circle(surface, INK, (self.bar.left + done, self.bar.centery), 5)
