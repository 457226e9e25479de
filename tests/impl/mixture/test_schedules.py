import math
from fractions import Fraction

import numpy as np
import pytest
from mpmath import MPContext

from cfm_impl.mixture import Cosine, Linear, MixturePath, Schedule, VariancePreserving

ctx = MPContext()
ctx.dps = 60


def vp_alpha(t):
    return ctx.exp(-((1 - t) ** 2) * (12 - 0.25) / 4 - (1 - t) * 0.25 / 2)


DEFINITIONS = {
    Linear(0.25): (lambda t: t, lambda t: 1 + t * (0.25 - 1)),
    Cosine(): (lambda t: ctx.sinpi(t / 2), lambda t: ctx.cospi(t / 2)),
    VariancePreserving(0.25, 12): (vp_alpha, lambda t: ctx.sqrt(1 - vp_alpha(t) ** 2)),
}


@pytest.mark.parametrize("schedule", DEFINITIONS, ids=repr)
def test_every_value_keeps_its_digits(schedule):
    alpha, sigma = DEFINITIONS[schedule]
    definitions = {
        "alpha": alpha,
        "sigma": sigma,
        "alpha_rate": lambda t: ctx.diff(alpha, t),
        "sigma_rate": lambda t: ctx.diff(sigma, t),
        "shortfall": lambda t: 1 - alpha(t),
        "variance": lambda t: sigma(t) ** 2,
        "variance_rate": lambda t: ctx.diff(lambda t: sigma(t) ** 2, t),
    }
    times = [1e-9, 0.3, 1 - 1e-9]
    for name, definition in definitions.items():
        method, want = getattr(schedule, name), [float(definition(ctx.mpf(t))) for t in times]
        np.testing.assert_allclose(method(np.array(times)), want, rtol=2e-15, strict=True)
        assert isinstance(method(0.3), float)
        assert method(0.3) == pytest.approx(want[1], rel=2e-15)


@pytest.mark.parametrize("schedule", [Linear(), Cosine(), VariancePreserving()], ids=repr)
def test_the_end_is_exact(schedule):
    assert (schedule.alpha(1.0), schedule.sigma(1.0), schedule.shortfall(1.0)) == (1, 0, 0)
    assert math.copysign(1, schedule.sigma(1.0)) == 1


def test_vp_rates_at_the_end_are_the_limits():
    with np.errstate(all="raise"):
        assert VariancePreserving().sigma_rate(1.0) == -math.inf
        assert VariancePreserving(0, 18).sigma_rate(1.0) == -3
    assert VariancePreserving(0, 18).sigma_rate(1 - 1e-9) == pytest.approx(-3)
    assert VariancePreserving().variance_rate(1.0) == -0.1


def test_schedules_are_values():
    assert Linear(Fraction(1, 2)) == Linear(np.float32(0.5)) != Linear()
    assert repr(Linear(1)) == "Linear(sigma_min=1.0)"
    assert repr(VariancePreserving()) == "VariancePreserving(beta_min=0.1, beta_max=20.0)"
    assert VariancePreserving(2, 2).beta_max == 2
    with pytest.raises(AttributeError):
        Linear().sigma_min = 1


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        (Linear, [-0.1], "sigma_min must be in [0, 1], got -0.1"),
        (Linear, [1.5], "sigma_min must be in [0, 1], got 1.5"),
        (Linear, [math.nan], "sigma_min must be in [0, 1], got nan"),
        (Linear, ["0"], "sigma_min must be a real number, got '0'"),
        (VariancePreserving, [-0.5], "beta_min must be finite and at least 0, got -0.5"),
        (VariancePreserving, [2, 1], "beta_max must be finite and at least beta_min, got 1"),
        (VariancePreserving, [2, math.inf], "beta_max must be finite and at least beta_min, got inf"),
        (VariancePreserving, [0, 0], "beta_max must be positive, got 0"),
    ],
)
def test_bad_parameters(kind, arguments, message):
    with pytest.raises(TypeError if "real" in message else ValueError) as caught:
        kind(*arguments)
    assert str(caught.value) == message


class Exploding(Schedule):
    """α = 1 and σ = 5(1 − t), with rates that are plain numbers."""

    def alpha(self, t):
        return 1

    def sigma(self, t):
        return 5 * (1 - t)

    def alpha_rate(self, t):
        return 0

    def sigma_rate(self, t):
        return -5


def test_a_users_own_schedule():
    path = MixturePath([[1.0, 2.0]], schedule=Exploding())
    t, x = np.array([0.5, 0.75]), np.array([[3.0, 1.0], [0.0, 4.0]])
    np.testing.assert_allclose(path.velocity(t, x), ([1, 2] - x) / (1 - t[:, None]))
    np.testing.assert_allclose(path.transport(x, 0, 0.5), (x + path.means) / 2)
    assert path.sample(np.ones(2), 2).tolist() == [[1, 2], [1, 2]]


def test_a_schedule_that_lacks_a_rate_cannot_be_made():
    class Partial(Schedule):
        alpha, sigma, alpha_rate = Exploding.alpha, Exploding.sigma, Exploding.alpha_rate

    with pytest.raises(TypeError, match="sigma_rate"):
        Partial()
