"""What the model that we hand to users' code promises."""

from itertools import product

import numpy as np
import pytest

from cfm_check import Convention
from cfm_check.user_code.convention import PREDICTIONS, SCHEDULES
from cfm_check.user_code.exact_model import ExactField, ExactModel
from cfm_impl import Schedule

X = np.random.default_rng(0).standard_normal((4, 2, 3))


def model_for(convention):
    return ExactModel(ExactField(convention, X.shape[1:]), max_calls=10**6)


class Circle(Schedule):
    """σ′ is infinite at t = 1, and the default σσ′ is 0·∞ there."""

    def alpha(self, t):
        return t

    def sigma(self, t):
        return (1 - t * t) ** 0.5

    def alpha_rate(self, t):
        return 1 + 0 * t

    def sigma_rate(self, t):
        return -t / self.sigma(t)


@pytest.mark.parametrize(
    ("predicts", "schedule"), list(product(PREDICTIONS, [*SCHEDULES.values(), Circle()]))
)
def test_it_is_finite_at_the_ends_and_far_beyond(predicts, schedule):
    with np.errstate(all="ignore"):
        model = model_for(Convention(1, 1000, predicts, schedule))
    assert all(np.isfinite(model(t, X)).all() for t in (-500, 0, 1000, 1180, 1e6))


def test_it_takes_any_batch_and_any_form_of_time():
    model, times = model_for(Convention()), np.array([0.1, 0.4, 0.7, 1.0])
    want = np.stack([model(t, x) for t, x in zip(times.tolist(), X, strict=True)])
    for t in (times, times.tolist(), times[:, None, None]):
        np.testing.assert_allclose(model(x=X, t=t), want, atol=1e-12)
    np.testing.assert_allclose(model(times, X.reshape(4, 6)), want.reshape(4, 6), atol=1e-12)
    assert model(0.5, X[:0]).shape == (0, 2, 3)
    assert np.isnan(model(np.nan, X)).all()


def test_it_returns_the_dtype_of_x_and_leaves_t_unrounded():
    model, x = model_for(Convention()), X.astype(np.float16)
    assert model(0.7002, x).dtype == np.float16
    assert (model(0.7003, x) == model(0.7003, x.astype(float)).astype(np.float16)).all()
    assert (model(0.7003, x) != model(np.float16(0.7003), x)).any()


def second_derivative(model, t):
    return (model(t, X + 1e-4) - 2 * model(t, X) + model(t, X - 1e-4)).sum() / 1e-8


@pytest.mark.peers
@pytest.mark.parametrize(
    ("predicts", "t"), [("velocity", 0.0), ("velocity", 1.0), ("noise", 1.0), ("data", 0.6), ("score", 1.0)]
)
def test_it_is_twice_differentiable(predicts, t):
    import jax
    import torch

    model = model_for(Convention(predicts=predicts, schedule=SCHEDULES["vp"]))
    want = pytest.approx(second_derivative(model, t), rel=1e-4, abs=1e-4)
    in_torch = torch.func.hessian(lambda shift: model(t, torch.tensor(X) + shift).sum())
    assert float(in_torch(torch.tensor(0.0, dtype=torch.float64))) == want
    with jax.enable_x64(True):
        assert float(jax.jit(jax.hessian(lambda shift: model(t, X + shift).sum()))(0.0)) == want
