"""A ball holds every value that its operands allow, and little more."""

import itertools
import math
import operator
from fractions import Fraction

import mpmath
import pytest

from cfm_impl.ladder import exact
from cfm_impl.ladder.exact import Ball, BallOps

BITS = 40


def ends(value):
    if isinstance(value, int):
        return [value, value]
    return [Fraction(value.top + sign * value.error, value.bottom) for sign in (-1, 1)]


@pytest.mark.parametrize("combine", [operator.add, operator.sub, operator.mul, operator.truediv])
@pytest.mark.parametrize(
    ("a", "b"), [(Ball(-70, 3, 2), Ball(50, 7, 3)), (Ball(70, 3, 2), -5), (Ball(9, 2), Ball(-4, 5, 1))]
)
def test_arithmetic_reaches_exactly_as_far_as_it_must(combine, a, b):
    reached = [combine(p, q) for p, q in itertools.product(ends(a), ends(b))]
    low, high = ends(combine(a, b))
    assert low <= min(reached) <= max(reached) <= high
    assert low == min(reached) or high == max(reached)


def test_signs_and_integers():
    assert ends(abs(Ball(-7, 2, 1))) == [3, 4]
    assert ends(1 - Ball(7, 2, 1)) == [-3, -2]
    assert ends(Ball(7, 2, 1).widened(2, 3)) == [2, 5]
    assert ends(Ball(5)) == [5, 5]


def test_below_means_all_of_the_ball():
    assert [Ball(-7, 2, 1).below(limit) for limit in (-4, -3, -2)] == [False, False, True]


def test_a_wide_argument_is_allowed_for():
    low, high = ends(BallOps(BITS).log(Ball(4, 1, 3)))
    assert low <= 0 < math.log(7) <= high


def test_exp_rounds_a_large_argument_finely_enough():
    with mpmath.workprec(300):
        for top in range(10**6, 10**6 + 9):
            low, high = map(mpmath.mpmathify, ends(BallOps(BITS).exp(Ball(top, 7))))
            assert low <= mpmath.exp(mpmath.mpf(top) / 7) <= high


def test_a_divisor_must_exclude_zero():
    assert ends(Ball(1).reciprocal()) == [1, 1]
    with pytest.raises(ZeroDivisionError, match=r"^the divisor may be zero$"):
        Ball(1) / Ball(2, 3, 2)


FUNCTIONS = {
    "exp": mpmath.exp,
    "tanh": mpmath.tanh,
    "log": mpmath.log,
    "softplus": lambda v: mpmath.log1p(mpmath.exp(v)),
}
CENTRES = [
    Fraction(1, 3),
    Fraction(1, 3 * 2**70),
    Fraction(1),
    Fraction(29, 3),
    Fraction(121, 3),
    Fraction(2000, 3),
]


@pytest.mark.parametrize("blur", [0, 2**20])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_enclose_their_values_closely(name, blur):
    signs = {"log": [1], "softplus": [-1]}.get(name, [1, -1])
    for centre, sign in itertools.product(CENTRES, signs):
        v = Ball(sign * centre.numerator << BITS, centre.denominator << BITS, blur * centre.numerator)
        with mpmath.workprec(300):
            low, high = map(mpmath.mpmathify, ends(getattr(BallOps(BITS), name)(v)))
            least, most = (FUNCTIONS[name](mpmath.mpmathify(end)) for end in ends(v))
            assert low <= least <= most <= high
            size = abs(most) + (name in ("log", "softplus"))
            assert high - low <= size * (2**9.1 + 5 * blur * max(1, centre)) * 2.0**-BITS


def test_mpmath_is_allowed_its_last_bits():
    low, high = ends(BallOps(BITS).pi)
    assert low < math.pi < high
    assert 2**8.9 < (high - low) / math.pi * 2**BITS <= 2**9


def test_what_is_out_of_reach_is_bounded_not_computed():
    ops, far = BallOps(BITS), Ball(10**400)
    assert ends(ops.exp(-far)) == [Fraction(sign, 2 ** (BITS + exact.NEGLIGIBLE_BITS)) for sign in (-1, 1)]
    assert ends(ops.softplus(-far)) == [Fraction(sign, 2**BITS) for sign in (-1, 1)]
    assert ends(ops.tanh(-far)) == [-1 + Fraction(sign, 4**BITS) for sign in (-1, 1)]
    assert ends(ops.tanh(Ball(0))) == [0, 0]


def test_the_precision_rises_until_the_result_is_certain():
    assert exact.evaluate(lambda ops, x: (ops.tanh(x) - x) / (x * x * x), {"x": 2.0**-300}) == -1 / 3
    assert exact.evaluate(lambda ops, x: ops.tanh(x) - ops.tanh(x), {"x": 0.3}) == 0


@pytest.mark.parametrize(
    ("ball", "right"),
    [
        (Ball(-8, 5, 1), True),
        (Ball(7, 5, 1), False),
        (Ball(0, 2**1200, 1), True),
        (Ball(0, 2**1199, 1), False),
    ],
)
def test_a_result_is_right_relatively_or_negligibly(ball, right):
    assert ball.right_to(3) is right


def test_floats_are_correctly_rounded():
    assert Ball(1, 3).pair() == (1 / 3, float(Fraction(1, 3) - Fraction(1 / 3)))
    assert [float(Ball(sign * 2**1024)) for sign in (1, -1)] == [math.inf, -math.inf]
    assert float(Ball(2**60 + 1, 2**1135)) == 5e-324
