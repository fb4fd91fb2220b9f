"""A 3×3 convolution, 3×3 max-pool and ReLU that skip a picture's background.

Seen from above, a junction is black but for a few vehicles, so nearly all of a convolution's work is the
same answer over and over. Here a feature map is held as its difference from the background's features. That
is zero in most places, and only the rest is computed. Values and gradients are those of the plain layers.
"""

from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray

from crosslight.compiled import ThreadedKernel, f32, i32, inline
from crosslight.sim.simd import WIDTH, convert, load, store, to_bits, where
from crosslight.sim.state import add

SIDE = 3  # of the kernel, and of the pool
SHARES = 4  # of a batch, each with its own sum of gradients, so that the thread count changes no result
IDLE = -1  # in the place of the pool's winner, where ReLU passes no gradient

# Filters come in groups of WIDTH, so that one vector holds a group.
Maps = NDArray[Any]  # [picture, row, column, channel]
Weights = NDArray[np.float32]  # [row, column, channel, group, WIDTH]
Grouped = NDArray[Any]  # [..., group, WIDTH]


@inline
def _find_lit(picture: Maps, reach: int, marks: NDArray[np.bool_], lit: NDArray[np.int64]) -> int:
    """List the pixels that differ from the background, among the first `reach` rows and columns."""
    count = 0
    for row in range(reach):
        marks[:] = False
        for channel in range(picture.shape[2]):
            for column in range(reach):
                marks[column] |= picture[row, column, channel] != 0
        for column in range(reach):
            lit[count, 0], lit[count, 1] = row, column
            count += marks[column]
    return count


@inline
def _reached(index: int, size: int) -> range:
    """The outputs, along one axis, that an input affects."""
    return range(max(index - SIDE + 1, 0), min(index + 1, size))


