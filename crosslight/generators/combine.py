"""Demands made of other demands."""

from collections import abc

import numpy as np
from numpy.typing import NDArray

from crosslight.errors import InputError, whole_number
from crosslight.generators.demand import MAX_SECONDS, Demand, Keys, realise
from crosslight.junction import Driver, Junction
from crosslight.junction.arrivals import Arrivals
from crosslight.randomness import child


def _merge(parts: list[Arrivals]) -> Arrivals:
    def padded(part: Arrivals) -> NDArray[np.int32]:
        return np.where(np.arange(part.times.shape[1]) < part.counts[:, None], part.times, MAX_SECONDS)

    drivers: list[Driver] = []
    codes = np.hstack([part.recoded(drivers).codes for part in parts])
    times = np.hstack([padded(part) for part in parts])
    order = times.argsort(axis=1, kind="stable")
    counts = np.sum([part.counts for part in parts], axis=0)
    return Arrivals(counts, np.take_along_axis(times, order, 1), np.take_along_axis(codes, order, 1), tuple(drivers))


class Combination(Demand):
    def __init__(self, parts: abc.Sequence[Demand]) -> None:
        if not parts:
            raise InputError(f"a {type(self).__name__.lower()} needs at least one demand")
        self.parts = list(parts)
        self.lists_vehicles = any(part.lists_vehicles for part in parts)
        self.notes = tuple(note for part in parts for note in part.notes)

    def _of(self, parts: list[Demand]) -> Demand:
        raise NotImplementedError

    @property
    def is_random(self) -> bool:
        return any(part.is_random for part in self.parts)

    def draw(self, rng: np.random.Generator, seconds: int) -> Demand:
        return self._of([realise(part, rng, seconds) for part in self.parts])

    def on(self, junction: Junction) -> Demand:
        return self._of([part.on(junction) for part in self.parts])

    def redrawn(self) -> Demand:
        return self._of([part.redrawn() for part in self.parts])

    def held_out(self) -> Demand:
        return self._of([part.held_out() for part in self.parts])


class Sum(Combination):
    """All the demands at once."""

    def __init__(self, parts: abc.Sequence[Demand]) -> None:
        super().__init__(parts)
        self.seconds = max((part.seconds for part in parts if part.seconds), default=None)

    def _of(self, parts: list[Demand]) -> Demand:
        return Sum(parts)

    def arrivals(self, keys: Keys, start: int, stop: int, threads: int = 1) -> Arrivals:
        return _merge(
            [part.arrivals(child(keys, index), start, stop, threads) for index, part in enumerate(self.parts)]
        )


class Sequence(Combination):
    """One demand after another, each from its own time 0 and for its share of `durations`. The last goes on."""

    def __init__(self, parts: abc.Sequence[Demand], durations: abc.Sequence[int]) -> None:
        super().__init__(parts)
        if not isinstance(durations, list | tuple) or len(durations) != len(parts):
            raise InputError(f"a sequence of {len(parts)} demands needs as many durations, not {durations!r}")
        self.durations = [whole_number("a duration", duration, 1, MAX_SECONDS) for duration in durations]
        self.seconds = whole_number("the length of a sequence", sum(self.durations), 1, MAX_SECONDS)

    def _of(self, parts: list[Demand]) -> Demand:
        return Sequence(parts, self.durations)

    def arrivals(self, keys: Keys, start: int, stop: int, threads: int = 1) -> Arrivals:
        begins = np.cumsum([0, *self.durations[:-1]]).tolist()
        pieces = []
        for index, (part, begin, end) in enumerate(zip(self.parts, begins, [*begins[1:], stop], strict=True)):
            if max(begin, start) < min(end, stop):
                piece = part.arrivals(child(keys, index), max(begin, start) - begin, min(end, stop) - begin, threads)
                pieces.append(piece._replace(times=piece.times + np.int32(begin)))
        return _merge(pieces)


class Excerpt(Combination):
    """A stretch of a longer demand, from a new random time in each episode."""

    def __init__(self, demand: Demand, seconds: int, offset: int | None = None) -> None:
        super().__init__([demand])
        self.seconds, self._length, self._offset = seconds, seconds, offset

    def _of(self, parts: list[Demand]) -> Demand:
        return Excerpt(parts[0], self._length, self._offset)

    @property
    def is_random(self) -> bool:
        return self._offset is None

    def draw(self, rng: np.random.Generator, seconds: int) -> Demand:
        whole = self.parts[0].seconds or seconds
        offset = np.clip(rng.integers(-seconds // 2, whole - seconds // 2), 0, max(whole - seconds, 0))  # ends too
        return Excerpt(realise(self.parts[0], rng, whole), self._length, int(offset))

    def arrivals(self, keys: Keys, start: int, stop: int, threads: int = 1) -> Arrivals:
        offset = self._offset or 0
        arrivals = self.parts[0].arrivals(keys, start + offset, stop + offset, threads)
        return arrivals._replace(times=arrivals.times - np.int32(offset))
