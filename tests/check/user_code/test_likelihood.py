"""`check_likelihood` in numpy, on correct code and on planted faults."""

from functools import partial
from itertools import cycle

import numpy as np
import pytest

from cfm_check import Convention, check_likelihood
from cfm_impl import VariancePreserving
from tests.check.user_code.cases import Cases, judge

CASES = Cases()
faulty, correct = CASES.faulty, CASES.correct


def standard(z):
    return -(z * z + np.log(2 * np.pi)).sum(axis=1) / 2


def log_density(model, x, *, start=1.0, end=0.0, scale=1, probes=None, gain=1, prior=standard):
    """By the midpoint rule, with differences along each of `probes`: by default the axes."""
    probes = np.eye(x.shape[1]) if probes is None else probes
    change, dt = 0, (end - start) / 24
    for t in start + dt * np.arange(24):
        middle, time = x + dt / 2 * model(scale * t, x), scale * (t + dt / 2)
        v = model(time, middle)
        change += dt * sum((z * (model(time, middle + 1e-6 * z) - v)).sum(axis=1) for z in probes) / 1e-6
        x = x + dt * v
    return prior(x) + gain * change


def style(**settings):
    return partial(log_density, **settings)


def probed(draw, **settings):
    return lambda model, x: log_density(model, x, probes=[draw(x.shape)], **settings)


RNG = np.random.default_rng(0)

correct("exact")(log_density)
correct("vp", convention=Convention(schedule=VariancePreserving()))(log_density)
correct("diffusers", convention="diffusers")(style(start=0, end=1, scale=1000))
correct("exact, called stochastic", stochastic=True)(log_density)
correct("Gaussian probes", stochastic=True)(probed(RNG.standard_normal))
faulty("pass stochastic=True", "undeclared probes")(probed(RNG.standard_normal))
faulty("divergence has the wrong sign", "sign")(style(gain=-1))
faulty("divergence has the wrong sign", "sign, probed", stochastic=True)(probed(RNG.standard_normal, gain=-1))
faulty("divergence is 0.8 times", "scaled")(style(gain=0.8))
faulty("averaged over the dimensions", "mean")(style(gain=1 / 3))
faulty("log 2π, is missing", "constant")(style(prior=lambda z: -(z * z).sum(axis=1) / 2))
faulty("time runs the wrong way", "forwards", convention="flow_matching")(style(start=0, end=1))
faulty("pass convention='diffusers'", "undeclared clock")(style(start=0, end=1, scale=1000))
faulty("told times from 1 to 0.5", "halfway")(style(end=0.5))
faulty("steps have the wrong sign", "uphill")(lambda model, x: log_density(lambda t, x: -model(t, x), x))
faulty("fault is in the divergence or in the prior", "sum of the Jacobian")(probed(np.ones))
faulty("is −log p", "negated")(lambda model, x: -log_density(model, x))
faulty(r"must have shape \(16,\)", "summed")(lambda model, x: log_density(model, x).sum())
faulty("never called the model", "idle")(lambda model, x: standard(x))
faulty("is not finite", "nan")(style(gain=np.nan))


@pytest.mark.parametrize(("code", "says", "options"), CASES)
def test_case(code, says, options):
    judge("likelihood", code, says, options)


def test_a_shared_probe_that_repeats_by_chance_is_not_taken_for_a_bias():
    signs = cycle(
        [[1, 1, 1], [1, 1, 1], [1, -1, 1], [1, 1, -1], [-1, 1, 1], [1, -1, 1], [1, 1, -1], [-1, 1, 1]]
    )
    check_likelihood(probed(lambda shape: np.array(next(signs))), stochastic=True).assert_ok()


def test_an_estimate_that_noise_drowns_is_undecided():
    report = check_likelihood(
        lambda model, x: log_density(model, x) + RNG.normal(0, 100, len(x)), stochastic=True
    )
    assert [check.status for check in report.checks] == ["undecided"]
