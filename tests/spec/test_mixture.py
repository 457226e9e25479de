"""The mixture's spec, against derivatives of a density that is written out here in mpmath."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest

import cfm_spec
from cfm_spec.enclosure import Enclosure, bounds_of
from cfm_spec.mixture import Cosine, Linear, MixturePath, VariancePreserving, definitions
from cfm_spec.mixture.arithmetic import MixtureContext
from tests.handing_on import first_arguments

ctx = mpmath.MPContext()
ctx.dps = 75
MEANS, WEIGHTS, X = [[1.5, 0.5], [-1, 0.25]], [3, 1], [0.3, -0.2]
KINDS = {
    "round": ({"scales": [0.25, 0.5]}, [np.eye(2) / 16, np.eye(2) / 4]),
    "full": ({"covariances": (both := [[[1, 0.5], [0.5, 0.25]], [[0.5, -0.25], [-0.25, 2]]])}, both),
}


def vp_alpha(t):
    return ctx.exp(-((1 - t) ** 2) * (12 - 0.25) / 4 - (1 - t) * 0.25 / 2)


SCHEDULES = {
    Linear(0.25): (lambda t: t, lambda t: (1 - 0.75 * t) ** 2),
    Cosine(): (lambda t: ctx.sinpi(t / 2), lambda t: ctx.cospi(t / 2) ** 2),
    VariancePreserving(0.25, 12): (vp_alpha, lambda t: 1 - vp_alpha(t) ** 2),
}


def assert_digits(got, want, digits=50):
    for a, b in zip(np.ravel(got), np.ravel(want), strict=True):
        assert isinstance(a, mpmath.mpf)
        assert abs(ctx.mpf(a) - b) <= abs(ctx.mpf(b)) / 10**digits


@pytest.mark.parametrize("schedule", SCHEDULES, ids=repr)
@pytest.mark.parametrize("kind", KINDS)
def test_the_fields_follow_from_the_density(schedule, kind):
    (alpha, variance), (options, covariances), t = SCHEDULES[schedule], KINDS[kind], ctx.mpf(0.6)

    def density(*x):
        total = 0
        for weight, mean, data in zip(WEIGHTS, MEANS, covariances, strict=True):
            [a, b], [_, c] = alpha(t) ** 2 * np.array(data, object) + variance(t) * np.eye(2, dtype=object)
            u, v = (x[i] - alpha(t) * mean[i] for i in range(2))
            det = a * c - b * b
            total += weight * ctx.exp(-(c * u * u - 2 * b * u * v + a * v * v) / det / 2) / ctx.sqrt(det)
        return ctx.log(total / (8 * ctx.pi))

    score = np.array([ctx.diff(density, X, order) for order in ((1, 0), (0, 1))])
    laplacian = ctx.diff(density, X, (2, 0)) + ctx.diff(density, X, (0, 2))
    growth = ctx.diff(alpha, t) / alpha(t)
    drift = growth * variance(t) - ctx.diff(variance, t) / 2

    path = MixturePath(MEANS, weights=WEIGHTS, schedule=schedule, **options)
    assert_digits(path.log_density(0.6, X), density(*X))
    assert_digits(path.score(0.6, X), score)
    assert_digits(path.posterior_mean(0.6, X), (score * variance(t) + X) / alpha(t))  # Tweedie's formula
    assert_digits(path.velocity(0.6, X), np.array(X, object) * growth + score * drift)
    assert_digits(path.divergence(0.6, X), 2 * growth + drift * laplacian)


@pytest.mark.parametrize(
    ("t", "x", "sigma_min"), [(0.3, 0.7, 0), (1, 1, 1e-300), (0.5, 1e-250, 0.5), (Fraction(1, 3), -1e30, 0)]
)
@pytest.mark.parametrize("digits", [1, 120])
def test_two_points_give_the_worked_example_to_any_digits(monkeypatch, t, x, sigma_min, digits):
    monkeypatch.setattr(ctx, "dps", 150)
    path, example = (
        MixturePath([1, -1], schedule=Linear(sigma_min)),
        {"a": 1, "sigma_min": sigma_min, "digits": 130},
    )
    with mpmath.workdps(3):
        got = [
            getattr(path, field)(t, x, digits=digits)
            for field in ("velocity", "posterior_mean", "log_density")
        ]
        assert mpmath.mp.dps == 3
    formulas = cfm_spec.marginal_velocity, cfm_spec.posterior_mean, cfm_spec.marginal_log_density
    for value, formula in zip(got, formulas, strict=True):
        assert_digits(value, ctx.mpf(formula(t, x, **example)), digits)


def test_digits_reach_every_field(monkeypatch):
    monkeypatch.setattr(ctx, "dps", 150)
    path = MixturePath([0], schedule=Cosine())
    assert_digits(path.score(0.25, [1], digits=100), -1 / ctx.cospi(0.125) ** 2, 100)
    assert_digits(path.divergence(0.25, [1], digits=100), -ctx.pi / 2 * ctx.tan(ctx.pi / 8), 100)


@pytest.mark.parametrize("schedule", SCHEDULES, ids=repr)
def test_what_is_zero_by_symmetry_is_zero(schedule):
    along, across = MixturePath([[1, 1], [1, -1]], schedule=schedule).posterior_mean(0.5, [0.3, 0])
    assert_digits([along, across], [1.0, 0.0])


def test_a_tiny_value_is_not_taken_for_zero():
    [got] = MixturePath([0, 1]).posterior_mean(0.5, [-5000])
    assert_digits(got, 1 / (1 + ctx.exp(10000.5)))


def test_a_pivot_too_small_for_the_first_precision():
    path = MixturePath([[0, 0]], covariances=[[[1, 1], [1, 1]]], schedule=Cosine())
    got = path.score(1 - Fraction(1, 10**30), [1, -1], digits=5)
    assert_digits(got, np.array([-1, 1]) / (ctx.pi / 2 / 10**30) ** 2, 5)


def test_the_bounds_of_exp_and_sin_hold_the_truth():
    coarse = MixtureContext(30)
    wide = Enclosure((bounds_of(1, 30)[0], bounds_of(2, 30)[0]), 30)
    low, high = map(ctx.make_mpf, coarse.exp(wide).bounds)
    assert 2.718 < low < ctx.e < ctx.e**2 < high < 7.39
    low, high = map(ctx.make_mpf, coarse.sin_pi(Fraction(1, 6)).bounds)
    assert low < 0.5 < high
    assert (coarse.sin_pi(Fraction(0)), coarse.sin_pi(Fraction(1, 2))) == (0, 1)


def test_arguments_of_every_form():
    want = MixturePath([[1], [3]], [0.5, 0.5], [0.25, 0.75], Linear(0)).velocity(0.5, [2])
    assert MixturePath(np.float32([1, 3, 9]), [0.5], [1, 3, 0]).velocity(mpmath.mpf(0.5), 2) == want
    assert MixturePath([1, 3], Fraction(1, 2), [1, 3]).velocity(0.5, np.array([2])) == want
    assert MixturePath([0, 5], [1, 0], [1, 0]).score(1, 2) == [-2]
    assert MixturePath([0], covariances=[[[0]]]).score(0.5, 1) == [-4]


def test_an_integer_beside_a_float_is_not_rounded():
    large = 2**60 + 1
    assert MixturePath([[large, 0.5]], 1).score(1, [2**60, 0.5]) == [1, 0]
    assert_digits(MixturePath([0, 0], [large, 0.5], [1, 0]).score(1, large), -1 / ctx.mpf(large))


def test_a_covariance_may_be_off_by_rounding():
    path = MixturePath([[0, 0]], covariances=[[[4, 8 * Fraction(1, 10**11)], [0, -3e-11]]])
    assert_digits(path.score(0.5, [1, 0]), [-0.8, 3.2e-11], 8)


def test_a_point_that_is_not_finite_gives_nan():
    path = MixturePath(MEANS)
    assert [mpmath.isnan(value) for value in path.score(0.5, [0, np.inf])] == [True, True]
    assert mpmath.isnan(path.divergence(0.5, [np.nan, 0]))


EYE = np.eye(2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MixturePath([]), "means must have shape (K, d) or (K,), and not be empty, got (0,)"),
        (
            lambda: MixturePath([MEANS]),
            "means must have shape (K, d) or (K,), and not be empty, got (1, 2, 2)",
        ),
        (lambda: MixturePath([0, np.nan]), "means must be finite"),
        (lambda: MixturePath(["0"]), "means must be one real number, got '0'"),
        (lambda: MixturePath(MEANS, weights=[1]), "weights must have shape (2,), got (1,)"),
        (lambda: MixturePath(MEANS, weights=[1, np.inf]), "weights must be finite"),
        (lambda: MixturePath(MEANS, weights=[1, -0.5]), "weights must not be negative"),
        (lambda: MixturePath(MEANS, weights=[0, 0]), "weights must not all be zero"),
        (lambda: MixturePath(MEANS, -0.5), "scales must not be negative"),
        (lambda: MixturePath(MEANS, [1, 1, 1]), "scales must have shape (2,), got (3,)"),
        (lambda: MixturePath(MEANS, 1, covariances=[EYE, EYE]), "give scales or covariances, not both"),
        (lambda: MixturePath(MEANS, covariances=EYE), "covariances must have shape (2, 2, 2), got (2, 2)"),
        (lambda: MixturePath([0], covariances=[[[np.nan]]]), "covariances must be finite"),
        (
            lambda: MixturePath(MEANS, covariances=[EYE, [[4, 1e-10], [0, 1]]]),
            "covariances[1] must be symmetric",
        ),
        (
            lambda: MixturePath([X], covariances=[np.diag([1e-3, -1.5e-14])]),
            "covariances[0] must be positive semi-definite",
        ),
        (lambda: MixturePath(MEANS, schedule="vp"), "schedule must be one of cfm_spec's schedules, got 'vp'"),
        (lambda: MixturePath(MEANS).score(1.5, X), "t must be in [0, 1], got 1.5"),
        (lambda: MixturePath(MEANS).score(-0.5, X), "t must be in [0, 1], got -0.5"),
        (lambda: MixturePath(MEANS).score(np.nan, X), "t must be in [0, 1], got nan"),
        (lambda: MixturePath(MEANS).score("0", X), "t must be one real number, got '0'"),
        (lambda: MixturePath(MEANS).score(0, [1j, 0]), "x must be one real number, got 1j"),
        (lambda: MixturePath(MEANS).score(0, [X]), "x must have shape (2,), got (1, 2)"),
        (lambda: MixturePath(MEANS).score(0, X, digits=0), "digits must be from 1 to 100000, got 0"),
        (lambda: MixturePath(MEANS).score(1, X), "the law has no density at t = 1"),
        (
            lambda: MixturePath(MEANS, schedule=Cosine(), covariances=both).score(1, X),
            "the law has no density at t = 1",
        ),
        (lambda: Linear(1.5), "sigma_min must be in [0, 1], got 1.5"),
        (lambda: Linear(-0.5), "sigma_min must be in [0, 1], got -0.5"),
        (lambda: VariancePreserving(-0.5), "beta_min must be finite and at least 0, got -0.5"),
        (lambda: VariancePreserving(2, 1), "beta_max must be finite and at least beta_min, got 1"),
        (lambda: VariancePreserving(0, 0), "beta_max must be positive, got 0"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(TypeError if "must be one" in message else ValueError) as caught:
        call()
    assert str(caught.value) == message


def test_the_divergence_hands_on_its_context(monkeypatch):
    seen = first_arguments(definitions, "ctx", monkeypatch)
    MixturePath(MEANS).divergence(0.5, X)
    assert {type(context) for context in seen} == {MixtureContext}


def test_the_linear_schedule_hands_on_its_context(monkeypatch):
    seen = first_arguments(cfm_spec.definitions, "ctx", monkeypatch)
    MixturePath(MEANS).score(0.5, X)
    assert {type(context) for context in seen} == {MixtureContext}
