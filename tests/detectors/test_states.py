import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

from crosslight.detectors.states import UNKNOWN, StateIdentifier
from crosslight.detectors.states.relief import relief_weights
from crosslight.errors import InputError

CENTRES = np.array([(20, 100, 2), (120, 90, 10), (130, 55, 22), (60, 15, 50)], float)  # free to jammed


def readings(count, centres=CENTRES, seed=0):
    rng = np.random.default_rng(seed)
    states = rng.choice(4, count, p=[0.45, 0.35, 0.15, 0.05])
    return np.abs(centres[states] + rng.normal(size=(count, 3)) * (8, 3, 1)), states


def test_relief_by_hand():
    """Each point has one hit, which differs only in the second feature, and two misses."""
    points = np.array([(0, 0), (0, 1), (1, 0), (1, 1)], float)
    assert relief_weights(points, np.array([0, 0, 1, 1])).tolist() == [1, -0.5]


def test_states_are_found_and_named_in_order_even_from_sorted_readings():
    points, states = readings(30_000)
    model = StateIdentifier(window=None)
    model.learn(points[np.argsort(states)])
    assert np.mean(model.classify(points) == states) > 0.99
    assert model.names == ("free", "steady", "busy", "jammed")
    assert model.centres.to_numpy() == pytest.approx(CENTRES, abs=1)


def test_a_feature_that_says_nothing_is_dropped_and_no_longer_needed():
    points, states = readings(5000)
    points[:, 0] = 7
    model = StateIdentifier()
    model.learn(points)
    points[:, 0] = np.nan
    assert np.mean(model.classify(points) == states) > 0.95 and model.selected == ["speed", "occupancy"]


def test_the_squared_error_is_near_that_of_k_means_on_a_continuum():
    rng = np.random.default_rng(0)
    density = np.sort(rng.beta(1.2, 4, 80_000))
    points = np.transpose([4 * density * (1 - density), 1 - density, density]) * rng.uniform(0.9, 1.1, (80_000, 3))
    model = StateIdentifier(window=None)
    model.learn(points)
    model.refresh()
    span = np.ptp(points, axis=0)
    ours = (((points[:, None] - model.centres.to_numpy()) / span) ** 2).sum(axis=2).min(axis=1).sum()
    assert ours < 1.05 * KMeans(4, n_init=3, random_state=0).fit(points / span).inertia_


@pytest.mark.parametrize("window", [5000, None])
def test_memory_is_bounded_and_only_a_window_follows_drift(window):
    model, slower, sizes = StateIdentifier(window=window), CENTRES * (1, 0.5, 1), []
    for centres, count in ((CENTRES, 60_000), (CENTRES, 120_000), (slower, 7000)):
        model.learn(readings(count, centres)[0])
        model.refresh()
        sizes.append(len(pickle.dumps(model)))
    assert max(sizes) < 1.3 * sizes[0]
    assert (model.centres.to_numpy() == pytest.approx(slower, abs=2)) == (window is not None)


def test_readings_one_by_one_in_any_form():
    model, (points, states) = StateIdentifier(["speed", "flow"]), readings(1500)
    named = [model.update({"flow": flow, "speed": speed}) for flow, speed, _ in points]
    assert named[:19] == [None] * 19
    assert np.mean(np.array(named[500:]) == np.array(model.names)[states[500:]]) > 0.98
    assert model.update([np.inf, 5]) is None
    frame = pd.DataFrame({"flow": [20, 60, -1], "speed": [100, 15, 50]})
    assert model.classify(frame).tolist() == [0, 3, UNKNOWN]


def test_readings_that_never_change_have_one_state():
    model = StateIdentifier()
    model.learn(np.ones((1500, 3)))
    assert model.classify([1, 1, 1]).tolist() == [0] and model.names == ("free",)


def test_bad_use_is_refused():
    for settings in ({"features": ["flow"]}, {"features": ["sped"]}, {"states": 1}, {"window": 5}):
        with pytest.raises(InputError):
            StateIdentifier(**settings)
    for reading in ({"flow": 1}, [1, 2], ["a", "b", "c"]):
        with pytest.raises(InputError, match="a reading"):
            StateIdentifier().learn(reading)
    with pytest.raises(InputError, match="20 whole readings"):
        StateIdentifier().classify([1, 2, 3])
