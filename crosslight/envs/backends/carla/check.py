"""Tries a server out: half a minute of traffic that shows whether junction, lights and cameras work."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crosslight.envs.backends.carla.backend import Carla
from crosslight.envs.backends.outside import View
from crosslight.envs.camera import CAMERAS, Camera
from crosslight.junction import TURNS, Junction, make_junction
from crosslight.junction.geometry import course, paths, poses
from crosslight.junction.moment import GREEN, RED
from crosslight.sim.seam import VEHICLE
from crosslight.sim.state import HALTING_SPEED

PICTURES = tuple(f"{name}.png" for name in CAMERAS)
AT_THE_LINE = 10.0  # m
SPARE_SECONDS, STANDING_SECONDS, GREEN_SECONDS = 15, 3, 8
AROUND = 5.0  # m round a vehicle's expected centre in which its picture is looked for
SMALLEST_PATCH = 2.0  # m²
VISIBLE = 25  # levels of 255 by which a vehicle changes a pixel


class Finding(NamedTuple):
    subject: str
    passed: bool
    text: str


class _Trial:
    """A vehicle on each approach."""

    def __init__(self, backend: Carla) -> None:
        junction, self._backend = backend.junction, backend
        self.links = list({link.movement.approach: link for link in reversed(junction.links)}.values())[::-1]
        self._courses = [course(junction, link.movement) for link in self.links]
        self._waiting = np.array(
            [
                (number, link.lane, junction.movements.index(link.movement), 0, 0, 0, 1, *astuple(junction.driver))
                for number, link in enumerate(self.links)
            ],
            VEHICLE,
        )
        self.vehicles = self._waiting.copy()
        self.drive_seconds = int(max(each.stop_line / each.approach_speed for each in self._courses)) + SPARE_SECONDS

    @property
    def ahead(self) -> NDArray[np.float64]:
        """Metres to the stop line."""
        return np.array([each.stop_line for each in self._courses]) - self.vehicles["position"]

    @property
    def standing(self) -> NDArray[np.bool_]:
        return (self.ahead >= 0) & (self.ahead < AT_THE_LINE) & (self.vehicles["speed"] < HALTING_SPEED)

    def second(self, green: Any = ()) -> None:
        lights = [GREEN if movement in green else RED for movement in self._backend.junction.movements]
        seen = self._backend.step(np.array(lights, np.int8), self._waiting).vehicles
        self.vehicles[seen["id"]] = seen
        self._waiting = self._waiting[~np.isin(self._waiting["id"], seen["id"])]

    def arms(self, chosen: NDArray[np.bool_]) -> str:
        return ", ".join(link.movement.approach for link, wanted in zip(self.links, chosen, strict=True) if wanted)


def _red(trial: _Trial) -> Finding:
    stood = 0
    for _ in range(trial.drive_seconds):
        trial.second()
        stood = stood + 1 if trial.standing.all() else 0
        if stood == STANDING_SECONDS:
            return Finding(
                "red", True, f"vehicles stopped {trial.ahead.min():.1f} to {trial.ahead.max():.1f} m before the line"
            )
    if (trial.ahead < 0).any():
        return Finding("red", False, f"vehicles ran the red light on {trial.arms(trial.ahead < 0)}")
    return Finding("red", False, f"no vehicle came to a stop at the line on {trial.arms(~trial.standing)}")


def _green(trial: _Trial, junction: Junction) -> Finding:
    released = trial.ahead < 0
    for phase in (junction.phases[index].movements for index in junction.cycle):
        released |= np.array([link.movement in phase for link in trial.links])
        for _ in range(GREEN_SECONDS):
            if (trial.ahead[released] < -AT_THE_LINE).all():
                break
            trial.second(phase)
        if (wrong := (trial.ahead < 0) != released).any():
            return Finding("green", False, f"vehicles did not follow their light on {trial.arms(wrong)}")
    return Finding("green", True, "each vehicle went in its own phase")


def _unseen(trial: _Trial, junction: Junction, view: View, change: NDArray[Any]) -> Any:
    """The vehicles that should show in a picture and do not."""
    turns = np.array([TURNS.index(link.movement.turn) for link in trial.links])
    fields = (trial.vehicles[name].astype(float) for name in ("position", "length"))
    centres = poses(paths(junction), trial.vehicles["lane"].astype(np.int64), turns, *fields)[:, :2]
    offsets = centres - (view.east, view.south)
    axis = ((np.arange(view.pixels) + 0.5) / view.pixels - 0.5) * view.side
    near = np.hypot(axis - offsets[:, 0, None, None], axis[:, None] - offsets[:, 1, None, None]) < AROUND
    stands_out = change > VISIBLE + np.percentile(change, 95)  # exposure can drift all over the picture
    shown = (near & stands_out).sum(axis=(1, 2)) * (view.side / view.pixels) ** 2 > SMALLEST_PATCH
    in_view = (np.abs(offsets) < view.side / 2).all(axis=1)
    return in_view & ~shown if in_view.any() else ~in_view


def _cameras(trial: _Trial, backend: Carla, views: list[View], empty: list[Any], out: Path) -> Iterator[Finding]:
    out.mkdir(parents=True, exist_ok=True)
    for name, view, before, picture in zip(PICTURES, views, empty, backend.pictures(), strict=True):
        Image.fromarray(picture.transpose(1, 2, 0)).save(out / name)
        unseen = _unseen(trial, backend.junction, view, np.abs(picture.astype(int) - before).max(axis=0))
        text = f"shows no vehicle on {trial.arms(unseen)}" if unseen.any() else "shows the vehicles where they stand"
        yield Finding(Path(name).stem, not unseen.any(), f"{text}: {out / name}")


def check(out: Path, junction: str | Junction = "cross", **settings: Any) -> Iterator[Finding]:
    """The findings as they come. `settings` are the backend's, and the pictures go to `out`."""
    with closing(Carla(make_junction(junction), **settings)) as backend:
        views = [] if backend.options.rendering is False else Camera().views(backend.picture_size)
        if views:
            backend.mount_cameras(views)
        yield Finding("versions", True, f"the client and {backend.options.server} are {backend.connect()}")
        backend.take_over()
        site = backend.ask("describe")
        text = (
            f"{backend.junction.name} on junction {site['id']} of {site['map']}, "
            f"with approaches of {backend.ask('shortest_approach'):.0f} m or more"
        )
        others = [] if backend.options.builds_junction else site["junctions"]
        yield Finding("junction", True, "\n".join([text, *others]))
        backend.reset(0)
        trial, empty = _Trial(backend), backend.pictures() if views else []
        yield _red(trial)
        if views:
            yield from _cameras(trial, backend, views, empty, out)
        yield _green(trial, backend.junction)
