"""The two cameras' pictures, drawn straight at their size. A pixel's colour is its share covered by vehicles."""

import math
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import ThreadedKernel, i64, inline, kernel, u64
from crosslight.junction.geometry import VEHICLE_WIDTH, Paths, pose
from crosslight.junction.tables import MAX_LANES
from crosslight.randomness import chance, mix64
from crosslight.sim.sensors import seen_depth
from crosslight.sim.simd import WIDTH
from crosslight.sim.state import NOBODY, State

PURPLE = (160, 32, 240)

Picture = NDArray[np.uint8]  # [channel, row, column]


class Optics(NamedTuple):
    size: int  # pixels across the whole picture; camera 1 has its top left corner, camera 2 the bottom right
    field_of_view: float  # m across it
    noise: float  # standard deviation, in levels of 255
    brightness: float  # each episode's gain lies within 1 ± this
    dropped: float  # chance that a camera's frame is black


@inline
def _fill(picture: Picture, x: float, y: float, half_width: float, half_height: float, gain: float) -> None:
    """Add an upright box, given in pixels."""
    left, right = max(x - half_width, 0.0), min(x + half_width, picture.shape[2])
    top, bottom = max(y - half_height, 0.0), min(y + half_height, picture.shape[1])
    if left >= right or top >= bottom:
        return
    for row in range(int(top), math.ceil(bottom)):
        height = gain * (min(bottom, row + 1) - max(top, row))
        for column in range(int(left), math.ceil(right)):
            covered = height * (min(right, column + 1) - max(left, column))
            for channel in range(3):
                level = picture[channel, row, column] + int(covered * PURPLE[channel] + 0.5)
                picture[channel, row, column] = min(level, 255)


@inline
def _draw_vehicle(
    picture: Picture, x: float, y: float, east: float, south: float, length: float, width: float, gain: float
) -> None:
    """A vehicle on an arm is one box. A turning one is a grid of boxes, each under half a pixel wide."""
    if min(abs(east), abs(south)) < 1e-3:
        across, down = (length, width) if abs(east) > abs(south) else (width, length)
        _fill(picture, x, y, across / 2, down / 2, gain)
        return
    rows, columns = math.ceil(2 * length), math.ceil(2 * width)
    half = math.sqrt(length * width / (rows * columns)) / 2
    for row in range(rows):
        for column in range(columns):
            ahead, aside = ((row + 0.5) / rows - 0.5) * length, ((column + 0.5) / columns - 0.5) * width
            _fill(picture, x + ahead * east - aside * south, y + ahead * south + aside * east, half, half, gain)


@inline
def _add_noise(picture: Picture, key: int, deviation: float) -> None:
    """The sum of four uniform numbers is close to normal, and one hash gives all four."""
    scale, count = deviation * math.sqrt(3) / 2**16, 0
    for channel in range(picture.shape[0]):
        for row in range(picture.shape[1]):
            for column in range(picture.shape[2]):
                bits, total = mix64(key, count), -2 * 0xFFFF
                count += 1
                for shift in (0, 16, 32, 48):
                    total += i64(bits >> u64(shift)) & 0xFFFF
                level = picture[channel, row, column] + scale * total + 0.5
                picture[channel, row, column] = min(max(level, 0.0), 255.0)


@inline
def _gain(state: State, optics: Optics, env: int) -> float:
    return 1 + optics.brightness * (2 * chance(state.blocks[env // WIDTH].clock.sensor_key[env % WIDTH], 0) - 1)


@inline
def _drop_or_add_noise(state: State, optics: Optics, env: int, first: Picture, second: Picture) -> None:
    clock = state.blocks[env // WIDTH].clock
    key = mix64(clock.sensor_key[env % WIDTH], clock.now[env % WIDTH] + 1)
    for camera, picture in enumerate((first, second)):
        if chance(key, camera) < optics.dropped:
            picture[:] = 0
        elif optics.noise > 0:
            _add_noise(picture, mix64(key, 2 + camera), optics.noise)


@inline
def _shoot(state: State, points: Paths, optics: Optics, env: int, first: Picture, second: Picture) -> None:
    block_index, column = env // WIDTH, env % WIDTH
    gain, scale = _gain(state, optics, env), optics.size / optics.field_of_view
    middle, shift, width = optics.size / 2, optics.size - first.shape[1], VEHICLE_WIDTH * scale
    for lane_index in range(state.lanes.shape[1]):
        for slot in state.seen[block_index, lane_index, : seen_depth(state, block_index, lane_index)]:
            if slot.id[column] != NOBODY:
                path = points[slot.id[column] % MAX_LANES, state.tables[0].movements.turn[slot.movement[column]]]
                x, y, east, south = pose(path, slot.position[column], slot.length[column])
                x, y, length = middle + x * scale, middle + y * scale, slot.length[column] * scale
                _draw_vehicle(first, x, y, east, south, length, width, gain)
                _draw_vehicle(second, x - shift, y - shift, east, south, length, width, gain)
    _drop_or_add_noise(state, optics, env, first, second)


@ThreadedKernel
def shoot(state: State, points: Paths, optics: Optics, firsts: NDArray[np.uint8], seconds: NDArray[np.uint8]) -> None:
    """Draw every env into two black [env, channel, row, column] arrays."""
    for env in numba.prange(len(firsts)):
        _shoot(state, points, optics, i64(env), firsts[env], seconds[env])


@kernel
def spoil(state: State, optics: Optics, firsts: NDArray[np.uint8], seconds: NDArray[np.uint8]) -> None:
    """Give pictures from a backend's own cameras the same faults."""
    for env in range(len(firsts)):
        if optics.brightness > 0:
            for pictures in (firsts, seconds):
                pictures[env] = np.minimum(pictures[env] * _gain(state, optics, env) + 0.5, 255)
        _drop_or_add_noise(state, optics, env, firsts[env], seconds[env])
