"""The spec against Arb."""

import inspect
import itertools
import pickle
import random
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
import pytest

import cfm_spec
from cfm_check.regions import REGIONS, sample
from cfm_check.subject import FUNCTIONS
from cfm_spec import definitions
from cfm_spec.enclosure import Context
from cfm_spec.evaluation import public
from tests.handing_on import first_arguments
from tests.spec.arb_oracle import certifies

TIMES = [0.0, 5e-324, 1e-250, 0.3, 0.5, 1 - 2**-53, 1.0]
POSITIONS = [0.0, 5e-324, -1e-250, 1.0, -1.0, 0.7, -40.0, 1e300, -1.7976931348623157e308]
EXTREMES = {"t": TIMES, "sigma_min": TIMES} | dict.fromkeys(["x", "z", "a", "x1"], POSITIONS)


def certify(name, point, digits=50):
    got = getattr(cfm_spec, name)(**point, **({} if digits == 50 else {"digits": digits}))
    assert type(got) is mpmath.mpf
    assert certifies(got, name, point, digits), point


@pytest.mark.parametrize("name", FUNCTIONS)
def test_right_to_fifty_digits_in_every_region(name):
    for region in REGIONS:
        columns = sample(region, name, "float64", 6, np.random.default_rng(1))
        for values in zip(*columns.values(), strict=True):
            certify(name, dict(zip(columns, map(float, values), strict=True)))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_right_at_the_extremes_and_at_exact_zeros(name):
    grid = [
        dict(zip(FUNCTIONS[name], p, strict=True))
        for p in itertools.product(*map(EXTREMES.get, FUNCTIONS[name]))
    ]
    grid = [point for point in grid if not ("x" in point and point["t"] == 1 and point["sigma_min"] == 0)]
    for point in random.Random(2).sample(grid, min(len(grid), 80)):
        certify(name, point)


@pytest.mark.parametrize("digits", [1, 15, 400])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_any_digits_at_rational_arguments(name, digits):
    point = {
        "t": Fraction(1, 3),
        "sigma_min": Fraction(1, 7),
        "x": 2,
        "z": 2,
        "a": Fraction(-5, 3),
        "x1": 0.1,
    }
    certify(name, {key: point[key] for key in FUNCTIONS[name]}, digits)


@pytest.mark.parametrize(
    ("name", "t", "x", "a", "sigma_min"),
    [
        ("marginal_velocity", 1, 1, 1, 1e-300),  # plain mpmath gives 0 at 50, 100 and 200 digits alike
        ("posterior_mean", 0.5, 1e-250, 1, 0.5),
        ("marginal_velocity", 1 - 2**-53, 1, 1, 0),  # about exp(−2^107)
        ("nonlinearity_gap", 5e-324, 5e-324, 5e-324, 0.5),
        ("marginal_density", 1, 1e300, 1, 5e-324),
    ],
)
def test_small_terms_are_not_rounded_away(name, t, x, a, sigma_min):
    assert getattr(cfm_spec, name)(t, x, a=a, sigma_min=sigma_min) != 0
    certify(name, {"t": t, "x": x, "a": a, "sigma_min": sigma_min})


def test_the_oracle_rejects_a_wrong_last_digit():
    point = {"t": 0.3, "x": 0.7, "a": 1.5, "sigma_min": 0.1}
    assert not certifies(cfm_spec.posterior_mean(**point, digits=30), "posterior_mean", point, 50)


def test_the_global_precision_is_neither_read_nor_changed():
    third = mpmath.fdiv(1, 3, prec=300)
    want = cfm_spec.marginal_log_density(third, 0.7, a=1.5, sigma_min=0.1)
    with mpmath.workprec(5):
        got = cfm_spec.marginal_log_density(third, 0.7, a=1.5, sigma_min=0.1)
        assert mpmath.mp.prec == 5
    assert got._mpf_ == want._mpf_


def test_a_public_function_looks_like_one(monkeypatch):
    function = public(definitions.posterior_mean)
    monkeypatch.setattr(cfm_spec, "posterior_mean", function)
    assert (function.__module__, function.__name__, function.__annotations__["args"]) == (
        "cfm_spec",
        "posterior_mean",
        Any,
    )
    assert function(0.5, 1, a=2, sigma_min=0) == function(x=1, t=0.5, a=2, sigma_min=0, digits=50)
    assert function(0.5, 1, a=2, sigma_min=0) != function(0.5, 1, a=2, sigma_min=0, digits=5)
    assert mpmath.isnan(function(0.5, mpmath.nan, a=2, sigma_min=0))
    assert str(inspect.signature(function)) == "(t, x, *, a, sigma_min, digits=50)"
    assert function.__doc__.startswith("m(x) = E[x1 | X_t = x].")
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_definition_hands_on_its_context(name, monkeypatch):
    ctx, seen = Context(60), first_arguments(definitions, "ctx", monkeypatch)
    getattr(definitions, name)(ctx, **dict.fromkeys(FUNCTIONS[name], Fraction(1, 3)))
    assert seen == {ctx}
