"""The five fields against the spec."""

import numpy as np
import pytest

from cfm_impl.mixture import Cosine, Linear, MixturePath
from tests.impl.mixture.cases import (
    FIELDS,
    KINDS,
    MEANS,
    SCHEDULES,
    WEIGHTS,
    error,
    error_from_spec,
    lopsided,
    pair,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shift", [0, 4])
def test_data_of_order_one(kind, schedule, shift):
    path, exact = pair(MEANS + shift, schedule, SCHEDULES[schedule], weights=WEIGHTS, **KINDS[kind])
    for t in 0.7, np.array([0, 0.4, 0.9]):
        x = path.sample(t, np.size(t))
        for field in FIELDS:
            assert error_from_spec(path, exact, field, t, x) <= 1e-12


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shift", [1000, [[1000], [-1000], [1000]]], ids=["far", "far apart"])
def test_late_and_far_from_the_origin(kind, schedule, shift):
    path, exact = pair(MEANS + shift, schedule, weights=WEIGHTS, **KINDS[kind])
    t = np.array([0.5, 0.999])
    for field in FIELDS:
        assert error_from_spec(path, exact, field, t, path.sample(t, 2)) <= 1e-9


@pytest.mark.parametrize(
    ("kind", "schedule", "arguments"),
    [
        ("points", "Linear", (1e-8,)),
        ("singular", "Linear", (1e-5,)),
        ("unequal", "Cosine", ()),
        ("full", "VariancePreserving", ()),
    ],
)
def test_the_end_wherever_the_law_has_a_density(kind, schedule, arguments):
    path, exact = pair(MEANS, schedule, arguments, **KINDS[kind])
    for field in FIELDS:
        assert error_from_spec(path, exact, field, 1, path.sample(1, 3)) <= 1e-9


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_the_score_at_its_root_far_from_the_origin(schedule):
    """The rounding of α·mean alone, 1e-13 over σ², would be too much."""
    path, exact = pair([1000.1, 1003.7], schedule)
    x = path.schedule.alpha(0.999) * path.means
    assert error_from_spec(path, exact, "score", 0.999, x) <= 2e-10


def test_early_times_lose_nothing_to_far_data():
    path, exact = pair([1e9 + 0.1])
    assert error_from_spec(path, exact, "score", 1e-9, np.array([[0.3]])) <= 1e-15


@pytest.mark.parametrize("scales", [0, [0, 1e-7, 0, 2e-7]])
def test_close_points_far_from_the_centre_are_told_apart(scales):
    path, exact = pair([[50, 1], [50 + 1e-6, 1], [-50, 0], [-50, 2e-6]], arguments=(1e-6,), scales=scales)
    for field in FIELDS:
        assert error_from_spec(path, exact, field, 1, path.sample(1, 3)) <= 1e-9


@pytest.mark.parametrize("scales", [0.2, [0.2, 0.3, 0.25]])
def test_many_dimensions(scales):
    path, exact = pair(np.random.default_rng(0).normal(size=(3, 20)) / 3, scales=scales)
    for field in FIELDS:
        assert error_from_spec(path, exact, field, 0.4, path.sample(0.4, 2)) <= 1e-12


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("t", [0.5, 0.9999])
def test_far_tails_are_right(kind, t):
    path, exact = pair(MEANS, weights=WEIGHTS, **KINDS[kind])
    x = np.outer([60, -1e20, 1e70], [1, -0.3, 0.6])
    for field in FIELDS:
        assert error_from_spec(path, exact, field, t, x) <= 1e-9


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("t", [0, 0.5, 0.9999])
def test_tails_whose_squares_overflow_give_no_nan(kind, t):
    path, x = lopsided(kind), np.outer([1, 1e200, -1e290], [1, -0.3, 0.6])
    for field in FIELDS:
        got = getattr(path, field)(t, x)
        assert error(got[:1], getattr(path, field)(t, x[:1])) <= 1e-14
        assert (got[1:] == -np.inf).all() if field == "log_density" else np.isfinite(got).all()
    np.testing.assert_allclose(path.score(t, x[1]) / 1e180, path.score(t, x[1] / 1e180), rtol=1e-12)


def test_a_far_point_on_a_ridge_keeps_its_small_coordinate():
    got = MixturePath([[0, 1], [0, -1]]).posterior_mean(0.5, [1e60, 0.25])
    np.testing.assert_allclose(got, [0, np.tanh(0.5)], rtol=1e-15)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("t", [0.5, 0.9999])
def test_a_nan_spoils_its_own_row_alone(kind, t):
    path = lopsided(kind, Cosine())
    x = path.sample(t, 3)
    spoilt = x.copy()
    spoilt[1, 2] = np.nan
    for field in FIELDS:
        got = getattr(path, field)(t, spoilt)
        assert np.isnan(got[1]).all()
        assert error(got[::2], getattr(path, field)(t, x[::2])) <= 1e-13


def test_a_thin_covariance_that_is_exact_has_a_density():
    path, exact = pair([[0, 0]], covariances=[np.diag([1, 1e-30])])
    assert error_from_spec(path, exact, "log_density", 1, np.array([[0.5, 1e-15]])) <= 1e-15


def test_a_component_of_no_weight_plays_no_part():
    path = MixturePath([0, 5, 1], [0.5, 0, 0.2], [1, 0, 3], Linear())
    without = MixturePath([0, 1], [0.5, 0.2], [1, 3])
    assert path.log_density(1, [5]) == without.log_density(1, [5])
    assert path.weights.tolist() == [0.25, 0, 0.75]
