"""Fits what all roads share: the matrix, the share of trips that start on minor roads, and the daily profile.

They are one vector of logarithms of factors on where they start. They can stand in for each other so well that plain
gradient descent crawls, so each step is the gradient over the whole day, divided by an estimate of the curvature.
A road weighs less the worse it is predicted: a few on the brink of a jam would otherwise drown all the others.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from crosslight.network.dynamics import hourly
from crosslight.network.fitting.forecaster import Forecaster, Tensors
from crosslight.network.parameters import MATRIX, PROFILE, Parameters
from crosslight.network.roads import LAST_MAJOR, TYPES, Floats, Indices

ENTRIES, MINOR, KNOTS = slice(MATRIX.size), MATRIX.size, slice(MATRIX.size + 1, None)
SIZE = MATRIX.size + 1 + PROFILE.size
LOWEST_ENTRY = 0.02
STEP, LONGEST_STEP = 0.8, 0.6  # of what the curvature suggests; in any one logarithm
TOLERANCE = 0.02  # by which the loss may rise, as the unobserved roads settle
FRESH_SLOPES = 5  # steps after which the slopes are measured again
PROBED, NUDGE = 6, 0.03  # moments at which they are; the change in a logarithm that measures them
SPREAD, HOURLY_SPREAD = 0.7, 0.3  # that a logarithm is expected to have, and the difference between two hours'


class Slopes(NamedTuple):
    """How the observed roads respond, at a few moments from the quietest to the busiest."""

    moments: Indices
    values: Floats  # [observed series, moment, each entry, MINOR, and the moment's own level]


class Curvature(NamedTuple):
    matrix: Floats  # Gauss and Newton's, of half the squared error
    by_series: Floats  # [observed series, parameter]: its part of the gradient
    weights: Floats  # [observed series, parameter]: its part of the diagonal
    noise: float  # the mean squared residual


class Shared:
    def __init__(self, forecaster: Forecaster, start: Parameters) -> None:
        self.forecaster, self._start, self._first = forecaster, start, forecaster.tensors(start)
        self._minor = torch.tensor(forecaster.network["type"] > LAST_MAJOR)
        types, (source, target) = forecaster.network["type"], forecaster.network.turns
        self.on_map = np.unique(types[source] * len(TYPES) + types[target])
        self.logs, self._bounds = np.zeros(SIZE), np.full((2, SIZE), [[-10.0], [10.0]])
        self._bounds[:, ENTRIES] = np.log(np.array([[LOWEST_ENTRY], [1]]) / start.matrix.ravel())
        self._weights = np.ones((len(forecaster.targets), 1))
        differences = np.kron(np.eye(len(PROFILE)), np.eye(24) - np.roll(np.eye(24), 1, axis=1))
        self.prior = np.diag(np.r_[np.full(MINOR + 1, SPREAD**-2), np.full(PROFILE.size, 0.01)])
        self.prior[KNOTS, KNOTS] += differences.T @ differences / HOURLY_SPREAD**2

    def model(self, logs: Tensor) -> Tensors:
        first, factors = self._first, logs.float().exp()
        return first._replace(
            matrix=first.matrix * factors[ENTRIES].view(MATRIX.shape),
            starts=first.starts * torch.where(self._minor, factors[MINOR], 1),
            profile=first.profile * factors[KNOTS].view(PROFILE.shape),
        )

    def _gradient(self) -> tuple[Floats, Floats]:
        """Of half the squared error over all moments; and the residuals [observed series, moment]."""
        forecaster, logs = self.forecaster, torch.tensor(self.logs, requires_grad=True)
        residuals = np.zeros(forecaster.targets.shape)
        for moments in forecaster.batches(forecaster.moments):
            errors = forecaster.errors(self.model(logs), moments, keep=True)
            ((errors * torch.tensor(self._weights)).square().sum() / 2).backward()
            residuals[:, moments] = errors.detach()
        assert logs.grad is not None
        return logs.grad.numpy(), residuals

    @torch.no_grad()
    def _slopes(self) -> Slopes:
        forecaster, logs = self.forecaster, torch.tensor(self.logs)
        by_size = forecaster.moments[np.argsort(forecaster.sizes[forecaster.moments])]
        moments = np.unique(by_size[np.linspace(len(by_size) // 8, len(by_size) - 1, PROBED).astype(int)])
        base = forecaster.predict(self.model(logs), moments)
        values = np.zeros((len(forecaster.targets), len(moments), MINOR + 2))
        for column in (*self.on_map, MINOR, MINOR + 1):
            nudged = logs.clone()
            nudged[KNOTS if column > MINOR else column] -= NUDGE
            values[..., column] = (base - forecaster.predict(self.model(nudged), moments)) / NUDGE
        return Slopes(moments, values)

    def _curvature(self, slopes: Slopes, residuals: Floats) -> Curvature:
        """Each moment takes the slopes of the probed one that is most like it, scaled to its own size."""
        forecaster, known = self.forecaster, self.forecaster.known.numpy()
        knots = hourly(torch.eye(PROFILE.size).view(-1, *PROFILE.shape), *forecaster.when(forecaster.moments)).numpy().T
        matrix, (by_series, weights) = np.zeros((SIZE, SIZE)), np.zeros((2, len(residuals), SIZE))
        for moment, shares in zip(forecaster.moments, knots, strict=True):
            ratios = forecaster.sizes[moment] / forecaster.sizes[slopes.moments]
            nearest = np.abs(np.log(ratios)).argmin()
            own = slopes.values[:, nearest] * ratios[nearest] * known[:, moment, None] * self._weights
            jacobian = np.hstack([own[:, :-1], own[:, -1:] * shares])
            matrix += jacobian.T @ jacobian
            by_series += jacobian * residuals[:, moment, None]
            weights += jacobian**2
        return Curvature(
            matrix, by_series, weights, float(np.sum(residuals**2) / known[:, forecaster.moments].sum()) + 1e-10
        )

    def _step(self, gradient: Floats, curvature: Curvature, damping: float) -> Floats:
        """A parameter at its bound stays there for as long as it is pushed outwards."""
        gradient = gradient + curvature.noise * self.prior @ self.logs
        free = ~(((self.logs <= self._bounds[0]) & (gradient > 0)) | ((self.logs >= self._bounds[1]) & (gradient < 0)))
        matrix, step = (curvature.matrix + curvature.noise * self.prior)[np.ix_(free, free)], np.zeros(SIZE)
        for more in 2.0 ** np.arange(30):
            step[free] = -STEP * np.linalg.solve(
                matrix + damping * more * np.trace(matrix) / len(matrix) * np.eye(len(matrix)), gradient[free]
            )
            if np.abs(step).max() <= LONGEST_STEP:
                break
        return step

    def _loss(self, residuals: Floats) -> float:
        """What the weights make the descent minimise, in effect."""
        squares = np.sum((residuals * self._weights) ** 2, axis=1) / len(self.forecaster.moments)
        return float(np.mean(np.log(squares + 0.5)))

    def descend(self, steps: int) -> Curvature:
        """A step that makes things worse is halved. Returns the curvature where the descent ends."""
        forecaster = self.forecaster
        with torch.no_grad():
            best = np.hstack(
                [forecaster.errors(self._first, each, False) for each in forecaster.batches(forecaster.moments)]
            )
        best_logs, damping, slack = self.logs, 1e-3, TOLERANCE
        for count in forecaster.bar(range(steps + 1), "fitting the matrix and the profile"):
            variances = np.sum(best**2, axis=1) / np.maximum(np.count_nonzero(best, axis=1), 1)
            self._weights = (1 / np.sqrt(variances + np.median(variances) + 1e-12))[:, None]
            gradient, residuals = self._gradient()
            if count % FRESH_SLOPES == 0:
                slopes = self._slopes()
            curvature = self._curvature(slopes, residuals * self._weights)
            if self._loss(residuals) > self._loss(best) + slack:
                self.logs, damping, slack = (self.logs + best_logs) / 2, 8 * damping, slack + TOLERANCE
            elif count < steps:
                best, best_logs, damping, slack = residuals, self.logs, damping / 4, TOLERANCE
                self.logs = np.clip(self.logs + self._step(gradient, curvature, damping), *self._bounds)
        return curvature

    def parameters(self) -> Parameters:
        """A kind of day that the data lack gets the other's change in level."""
        logs, kinds = self.logs.copy(), self.forecaster.kinds
        if len(kinds) == 1:
            knots = logs[KNOTS].reshape(PROFILE.shape)
            knots[1 - kinds[0]] = np.average(knots[kinds[0]], weights=self._start.profile[kinds[0]])
        matrix, profile, starts = (each.double().numpy() for each in self.model(torch.tensor(logs))[:3])
        return replace(self._start, matrix=np.minimum(matrix, 1), profile=profile, starts=starts)
