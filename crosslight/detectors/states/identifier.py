"""Learns traffic states from readings as they come, and classifies new ones."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import pairwise_distances_argmin

from crosslight.detectors.states.relief import relief_weights
from crosslight.detectors.states.stream import Points, Stream, Summary, cluster, pooled
from crosslight.errors import InputError, unknown, whole_number
from crosslight.threads import one_thread

FEATURES = ("flow", "speed", "occupancy")
NAMES = {
    2: ("free", "jammed"),
    3: ("free", "busy", "jammed"),
    4: ("free", "steady", "busy", "jammed"),
    5: ("free", "steady", "busy", "congested", "jammed"),
    6: ("free", "light", "steady", "busy", "congested", "jammed"),
}
UNKNOWN = -1
CHUNK = 1000  # readings
CENTRES_PER_STATE = 5  # in a chunk's summary
SAMPLE = 10_000  # readings that are kept, for the scale, ReliefF and the forest
FEWEST = 20  # readings, before there are states
OUTLIERS = 0.1  # % at either end that do not stretch the scale
THRESHOLD = 0.1  # of the highest ReliefF weight, under which a feature goes
TREES, DEPTH = 20, 12
REFRESHES = 10  # in a window


class StateIdentifier:
    """Memory is bounded. States follow the latest `window` readings or, with None, all of them.

    A reading is a mapping from features to numbers, or a row in the order of `features`; many are a DataFrame or an
    array. One with a negative, infinite or missing value teaches nothing.
    """

    def __init__(
        self, features: Sequence[str] = FEATURES, states: int = 4, window: int | None = 50_000, seed: int = 0
    ) -> None:
        for name in features:
            if name not in FEATURES:
                raise unknown("feature", name, FEATURES)
        if not {"speed", "occupancy"} & set(features) or len(set(features)) < len(features):
            raise InputError("features must include speed or occupancy, and name none twice")
        self.features, self._wanted = tuple(features), whole_number("states", states, min(NAMES), max(NAMES))
        self._window = None if window is None else whole_number("window", window, CHUNK, 10**12)
        self._seed = whole_number("the seed", seed, 0, 2**32 - 1)
        self._stream = Stream(CHUNK, CENTRES_PER_STATE * self._wanted, self._window, self._seed)
        self._rng, self._pending = np.random.default_rng(self._seed), np.empty((0, len(features)))
        self._sample, self._ages = np.empty((0, len(features))), np.empty(0, np.int64)
        self._seen = self._fitted_at = 0
        self.names: tuple[str, ...] = ()  # from free to jammed
        self.weights: dict[str, float] = {}  # by ReliefF
        self.selected: list[str] = []
        self.centres = pd.DataFrame(columns=list(features))  # in the readings' units

    def _points(self, readings: Any) -> Points:
        try:
            if isinstance(readings, Mapping | pd.DataFrame):
                readings = np.transpose([readings[name] for name in self.features])
            points = np.array(readings, float, ndmin=2)
        except (KeyError, ValueError, TypeError) as error:
            raise InputError(f"a reading needs numbers for {', '.join(self.features)}: {error!r}") from None
        if points.ndim != 2 or points.shape[1] != len(self.features):
            raise InputError(f"a reading has {', '.join(self.features)}, and these have the shape {points.shape}")
        return np.where((points >= 0) & (points < 1e30), points, np.nan)

    def _bounds(self, points: Points) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """What each feature's 0 is, and the factor that brings its highest to 1."""
        low, high = np.percentile(points, [OUTLIERS, 100 - OUTLIERS], axis=0)
        return low, 1 / np.where(high > low, high - low, np.inf)

    @one_thread()
    def _absorb(self, chunk: Points) -> None:
        """The sample gives every reading of the window the same chance."""
        before = self._seen - len(self._pending)
        reach = min(before + len(chunk), self._window or np.inf)
        share, ages = min(SAMPLE / reach, 1), before + np.arange(len(chunk))
        keeping = self._rng.random(len(self._ages)) < share / min(SAMPLE / max(min(before, reach), 1), 1)
        keeping &= self._ages >= before + len(chunk) - reach
        taking = self._rng.random(len(chunk)) < share
        self._sample = np.concatenate([self._sample[keeping], chunk[taking]])
        self._ages = np.concatenate([self._ages[keeping], ages[taking]])
        self._stream.add(chunk, self._bounds(np.concatenate([self._sample, chunk]))[1])

    def learn(self, readings: Any) -> None:
        points = self._points(readings)
        points = points[~np.isnan(points).any(axis=1)]
        self._pending, self._seen = np.concatenate([self._pending, points]), self._seen + len(points)
        while len(self._pending) >= CHUNK:
            self._absorb(self._pending[:CHUNK])
            self._pending = self._pending[CHUNK:]
        self._pending = self._pending.copy()

    def _crowding(self, centres: Points) -> NDArray[np.float64]:
        """Occupancy, or else density, which is flow over speed."""
        values = dict(zip(self.features, centres.T, strict=True))
        return values["occupancy"] if "occupancy" in values else values.get("flow", 1) / (values["speed"] + 1e-9)

    @one_thread()
    def refresh(self) -> None:
        """Find the states again now. `classify` does so whenever a tenth of what they rest on is new."""
        if self._seen < FEWEST:
            raise InputError(f"states need {FEWEST} whole readings to learn from, and there are {self._seen}")
        sample = np.concatenate([self._sample, self._pending])
        low, scale = self._bounds(sample)
        summary = pooled([*self._stream.summaries, Summary(self._pending, np.ones(len(self._pending)))])
        summary = summary._replace(centres=summary.centres.clip(low, low + 1 / np.where(scale > 0, scale, np.inf)))

        def states(scale: NDArray[np.float64]) -> tuple[Points, NDArray[np.intp]]:
            centres = cluster(summary, scale, self._wanted, self._seed, tries=10)[0].centres
            centres = centres[np.argsort(self._crowding(centres))]
            return centres, pairwise_distances_argmin(sample * scale, centres * scale)

        centres, labels = states(scale)
        weights = relief_weights(((sample - low) * scale).clip(0, 1), labels)
        self._used = weights >= min(THRESHOLD * weights.max(), weights.max())
        if [*np.compress(self._used, self.features)] == ["flow"]:  # alone, it cannot tell an empty road from a jam
            self._used[np.where(self._used, -np.inf, weights).argmax()] = True
        if not self._used.all():
            centres, labels = states(scale * self._used)
        self._forest = RandomForestClassifier(TREES, max_depth=DEPTH, random_state=self._seed).fit(
            sample[:, self._used], labels
        )
        self.names, self._fitted_at = NAMES.get(len(centres), NAMES[2][:1]), self._seen
        self.weights = dict(zip(self.features, weights.tolist(), strict=True))
        self.selected = [name for name, used in zip(self.features, self._used, strict=True) if used]
        self.centres = pd.DataFrame(centres, pd.Index(self.names, name="state"), list(self.features))

    def classify(self, readings: Any) -> NDArray[np.int8]:
        """Each reading's place in `names`, or UNKNOWN where a selected feature is missing."""
        if not self.names or self._seen - self._fitted_at > min(self._seen, self._window or self._seen) / REFRESHES:
            self.refresh()
        points = self._points(readings)[:, self._used].astype(np.float32)
        whole, states = ~np.isnan(points).any(axis=1), np.full(len(points), UNKNOWN, np.int8)
        if whole.any():  # the forest's own `predict` spends milliseconds on checks and on threads
            given = np.ascontiguousarray(points[whole])
            votes = sum(tree.predict_proba(given, check_input=False) for tree in self._forest.estimators_)
            states[whole] = self._forest.classes_[np.argmax(votes, axis=1)]
        return states

    def update(self, reading: Any) -> str | None:
        """Learn from one reading, and name its state. None if it is unknown, or there are no states yet."""
        self.learn(reading)
        state = self.classify(reading)[-1] if self._seen >= FEWEST else UNKNOWN
        return None if state == UNKNOWN else self.names[state]
