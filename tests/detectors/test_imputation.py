import numpy as np
import pandas as pd
import pytest

from crosslight.detectors.imputation import METHODS, fill
from crosslight.detectors.imputation.low_rank import complete, correlations
from crosslight.detectors.masks import MASKS, hide
from crosslight.errors import InputError
from examples.made_up import counts

NAN = np.nan
TRUTH = counts(days=12)["flow"].to_numpy(float).reshape(4, 12, 96)


def rmse(method, truth, hidden):
    return np.sqrt(np.mean((fill(np.where(hidden, NAN, truth), method) - truth)[hidden] ** 2))


def test_the_nearest_slots_and_days_by_hand():
    assert fill([[[NAN, 2, NAN, NAN, 8, NAN]]], "tnai").tolist() == [[[2, 2, 5, 5, 8, 8]]]
    days = np.array([100, 1, 2, NAN, NAN, 4, 9, 100])[None, :, None]
    assert fill(days, "tai")[0, 3:5, 0].tolist() == [4, 4]


@pytest.mark.parametrize("method", ["ppca", "lrmc", "clrmc", "ensemble"])
def test_a_matrix_of_low_rank_is_recovered(method):
    rng = np.random.default_rng(0)
    truth = (rng.random((60, 2)) @ rng.random((2, 48)) * 100).reshape(3, 20, 48)
    assert rmse(method, truth, rng.random(truth.shape) < 0.2) < 0.01 * truth.std()


def test_completion_has_a_lower_nuclear_norm_than_the_truth_or_a_mean():
    rng = np.random.default_rng(0)
    truth = TRUTH.reshape(-1, 96)
    hidden = rng.random(truth.shape) < 0.4
    norms = [
        np.linalg.norm(np.where(hidden, each, truth), "nuc")
        for each in (complete(np.where(hidden, NAN, truth)), truth, truth.mean(axis=0))
    ]
    assert norms[0] < min(norms[1:])


def test_correlations_weigh_first_pass_values_a_tenth():
    matrix = np.random.default_rng(0).random((3, 30))
    gappy = np.where(np.arange(30) < [[10], [0], [0]], NAN, matrix)
    weighted = np.cov(matrix[:2], aweights=np.where(np.arange(30) < 10, 0.1, 1))
    found = correlations(gappy, matrix, slice(None))
    assert found[0, 1] == pytest.approx(weighted[0, 1] / np.sqrt(weighted[0, 0] * weighted[1, 1]))
    assert found[1, 2] == pytest.approx(np.corrcoef(matrix)[1, 2])


@pytest.mark.parametrize("kind", MASKS)
def test_masks_hide_their_share_of_what_is_known_and_the_default_beats_every_other_method(kind):
    known = np.ones(TRUTH.shape, bool)
    known[0, 0] = False
    hidden = hide(known, kind, 0.3, np.random.default_rng(3))
    assert not hidden[0, 0].any() and hidden.sum() / known.sum() == pytest.approx(0.3, abs=0.006)
    lone = (hidden & ~np.roll(hidden, 1, 2) & ~np.roll(hidden, -1, 2)).sum() / hidden.sum()
    assert lone == pytest.approx({"MCAR": 0.49, "MAR": 0, "MIXED": 0.33}[kind], abs=0.05)
    errors = pd.Series({method: rmse(method, TRUTH, hidden) for method in METHODS})
    assert errors.idxmin() == "boosted"
    assert errors["boosted"] > np.sqrt(TRUTH.mean()) * 0.95  # nothing can beat the counting noise


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 1, 24), (2, 1, 96), (1, 9, 1), (1, 3, 96), (3, 4, 24)], ids=str)
def test_readings_stay_and_estimates_are_finite_and_not_negative(method, shape):
    rng = np.random.default_rng(sum(shape))
    cube = rng.poisson(rng.choice([0, 0.2, 300], shape[0])[:, None, None] * np.ones(shape)) * rng.choice([1, 1e-3])
    cube[rng.random(shape) < 0.5] = NAN
    cube[:, -1, :], cube[:, :, -1], cube[:, 0, 0] = NAN, NAN, 1 / 3
    cube = np.concatenate([cube, np.full((1, *shape[1:]), NAN)])
    before, filled = cube.copy(), fill(cube, method)
    np.testing.assert_array_equal(cube, before)
    np.testing.assert_array_equal(filled[~np.isnan(cube)], cube[~np.isnan(cube)])
    assert (filled[:-1] >= 0).all() and np.isfinite(filled[:-1]).all() and np.isnan(filled[-1]).all()


def test_a_missing_day_gets_the_shape_of_days_like_it():
    hidden = np.zeros(TRUTH.shape, bool)
    hidden[0, 5] = True  # a Saturday
    assert rmse("boosted", TRUTH, hidden) < 0.7 * rmse("tai", TRUTH, hidden)


@pytest.mark.parametrize("values", [[[1, NAN]], [[[-1, NAN]]], [[[np.inf, NAN]]]])
def test_bad_arrays_are_refused(values):
    with pytest.raises(InputError, match="station, day, slot"):
        fill(values)
