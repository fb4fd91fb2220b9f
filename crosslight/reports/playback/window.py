"""The interactive player."""

import math

import pygame

from crosslight.errors import InputError, number
from crosslight.experiments.recording import Human, Recording
from crosslight.experiments.watching import MAX_PANELS, YOU
from crosslight.reports.playback.board import Board, natural_size
from crosslight.reports.playback.theme import BACKGROUND, FAINT, clock
from crosslight.scene.scene import SPAN, has_display
from crosslight.scene.text import write

FRAME_RATE = 60
SLOWEST, HUMAN_SPEED, SPEED, FASTEST = 0.25, 2, 4, 64  # times real time
SEEK_PER_FRAME = 40  # simulated seconds, so that a long jump leaves the window alive
LATEST = 10**7  # s; past the end of any episode
HELP_HEIGHT = 22
SMALLEST = (640, 420)
HELP = "space pause · , . step · ←→ seek · ↑↓ speed · + − zoom · 1-{phases} take the signal · Home restart · Esc quit"


def require_display() -> None:
    if not has_display():
        raise InputError("there is no display to open a window on: write a file with --out clip.gif, .mp4 or .png")


class Player:
    """The state of playback, and what keys and the mouse do to it."""

    def __init__(
        self, recordings: list[Recording], size: tuple[int, int], start: float = 0, speed: float | None = None
    ) -> None:
        if speed is None:
            speed = HUMAN_SPEED if isinstance(recordings[0].controller, Human) else SPEED
        self.recordings, self.size, self.span = list(recordings), size, SPAN
        self.time, self.speed = 0.0, number("speed", speed, SLOWEST, FASTEST)
        self.paused, self.open = False, True
        self._target: float | None = number("start", start, 0, LATEST)
        self._lay_out()

    def _lay_out(self) -> None:
        width, height = map(max, self.size, SMALLEST)
        self.board = Board(self.recordings, (width, height - HELP_HEIGHT), self.span)

    def seek(self, time: float) -> None:
        self._target = max(time, 0)

    def _take_signal(self, phase: int) -> None:
        """The first key press adds a panel, in which the past is that of the first controller."""
        first, now = self.recordings[0], int(self.time) + 1
        if not isinstance(first.controller, Human):
            human = Human()
            human.script = [first.at(second).phase for second in range(now)]
            first, self.speed = first.beside(YOU, human), min(self.speed, HUMAN_SPEED)
            if len(self.recordings) == MAX_PANELS:
                self.recordings.pop(-2).close()
            self.recordings.insert(0, first)
            self._lay_out()
        first.steer(now, phase)

    def _press(self, key: int, shift: bool) -> None:
        now = self.time if self._target is None else self._target
        if key in (pygame.K_ESCAPE, pygame.K_q):
            self.open = False
        elif key == pygame.K_SPACE:
            self.paused = not self.paused
        elif key in (pygame.K_PERIOD, pygame.K_COMMA):
            self.paused = True
            self.seek(math.floor(now) + 1 if key == pygame.K_PERIOD else math.ceil(now) - 1)
        elif key in (pygame.K_RIGHT, pygame.K_LEFT):
            self.seek(now + (60 if shift else 10) * (1 if key == pygame.K_RIGHT else -1))
        elif key in (pygame.K_HOME, pygame.K_END):
            self.seek(0 if key == pygame.K_HOME else LATEST)
        elif key in (pygame.K_UP, pygame.K_DOWN):
            self.speed = min(max(self.speed * (2 if key == pygame.K_UP else 0.5), SLOWEST), FASTEST)
        elif key in (pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS, pygame.K_MINUS, pygame.K_KP_MINUS):
            self.span = min(max(self.span * (1.3 if key in (pygame.K_MINUS, pygame.K_KP_MINUS) else 1 / 1.3), 40), 700)
            self._lay_out()

    def handle(self, event: pygame.Event) -> None:
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self.open = False
        elif event.type == pygame.WINDOWSIZECHANGED:
            self.size = (event.x, event.y)
            self._lay_out()
        elif event.type == pygame.KEYDOWN:
            if event.unicode in [str(phase + 1) for phase in range(len(self.recordings[0].junction.phases))]:
                self._take_signal(int(event.unicode) - 1)
            else:
                self._press(event.key, bool(event.mod & pygame.KMOD_SHIFT))
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION):
            held, bar = event.buttons[0] if event.type == pygame.MOUSEMOTION else event.button == 1, self.board.bar
            if held and bar.inflate(10, 24).collidepoint(event.pos):
                self.seek((event.pos[0] - bar.left) / bar.width * self.board.length)

    def tick(self, elapsed: float) -> None:
        """Move on by `elapsed` seconds of the viewer's time."""
        if self._target is not None:
            known = min((len(each.seconds) for each in self.recordings if not each.ended), default=math.inf)
            self.time = min(self._target, known + SEEK_PER_FRAME)
            if self.time == self._target:
                self._target = None
        elif not self.paused:
            self.time += min(elapsed, 0.1) * self.speed
        for recording in self.recordings:
            recording.play_until(int(self.time) + 1)
        self.time = min(self.time, self.board.length)

    def _status(self) -> str:
        if self._target is not None:
            return "seeking"
        if self.time >= self.board.length:
            return "end"
        return "paused" if self.paused else f"{self.speed:g}×"

    def draw(self, surface: pygame.Surface) -> None:
        if surface.width < SMALLEST[0] or surface.height < SMALLEST[1] or surface.size != self.size:
            surface.fill(BACKGROUND)
            return
        self.board.draw(surface, self.time, self._status())
        text = HELP.format(phases=min(len(self.recordings[0].junction.phases), 9))
        write(surface, text, 11, FAINT, width=surface.width - 20, midbottom=(surface.width / 2, surface.height - 6))

    def summary(self) -> str:
        second = int(self.time)
        scores = self.board.scores(second)
        lines = [
            f"  {each.name}: mean delay {each.at(second).delay_mean:.1f} s"
            + (f", score {scores[each.name]:.2f}" if scores else "")
            for each in self.recordings
        ]
        return "\n".join([f"At {clock(self.time)}:", *lines])


def window_size(panels: int) -> tuple[int, int]:
    desktop = pygame.display.get_desktop_sizes()[0]
    width, height = natural_size(max(panels, 2), min(520, (desktop[0] - 80) // max(panels, 2), desktop[1] - 320))
    return max(width, SMALLEST[0]), max(height + HELP_HEIGHT, SMALLEST[1])


def play(recordings: list[Recording], start: float = 0, speed: float | None = None) -> str:
    """Show the recordings until the user closes the window, and say how each stood then."""
    require_display()
    player, timer = Player(recordings, window_size(len(recordings)), start, speed), pygame.Clock()
    window = pygame.Window("Crosslight", player.size, resizable=True)
    window.minimum_size = SMALLEST
    pygame.key.set_repeat(300, 60)
    try:
        while player.open:
            for event in pygame.event.get():
                player.handle(event)
            player.tick(timer.tick(FRAME_RATE) / 1000)
            player.draw(window.get_surface())
            window.flip()
        return player.summary()
    finally:
        window.destroy()
        for recording in player.recordings:
            recording.close()
