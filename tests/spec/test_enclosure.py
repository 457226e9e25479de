import operator
from fractions import Fraction

import mpmath
import pytest
from mpmath import libmp

from cfm_spec.enclosure import Context, Enclosure, bounds_of
from cfm_spec.evaluation import settle

BITS = 40


def ends(value):
    return [Fraction(*libmp.to_rational(bound)) for bound in value.bounds]


@pytest.mark.parametrize("combine", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_arithmetic_encloses_the_exact_result_closely(combine):
    a, b = Fraction(-2, 3), Fraction(5, 7)
    first, second = (Enclosure(bounds_of(value, BITS), BITS) for value in (a, b))
    for got in (combine(first, second), combine(first, b), combine(a, second)):
        low, high = ends(got)
        assert low < combine(a, b) < high < low + 2.0 ** (3 - BITS)


def test_a_rational_lies_between_neighbouring_floats():
    assert ends(Enclosure(bounds_of(Fraction(5, 3), 3), 3)) == [1.5, 1.75]
    assert ends(Enclosure(bounds_of(Fraction(-5, 3), 3), 3)) == [-1.75, -1.5]


@pytest.mark.parametrize(
    ("compute", "want"),
    [
        (lambda ctx: ctx.pi, lambda: +mpmath.pi),
        (lambda ctx: ctx.exp(Fraction(-(10**6), 3)), lambda: mpmath.exp(mpmath.mpf(-(10**6)) / 3)),
        (lambda ctx: ctx.exp(Fraction(1, 2**90)), lambda: mpmath.exp(mpmath.mpf(2) ** -90)),
        (lambda ctx: ctx.log(Fraction(1, 1000)), lambda: -mpmath.log(1000)),
    ],
)
def test_functions_allow_for_eight_bad_bits(compute, want):
    low, high = map(mpmath.mp.make_mpf, compute(Context(BITS)).bounds)
    with mpmath.workprec(200):
        for margin in (want() - low, high - want()):
            assert 200 < margin / abs(want()) * 2**BITS < 300


def test_log_encloses_the_whole_of_a_wide_argument():
    low, high = ends(Context(BITS).log(Enclosure((libmp.from_int(2), libmp.from_int(8)), BITS)))
    assert 0.693 < low < 0.69315
    assert 2.07944 < high < 2.08


def test_a_result_is_settled_only_once_its_bounds_agree():
    tiny = Fraction(1, 2**500)
    assert float(settle(lambda ctx: (ctx.exp(tiny) - 1) / tiny, 60)) == 1.0
    assert float(settle(lambda ctx: tiny / (ctx.exp(tiny) - 1), 60)) == 1.0  # at first, a division by ±0


def test_a_short_value_comes_out_as_itself():
    assert [settle(lambda ctx, n=n: n * ctx.pi / ctx.pi, 30) for n in (3, -3)] == [3, -3]


def test_a_hidden_zero_raises_rather_than_guess():
    with pytest.raises(ArithmeticError, match=r"^no digit is certain: more than 87480 bits cancel$"):
        settle(lambda ctx: ctx.pi - ctx.pi, 10)
