"""The built-in shapes of demand. Rates are in vehicles per hour on each approach, times in seconds."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crosslight.errors import number
from crosslight.generators.demand import MAX_SECONDS, Demand, Rate, RateFunction, Times, per_approach
from crosslight.junction import APPROACHES, Junction, Movement
from crosslight.junction.arrivals import no_such_movement
from crosslight.units import HOUR


class _Pattern(Demand):
    """A rate for an arm that the junction lacks is ignored, unless it was given by that arm's name."""

    _named: tuple[str, ...] = ()

    def _checked(self, name: str, rate: Rate) -> NDArray[np.float64]:
        rates = per_approach(name, rate)
        self._named += tuple(arm for arm in rate if rate[arm]) if isinstance(rate, Mapping) else ()
        return rates

    def on(self, junction: Junction) -> Demand:
        for approach in self._named:
            if not any(junction.usual_shares(approach)):
                raise no_such_movement(Movement(approach, "traffic"))
        return self


class Constant(_Pattern):
    def __init__(self, rate: Rate) -> None:
        self.rate = self._checked("rate", rate)

    def rates(self, times: Times) -> ArrayLike:
        return self.rate


def roads(north_south: float, east_west: float) -> Constant:
    """The same rate from both ends of each road."""
    return Constant([north_south, east_west] * 2)


class Sinusoidal(_Pattern):
    """`rate` × (1 + `amplitude` sin(2π (t / `period` − `lag`))); the lag is in periods."""

    def __init__(
        self, rate: Rate = 400, amplitude: float = 0.9, period: float = 900, lag: Rate = (0, 0.5, 0, 0.5)
    ) -> None:
        self.rate = self._checked("rate", rate)
        self.amplitude = number("amplitude", amplitude, 0, 1)
        self.period = number("period", period, 2, MAX_SECONDS)
        self.lag = per_approach("lag", lag, limit=1)

    def rates(self, times: Times) -> ArrayLike:
        return self.rate * (1 + self.amplitude * np.sin(2 * np.pi * (times[:, None] / self.period - self.lag)))


class RushHour(_Pattern):
    """A bell-shaped rise from `rate` to `peak` at the time `at`; `width` is its standard deviation."""

    def __init__(
        self, rate: Rate = 150, peak: Rate = (900, 650, 500, 650), at: float = 1800, width: float = 600
    ) -> None:
        self.rate, self.peak = self._checked("rate", rate), self._checked("peak", peak)
        self.at, self.width = number("at", at, 0, MAX_SECONDS), number("width", width, 1, MAX_SECONDS)

    def rates(self, times: Times) -> ArrayLike:
        bell = np.exp(-0.5 * ((times[:, None] - self.at) / self.width) ** 2)
        return self.rate + (self.peak - self.rate) * bell


class Platoons(_Pattern):
    """As from a signal upstream: a mean of `rate`, all of it within `share` of each `period`."""

    def __init__(self, rate: Rate = 450, period: float = 90, share: float = 0.3) -> None:
        self.rate = self._checked("rate", rate)
        self.period, self.share = number("period", period, 10, HOUR), number("share", share, 0.1, 1)

    def draw(self, rng: np.random.Generator, seconds: int) -> Demand:
        offsets = rng.random(len(APPROACHES))

        def rates(times: Times) -> NDArray[np.float64]:
            released = (times[:, None] / self.period + offsets) % 1 < self.share
            return released * self.rate / self.share

        return RateFunction(rates)


class Bursts(_Pattern):
    """`rate`, and on each approach `per_hour` surges at random times that add `extra` for `length` seconds."""

    def __init__(self, rate: Rate = 250, extra: Rate = 1200, length: float = 60, per_hour: float = 6) -> None:
        self.rate, self.extra = self._checked("rate", rate), self._checked("extra", extra)
        self.length, self.per_hour = number("length", length, 1, HOUR), number("per_hour", per_hour, 0, 120)

    def draw(self, rng: np.random.Generator, seconds: int) -> Demand:
        counts = rng.poisson(self.per_hour * (seconds + self.length) / HOUR, len(APPROACHES))
        starts = [np.sort(rng.uniform(-self.length, seconds, count)) for count in counts]

        def rates(times: Times) -> NDArray[np.float64]:
            surging = [each.searchsorted(times) > each.searchsorted(times - self.length) for each in starts]
            return self.rate + self.extra * np.transpose(surging)

        return RateFunction(rates)
