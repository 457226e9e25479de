"""Each stated error bound of the pairs, the series and the tables, against mpmath."""

import operator

import mpmath
import numpy as np
import pytest

from cfm_impl.ladder import series, tables
from cfm_impl.ladder.pairs import DOUBLE, PLAIN, SPLIT, U, truncate

SIZE = 600


@pytest.fixture(autouse=True)
def high_precision():
    with mpmath.workprec(250), np.errstate(all="ignore"):
        yield


def exactly(pair):
    return np.array([mpmath.mpf(h) + t for h, t in zip(*np.broadcast_arrays(*pair), strict=True)])


def spread(low, high, *extra, signs=(1,), seed=0):
    """Pairs with magnitudes from 2^low to 2^high, and tails as large as the split arithmetic leaves them."""
    rng = np.random.default_rng(seed)
    head = np.append(2 ** rng.uniform(low, high, SIZE), extra) * rng.choice(signs, SIZE + len(extra))
    return head, head * rng.uniform(-1, 1, len(head)) * 2.0**-55


def softplus(v):
    return mpmath.log1p(mpmath.exp(v))


def require_within(got, function, v, *, relative=0.0, absolute=0.0):
    want = np.array([function(value) for value in exactly(v)])
    assert (abs(exactly(got) - want) <= relative * abs(want) + absolute).all()


@pytest.mark.parametrize("arithmetic", [PLAIN, SPLIT, DOUBLE], ids=["plain", "split", "double"])
@pytest.mark.parametrize(
    ("name", "combine"), [("add", operator.add), ("multiply", operator.mul), ("divide", operator.truediv)]
)
def test_arithmetic_keeps_its_bound_and_its_invariant(arithmetic, name, combine):
    a, b = (arithmetic.enter(spread(-9, 9, signs=(1, -1), seed=seed)) for seed in (1, 2))
    got, want = getattr(arithmetic, name)(a, b), combine(exactly(a), exactly(b))
    if name == "add":
        allowed = arithmetic.sum_error * abs(want) + arithmetic.growth * 8 * U * (abs(a[1]) + abs(b[1]))
    else:
        allowed = arithmetic.product_error * abs(want)
    assert (abs(exactly(got) - want) <= allowed).all()
    assert (8 * U * abs(got[1]) <= allowed).all()


def test_split_products_cut_their_operands_to_26_bits():
    assert SPLIT.multiply((2 - 2.0**-52, 0.0), (1.0, 0.0)) == (2 - 2.0**-25, 2.0**-25 - 2.0**-52)
    assert SPLIT.divide((2 - 2.0**-52, 0.0), (1.0, 0.0)) == (2 - 2.0**-25, 2.0**-25 - 2.0**-52)
    assert truncate(-7.0, 1) == -6


@pytest.mark.parametrize("low", [-70, -12, -1])
def test_tanh(low):
    v = spread(low, 7, 0.0, 2.0**-52, 64.0, 1e30, signs=(1, -1))
    require_within(series.tanh(v), mpmath.tanh, v, relative=series.TANH_ERROR)
    require_within((tables.plain_tanh(v), 0.0), mpmath.tanh, v, relative=tables.PLAIN_TANH_ERROR)
    got, correction = tables.tanh(v)
    allowed = tables.TANH_CORRECTION_ERROR * abs(correction)
    require_within(got, mpmath.tanh, v, relative=series.TANH_ERROR, absolute=allowed)
    assert (abs(correction) <= tables.TANH_CORRECTION_SIZE * abs(got[0])).all()


@pytest.mark.parametrize("low", [-60, -3])
def test_softplus(low):
    v = spread(low, 7, 0.0, 45.999, 46.0, 1e40, signs=(-1,))
    require_within(series.softplus(v), softplus, v, absolute=series.LOG_ERROR)
    got, correction = tables.softplus(v)
    require_within(
        got, softplus, v, absolute=tables.SOFTPLUS_ERROR + tables.SOFTPLUS_CORRECTION_ERROR * abs(correction)
    )


@pytest.mark.parametrize("reach", [2, 800])
def test_log(reach):
    v = spread(-reach, reach, 1.0)
    require_within(series.log(v), mpmath.log, v, absolute=series.LOG_ERROR)
    require_within(tables.log(v), mpmath.log, v, absolute=tables.LOG_ERROR)


def test_exp_down_through_the_subnormals():
    v = np.append(np.linspace(-810, 600, 2 * SIZE), -1e30), 2.0**-20
    require_within(
        (tables.exp(v), 0.0), mpmath.exp, v, relative=tables.EXP_ERROR, absolute=mpmath.ldexp(1, -1075)
    )


def test_the_product_of_two_floats_is_exact_in_double_double():
    a, b = spread(0, 1, seed=1)[0], spread(0, 1, seed=2)[0]
    assert (exactly(DOUBLE.multiply((a, 0.0), (b, 0.0))) == exactly((a, 0.0)) * b).all()
