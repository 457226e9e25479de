"""Samplers, likelihoods and models in the idioms of torch and of JAX."""

from functools import partial

import numpy as np
import pytest

from cfm_check import check_model
from cfm_check.user_code import exact_model
from tests.check.user_code.cases import Cases, judge
from tests.check.user_code.test_model import PATH

SAMPLERS, LIKELIHOODS = Cases(), Cases()
TORCH, JAX = {"framework": "torch"}, {"framework": "jax"}


@SAMPLERS.correct(order=2, dtype="bfloat16", **TORCH)
def midpoint_in_inference_mode(model, noise, steps):
    import torch

    with torch.inference_mode():
        x = noise.float()
        for t in torch.arange(steps) / steps:
            half = x + model(t.expand(len(x)), x.to(noise.dtype)).float() / (2 * steps)
            x.add_(model(t + 0.5 / steps, half.to(noise.dtype)), alpha=1 / steps)
        return x


@SAMPLERS.correct(order=2, **JAX)
def taylor_step_by_jvp_in_a_scan(model, noise, steps):
    import jax

    def step(x, t):
        v = model(t, x)
        return x + v / steps + jax.jvp(model, (t, x), (1.0, v))[1] / (2 * steps**2), None

    return jax.lax.scan(step, noise, np.arange(steps) / steps)[0]


def while_loop(model, noise, steps, *, sign=1):
    import jax

    def step(carry):
        x, t = carry
        return x - sign * model(t, x) / steps, t - 1 / steps

    return jax.lax.while_loop(lambda carry: carry[1] >= 0.5 / steps, step, (noise, 1.0))[0]


SAMPLERS.correct("while_loop", convention="openpi", dtype="float32", **JAX)(while_loop)
SAMPLERS.faulty("wrong sign", "while_loop, sign", convention="openpi", **JAX)(partial(while_loop, sign=-1))


def jax_log_density(model, x, cut=lambda value: value):
    import jax

    def rates(t, point):
        return model(t, point), cut(jax.jacfwd(model, 1)(t, point).trace())

    def step(carry, t):
        point, change = carry
        v, divergence = rates(t - 1 / 60, point - model(t, point) / 60)
        return (point - v / 30, change - divergence / 30), None

    def one(point):
        (z, change), _ = jax.lax.scan(step, (point, 0.0), np.arange(30, 0, -1) / 30)
        return jax.scipy.stats.norm.logpdf(z).sum() + change

    return jax.vmap(one)(x)


LIKELIHOODS.correct("vmap", gradient=True, **JAX)(jax_log_density)


@LIKELIHOODS.faulty("leaves out the divergence", gradient=True, dtype="float32", **JAX)
def stops_the_gradient(model, x):
    import jax

    return jax_log_density(model, x, jax.lax.stop_gradient)


@LIKELIHOODS.correct(gradient=True, stochastic=True, **TORCH)
def hutchinson_by_jvp(model, x):
    import torch

    probe, change = torch.randn_like(x).sign(), 0
    for t in np.arange(30, 0, -1) / 30:
        v, turned = torch.func.jvp(partial(model, t - 1 / 60), (x - model(t, x) / 60,), (probe,))
        x, change = x - v / 30, change - (probe * turned).sum(1) / 30
    return torch.distributions.Normal(0, 1).log_prob(x).sum(1) + change


@LIKELIHOODS.faulty("the gradient is zero", gradient=True, **TORCH)
def detaches_the_result(model, x):
    return hutchinson_by_jvp(model, x).detach()


@pytest.mark.parametrize(("code", "says", "options"), SAMPLERS)
def test_sampler(code, says, options):
    judge("sampler", code, says, options)


@pytest.mark.parametrize(("code", "says", "options"), LIKELIHOODS)
def test_likelihood(code, says, options):
    judge("likelihood", code, says, options)


@pytest.mark.peers
def test_a_compiled_loop_without_end_is_stopped(monkeypatch):
    import jax

    def endless(model, x, steps):
        return jax.lax.while_loop(lambda x: x[0, 0] < 1e9, lambda x: x + 1e-9 * model(0.5, x), x)

    monkeypatch.setattr(exact_model, "CALLS_AT_LEAST", 400)
    judge("sampler", endless, "stopped at the limit of 500 calls", JAX)


@pytest.mark.peers
@pytest.mark.parametrize("framework", ["torch", "jax"])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_model(framework, dtype):
    check_model(PATH.velocity, PATH, framework=framework, dtype=dtype).assert_ok()
    judge("model", PATH.score, "is the score", {"mixture_path": PATH, "framework": framework, "dtype": dtype})
