"""Each property of the mixtures passes, and catches a mistake that people make."""

import numpy as np
import pytest

import cfm_impl
from cfm_check.properties import formula_tests
from cfm_impl import Linear, MixturePath, VariancePreserving


def trials(subject="cfm_impl"):
    return {trial.name: trial for trial in formula_tests(subject) if trial.name.startswith("mixture-")}


class IgnoresWeights(MixturePath):
    def __init__(self, weights=None, **options):
        super().__init__(**options)


class ForgetsSigmaMin(MixturePath):
    def __init__(self, schedule, **options):
        super().__init__(**options, schedule=Linear() if isinstance(schedule, Linear) else schedule)


class WrongRate(VariancePreserving):
    """The fields still fit one another at each time, so only the continuity equation can tell."""

    def alpha_rate(self, t):
        return 1.001 * super().alpha_rate(t)


class ScoreIsNoise(MixturePath):
    def score(self, t, x):
        return super().score(t, x) * self.schedule.sigma(t)


class DivergenceIsAMean(MixturePath):
    def divergence(self, t, x):
        return super().divergence(t, x) / self.dim


class KeepsOnlyDiagonals(MixturePath):
    def __init__(self, covariances=None, **options):
        diagonals = None if covariances is None else covariances * np.eye(len(covariances[0]))
        super().__init__(**options, covariances=diagonals)


class StopsShort(MixturePath):
    """It runs back to where it came from, but carries the law to another time."""

    def transport(self, x, start, end):
        return super().transport(x, 0.95 * start, 0.95 * end)


class DriftsOnTheWay(MixturePath):
    """Too little to show in the density."""

    def transport(self, x, start, end):
        return super().transport(x, start, end) + 1e-6


FAULTS = [
    ("mixture-agrees-with-spec", "MixturePath", IgnoresWeights, "the spec"),
    ("mixture-worked-example", "MixturePath", ForgetsSigmaMin, "marginal_velocity"),
    ("mixture-continuity", "VariancePreserving", WrongRate, "div u = "),
    ("mixture-score", "MixturePath", ScoreIsNoise, "the gradient of log_density"),
    ("mixture-divergence", "MixturePath", DivergenceIsAMean, "the trace"),
    ("mixture-rotation", "MixturePath", KeepsOnlyDiagonals, "the same, with the data and x multiplied"),
    ("mixture-flow", "MixturePath", StopsShort, "log p there"),
    ("mixture-flow", "MixturePath", DriftsOnTheWay, "the point it came from"),
]


def test_they_are_in_the_list_for_cfm_impl_alone_and_each_has_a_fault():
    assert set(trials()) == {name for name, *_ in FAULTS}
    assert not trials("cfm_check.textbook")


@pytest.mark.parametrize("name", dict.fromkeys(name for name, *_ in FAULTS))
def test_the_implementation_passes(name):
    trials()[name].assert_ok()


@pytest.mark.parametrize(("name", "replaced", "faulty", "reason"), FAULTS)
def test_a_planted_fault_is_caught_with_a_call_to_paste(monkeypatch, name, replaced, faulty, reason):
    monkeypatch.setattr(cfm_impl, replaced, faulty)
    [check] = trials()[name]()
    assert check.status == "failed"
    assert f"against: {reason}" in check.message
    call = check.message.splitlines()[0]
    assert np.isfinite(eval(call, vars(cfm_impl) | {faulty.__name__: faulty})).all()
