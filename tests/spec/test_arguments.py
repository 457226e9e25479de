import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import cfm_spec
from cfm_spec.arguments import bits_for, exact

POINT = {"t": 0.5, "x": 1.0, "a": 2.0, "sigma_min": 0.25}


@pytest.mark.parametrize(
    ("value", "want"),
    [
        (0.1, Fraction(3602879701896397, 2**55)),
        (np.float32(0.1), Fraction(13421773, 2**27)),
        (np.int64(-3), -3),
        (10**400 + 1, 10**400 + 1),
        (Fraction(1, 3), Fraction(1, 3)),
        (mpmath.mpf(-0.375), Fraction(-3, 8)),
        (mpmath.mpf(0), 0),
        (mpmath.ldexp(3, 19_998), 3 * 2**19_998),
        (Fraction(1, 2**20_000), Fraction(1, 2**20_000)),
    ],
    ids=range(9),
)
def test_arguments_count_at_their_exact_values(value, want):
    assert exact("x", value) == want


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"t": 1.5}, ValueError, "t must be in [0, 1], got 1.5"),
        ({"t": math.nan}, ValueError, "t must be in [0, 1], got nan"),
        ({"sigma_min": -5e-324}, ValueError, "sigma_min must be in [0, 1], got -5e-324"),
        ({"a": mpmath.inf}, ValueError, "a must be finite, got +inf"),
        ({"t": 1, "sigma_min": 0}, ValueError, "t=1 with sigma_min=0 leaves the path no width to divide by"),
        ({"x": "1"}, TypeError, "x must be one real number, got '1'"),
        ({"x": 1j}, TypeError, "x must be one real number, got 1j"),
        ({"a": [1.0]}, TypeError, "a must be one real number, got [1.0]"),
        (
            {"x": mpmath.ldexp(3, 19_999)},
            ValueError,
            "x must have a binary exponent within ±20000, got 20001",
        ),
        (
            {"a": Fraction(1, 2**20_001)},
            ValueError,
            "a must have a binary exponent within ±20000, got -20001",
        ),
        ({"digits": 0}, ValueError, "digits must be from 1 to 100000, got 0"),
        ({"digits": 100_001}, ValueError, "digits must be from 1 to 100000, got 100001"),
        ({"digits": 2.5}, TypeError, "digits must be an integer, got 2.5"),
    ],
    ids=range(13),
)
def test_bad_arguments_are_named(change, error, message):
    with pytest.raises(error) as caught:
        cfm_spec.marginal_velocity(**POINT | change)
    assert str(caught.value) == message


def test_an_endpoint_must_be_finite():
    with pytest.raises(ValueError, match=r"^x1 must be finite, got -inf$"):
        cfm_spec.transport_cost(x1=-math.inf, sigma_min=0)


def test_zero_width_is_fine_where_nothing_divides_by_it():
    assert cfm_spec.sigma(1, sigma_min=0) == 0
    assert cfm_spec.conditional_flow(1, 5, x1=2, sigma_min=0) == 2


@pytest.mark.parametrize("x", [math.nan, math.inf, mpmath.nan, mpmath.ninf, np.float32("nan")])
def test_a_position_that_is_not_finite_gives_nan(x):
    assert mpmath.isnan(cfm_spec.posterior_mean(**POINT | {"x": x}))


def test_bits_leave_a_digit_to_spare():
    assert [bits_for(digits) for digits in (1, 50, 100_000)] == [10, 173, 332_199]
