"""The built-in shapes of demand. Rates are in vehicles per hour on each approach, times in seconds."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crosslight.errors import number
from crosslight.generators.demand import HOUR, MAX_RATE, MAX_SECONDS, Demand, Rate, RateFunction, Times, per_approach
from crosslight.junction import APPROACHES


class Constant(Demand):
    def __init__(self, rate: Rate) -> None:
        self.rate = per_approach("rate", rate)

    def rates(self, times: Times) -> ArrayLike:
        return self.rate


def roads(north_south: float, east_west: float) -> Constant:
    """The same rate from both ends of each road."""
    return Constant([north_south, east_west] * 2)


class Sinusoidal(Demand):
    """`rate` × (1 + `amplitude` sin(2π (t / `period` − `lag`))); the lag is in periods."""

    def __init__(
        self, rate: Rate = 400, amplitude: float = 0.9, period: float = 900, lag: Rate = (0, 0.5, 0, 0.5)
    ) -> None:
        self.rate = per_approach("rate", rate)
        self.amplitude = number("amplitude", amplitude, 0, 1)
        self.period = number("period", period, 2, MAX_SECONDS)
        self.lag = per_approach("lag", lag, limit=1)

    def rates(self, times: Times) -> ArrayLike:
        return self.rate * (1 + self.amplitude * np.sin(2 * np.pi * (times[:, None] / self.period - self.lag)))


class RushHour(Demand):
    """A bell-shaped rise from `rate` to `peak` at the time `at`; `width` is its standard deviation."""

    def __init__(
        self, rate: Rate = 150, peak: Rate = (900, 650, 500, 650), at: float = 1800, width: float = 600
    ) -> None:
        self.rate, self.peak = per_approach("rate", rate), per_approach("peak", peak)
        self.at, self.width = number("at", at, 0, MAX_SECONDS), number("width", width, 1, MAX_SECONDS)

    def rates(self, times: Times) -> ArrayLike:
        bell = np.exp(-0.5 * ((times[:, None] - self.at) / self.width) ** 2)
        return self.rate + (self.peak - self.rate) * bell


class Platoons(Demand):
    """As from a signal upstream: a mean of `rate`, all of it within `share` of each `period`."""

    def __init__(self, rate: Rate = 450, period: float = 90, share: float = 0.3) -> None:
        self.rate = per_approach("rate", rate)
        self.period, self.share = number("period", period, 10, HOUR), number("share", share, 0.1, 1)

    def draw(self, rng: np.random.Generator, seconds: int) -> Demand:
        offsets = rng.random(len(APPROACHES))

        def rates(times: Times) -> NDArray[np.float64]:
            released = (times[:, None] / self.period + offsets) % 1 < self.share
            return released * self.rate / self.share

        return RateFunction(rates)


class Bursts(Demand):
    """`rate`, and on each approach `per_hour` surges at random times that add `extra` for `length` seconds."""

    def __init__(self, rate: Rate = 250, extra: Rate = 1200, length: float = 60, per_hour: float = 6) -> None:
        self.rate, self.extra = per_approach("rate", rate), per_approach("extra", extra)
        self.length, self.per_hour = number("length", length, 1, HOUR), number("per_hour", per_hour, 0, 120)

    def draw(self, rng: np.random.Generator, seconds: int) -> Demand:
        counts = rng.poisson(self.per_hour * (seconds + self.length) / HOUR, len(APPROACHES))
        starts = [np.sort(rng.uniform(-self.length, seconds, count)) for count in counts]

        def rates(times: Times) -> NDArray[np.float64]:
            surging = [each.searchsorted(times) > each.searchsorted(times - self.length) for each in starts]
            return self.rate + self.extra * np.transpose(surging)

        return RateFunction(rates)


class Mixed(Demand):
    """A new demand each episode, from empty to oversaturated: steady, in waves, in platoons or in bursts."""

    def __init__(self, max_rate: float = 900) -> None:
        self.max_rate = number("max_rate", max_rate, 0, MAX_RATE // 10)

    def draw(self, rng: np.random.Generator, seconds: int) -> Demand:
        road_rates = rng.uniform(0, self.max_rate, 2) * (rng.random(2) > 0.05)
        rate = np.tile(road_rates, 2)
        if rng.random() < 0.3:  # tidal: one direction of each road is quieter
            rate[np.arange(2) + 2 * rng.integers(2, size=2)] *= rng.random(2)
        shape = rng.random()
        if shape < 0.6:
            return Constant(rate)
        if shape < 0.8:
            return Sinusoidal(0.7 * rate, rng.random(), rng.uniform(300, 1800), np.tile(rng.random(2), 2))
        if shape < 0.9:
            return Platoons(rate, rng.uniform(60, 120), rng.uniform(0.3, 0.7))
        return Bursts(0.7 * rate, rng.uniform(0.5, 1.5) * self.max_rate)
