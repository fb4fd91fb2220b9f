"""Playback written to a file, with no display."""

import io
import itertools
import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pygame
from numpy.typing import NDArray
from PIL import Image
from tqdm import tqdm

from crosslight import writing
from crosslight.errors import InputError, number
from crosslight.experiments.recording import Recording
from crosslight.experiments.rollout import DRAIN_SECONDS
from crosslight.reports.playback.board import Board, natural_size
from crosslight.reports.playback.theme import PANELS
from crosslight.scene.cars import WAIT_COLOURS
from crosslight.scene.scene import LAMPS, pixels
from crosslight.sim.camera import PURPLE

FORMATS = {".gif": (20, 340), ".mp4": (30, 480), ".png": (1, 480)}  # frames a second; pixels across a junction
SECONDS = 60
MAX_GIF_FRAMES = 2000  # a GIF is put together in memory

Frames = Iterator[NDArray[np.uint8]]


def frames(recordings: list[Recording], times: NDArray[np.float64], side: int, status: str) -> Frames:
    surface = pygame.Surface(natural_size(len(recordings), side if len(recordings) > 1 else side * 3 // 2))
    board = Board(recordings, surface.size)
    for time in times.tolist():
        board.draw(surface, time, status)
        yield pixels(surface)


def gif(pictures: Frames, frame_rate: int) -> bytes:
    """One palette serves all frames, so that only what moves is stored again."""
    first = Image.fromarray(next(pictures))
    vivid = np.ravel([*WAIT_COLOURS[::3], *LAMPS.values(), *PANELS, (200, 40, 60), PURPLE, (96, 19, 144)]).tolist()
    palette = Image.new("P", (1, 1))
    palette.putpalette((first.quantize(160, Image.Quantize.MAXCOVERAGE).getpalette() or []) + vivid)

    def indexed(image: Image.Image) -> Image.Image:
        return image.quantize(palette=palette, dither=Image.Dither.NONE)

    file, rest = io.BytesIO(), (indexed(Image.fromarray(picture)) for picture in pictures)
    indexed(first).save(file, "GIF", save_all=True, append_images=rest, duration=1000 // frame_rate, loop=0)
    return file.getvalue()


def _write_mp4(path: Path, pictures: Frames, frame_rate: int) -> None:
    first = next(pictures)
    options = ["-f", "mp4", "-preset", "veryfast", "-crf", "20"]
    size = first.shape[1::-1]
    encoder = imageio_ffmpeg.write_frames(
        str(path.absolute()), size, fps=frame_rate, quality=None, macro_block_size=2, output_params=options
    )
    with closing(encoder):
        encoder.send(None)
        for picture in itertools.chain([first], pictures):
            encoder.send(picture)


def export(
    recordings: list[Recording],
    path: str | Path,
    *,
    start: float | None = None,
    seconds: float = SECONDS,
    speed: float = 4,
    overwrite: bool = False,
    progress_bar: bool = True,
) -> None:
    """A clip of `seconds` of traffic from `start` (0), or a PNG of the moment `start` (by default, `seconds`)."""
    path = Path(path)
    writing.require_file(path, FORMATS, overwrite)
    kind, (frame_rate, side) = path.suffix.lower(), FORMATS[path.suffix.lower()]
    seconds, step = number("seconds", seconds, 0.1, 10**7), number("speed", speed, 0.25, 1000) / frame_rate
    horizon = recordings[0].horizon
    if start is None:
        start = min(seconds, horizon) if kind == ".png" else 0
    start = number("start", start, 0, horizon)
    seconds = min(seconds, horizon + DRAIN_SECONDS - start)
    if kind == ".gif" and seconds / step > MAX_GIF_FRAMES:
        raise InputError(f"a GIF holds {MAX_GIF_FRAMES:,} frames at most: raise --speed, lower --seconds, or write MP4")
    for recording in tqdm(recordings, "playing", disable=not progress_bar, delay=1):
        recording.play_until(math.ceil(start if kind == ".png" else start + seconds) + 1)
    end = min(start + seconds, max(len(each.seconds) for each in recordings))
    times = np.array([start]) if kind == ".png" or end <= start else np.arange(start, end, step)
    drawn = frames(recordings, times, side, "" if kind == ".png" else f"{speed:g}×")
    pictures = iter(tqdm(drawn, "drawing", len(times), unit="frame", disable=not progress_bar, delay=1))
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing.replacing(path) as partial:
        if kind == ".mp4":
            _write_mp4(partial, pictures, frame_rate)
        elif kind == ".gif":
            partial.write_bytes(gif(pictures, frame_rate))
        else:
            Image.fromarray(next(pictures)).save(partial, "PNG")