@inline
def _convolve(picture: Maps, lit: NDArray[np.int64], weights: Weights, sums: Grouped, touched: Maps) -> None:
    for y, x in lit:
        for row in _reached(y, len(sums)):
            for column in _reached(x, len(sums)):
                touched[row // SIDE, column // SIDE] = True
                tap, pixel, cell = weights[y - row, x - column], picture[y, x], sums[row, column]
                for group in range(len(cell)):
                    total = load(cell[group])
                    for channel in range(len(pixel)):
                        total += load(tap[channel, group]) * pixel[channel]
                    store(cell[group], total)


@inline
def _pool(sums: Grouped, row: int, column: int, base: Grouped, out: Grouped, winner: Grouped) -> None:
    """Pool one cell, and leave its sums at zero for the next picture."""
    for group in range(len(base)):
        best, place = convert(-np.inf, f32), convert(0, i32)
        for index in range(SIDE * SIDE):
            cell = sums[SIDE * row + index // SIDE, SIDE * column + index % SIDE, group]
            best, place = max(best, load(cell)), where(load(cell) > best, index, place)
            store(cell, 0)
        best += load(base[group])
        store(out[group], max(best, 0) - max(load(base[group]), 0))
        store(winner[group], where(best > 0, place, IDLE))


@ThreadedKernel
def _forward(
    maps: Maps, weights: Weights, base: Grouped, out: Grouped, winners: Grouped, touched: NDArray[np.bool_]
) -> None:
    cells = out.shape[1]
    size, reach = SIDE * cells, SIDE * cells + SIDE - 1
    for share in numba.prange(SHARES):
        sums = np.zeros((size, size, len(base), WIDTH), np.float32)
        marks, lit = np.empty(reach, np.bool_), np.empty((reach * reach + 1, 2), np.int64)
        for picture in range(share, len(maps), SHARES):
            count = _find_lit(maps[picture], reach, marks, lit)
            _convolve(maps[picture], lit[:count], weights, sums, touched[picture])
            for row in range(cells):
                for column in range(cells):
                    if touched[picture, row, column]:
                        _pool(sums, row, column, base, out[picture, row, column], winners[picture, row, column])


@inline
def _unpool(
    spread: Grouped, row: int, column: int, base: Grouped, gradient: Grouped, winner: Grouped, to_base: Grouped
) -> None:
    """Send one cell's gradient to the places that won its pool."""
    for group in range(len(base)):
        flowing, place = load(gradient[group]), load(winner[group])
        add(to_base[group], where(place != IDLE, flowing, 0) - where(load(base[group]) > 0, flowing, 0))
        for index in range(SIDE * SIDE):
            cell = spread[SIDE * row + index // SIDE, SIDE * column + index % SIDE, group]
            store(cell, where(place == index, flowing, 0))


@inline
def _convolve_back(
    picture: Maps,
    lit: NDArray[np.int64],
    weights: Weights,
    spread: Grouped,
    to_weights: Weights,
    to_picture: Maps,
    to_pixel: Grouped,
) -> None:
    for y, x in lit:
        pixel, to_pixel[:] = picture[y, x], 0
        for row in _reached(y, len(spread)):
            for column in _reached(x, len(spread)):
                tap, to_tap = weights[y - row, x - column], to_weights[y - row, x - column]
                for group in range(spread.shape[2]):
                    flowing = load(spread[row, column, group])
                    if to_bits(flowing != 0):
                        for channel in range(len(pixel)):
                            add(to_tap[channel, group], flowing * pixel[channel])
                            add(to_pixel[channel], flowing * load(tap[channel, group]))
        if to_picture.size:
            for channel in range(len(pixel)):
                to_picture[y, x, channel] = to_pixel[channel].sum()


@ThreadedKernel
def _backward(
    maps: Maps,
    weights: Weights,
    base: Grouped,
    gradient: Grouped,
    winners: Grouped,
    touched: NDArray[np.bool_],
    to_maps: Maps,
    to_weights: Weights,
    to_base: Grouped,
) -> None:
    cells = gradient.shape[1]
    size, reach = SIDE * cells, SIDE * cells + SIDE - 1
    for share in numba.prange(SHARES):
        spread = np.empty((size, size, len(base), WIDTH), np.float32)  # read only in touched cells
        to_pixel = np.empty((maps.shape[3], WIDTH), np.float32)
        marks, lit = np.empty(reach, np.bool_), np.empty((reach * reach + 1, 2), np.int64)
        for picture in range(share, len(maps), SHARES):
            for row in range(cells):
                for column in range(cells):
                    if touched[picture, row, column]:
                        at = (picture, row, column)
                        _unpool(spread, row, column, base, gradient[at], winners[at], to_base[share])
            count = _find_lit(maps[picture], reach, marks, lit)
            _convolve_back(maps[picture], lit[:count], weights, spread, to_weights[share], to_maps[picture], to_pixel)


def _grouped(tensor: torch.Tensor) -> Grouped:
    return tensor.detach().contiguous().numpy().reshape(*tensor.shape[:-1], -1, WIDTH)


class _Stage(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: torch.Tensor, weights: torch.Tensor, base: torch.Tensor) -> torch.Tensor:
        cells = (maps.shape[1] - SIDE + 1) // SIDE
        out = torch.zeros(len(maps), cells, cells, len(base))
        inputs = maps.detach().numpy(), _grouped(weights), _grouped(base)
        pooling = np.empty(_grouped(out).shape, np.int32), np.zeros(out.shape[:3], bool)
        _forward.on(torch.get_num_threads())(*inputs, _grouped(out), *pooling)
        context.arrays = (*inputs, *pooling)
        return out

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        maps, weights, base, winners, touched = context.arrays
        wanted = context.needs_input_grad[0]
        to_maps = np.zeros(maps.shape if wanted else (len(maps), 0, 0, 0), np.float32)
        sums = [np.zeros((SHARES, *array.shape), np.float32) for array in (weights, base)]
        _backward.on(torch.get_num_threads())(maps, weights, base, _grouped(gradient), winners, touched, to_maps, *sums)
        to_weights, to_base = (torch.from_numpy(each.sum(axis=0)).flatten(-2) for each in sums)
        return torch.from_numpy(to_maps) if wanted else None, to_weights, to_base


def sparse_stage(
    differences: torch.Tensor, background: torch.Tensor, weight: torch.Tensor, bias: Any
) -> tuple[torch.Tensor, torch.Tensor]:
    """Square maps [picture, row, column, channel], as differences from a `background` [channel], through one stage.

    `weight` and `bias` are a Conv2d's. Returns the differences and the background of the next maps.
    """
    base = bias + weight.sum(dim=(2, 3)) @ background
    return _Stage.apply(differences, weight.permute(2, 3, 1, 0), base), base.relu()
