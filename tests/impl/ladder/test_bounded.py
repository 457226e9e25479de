"""The rules by which error bounds travel, on numbers simple enough to follow by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest

from cfm_impl.ladder import series, tables
from cfm_impl.ladder.bounded import ANYWHERE, MODERATE, Bounded
from cfm_impl.ladder.folding import scalar
from cfm_impl.ladder.pairs import PLAIN, SPLIT, U
from cfm_impl.ladder.recorder import Recorder
from cfm_impl.ladder.slack import Slack

# Bounds double in each operation; a sum adds 1000 and a product 5000.
RULES = replace(SPLIT, growth=2, sum_error=1000, product_error=5000)
POSITIVE, NEGATIVE = (0.0, 8.0), (-8.0, 0.0)


@pytest.fixture
def ops():
    return Recorder(RULES, False, 60.0, {"t": (0.0, 1.0)})


def number(ops, value, relative, slack, worst, span=ANYWHERE, degree=1):
    return Bounded(ops, (value, 0.0), relative, Slack.of(slack), worst, span, degree)


def bound(result):
    return sum(result.pair), result.relative, result.slack.value(), result.worst


@pytest.mark.parametrize(("sign", "span"), [(1, POSITIVE), (-1, NEGATIVE)])
def test_a_sum_of_like_signs_keeps_the_larger_relative_error(ops, sign, span):
    result = number(ops, sign * 3.0, 1, 10, 20, span) + number(ops, sign * 5.0, 2, 30, 40, span, degree=3)
    assert bound(result) == (sign * 8, 1004, 80, 1080)
    assert (result.span, result.degree, result.rough) == ((2 * span[0], 2 * span[1]), 3, (sign * 8, U))


@pytest.mark.parametrize("spans", [(POSITIVE, NEGATIVE), ((-1.0, 8.0), POSITIVE), (NEGATIVE, (-8.0, 1.0))])
def test_a_sum_that_may_cancel_turns_relative_errors_into_slack(ops, spans):
    result = number(ops, 3.0, 1, 10, 20, spans[0]) + number(ops, -5.0, 2, 30, 40, spans[1])
    assert bound(result) == (-2, 1002, 2 * (40 + 5 * 3), math.inf)


def test_exact_numbers_cancel_without_harm(ops):
    assert bound(number(ops, 3.0, 0, 0, 0) - 5) == (-2, 1000, 0, 1000)
    assert (1 - ops.column("t")).span == (0, 1)


def test_a_product_adds_relative_errors_and_scales_slack(ops):
    a, b = number(ops, 3.0, 1, 10, 20, (-1.0, 4.0)), number(ops, -5.0, 2, 30, 40, (-6.0, 2.0), degree=3)
    assert bound(a * b) == (-15, 5006, 2 * (10 * 5 + 30 * 3 + 10 * 30), 5120)
    assert ((a * b).span, (a * b).degree, (a * a).span) == ((-24, 8), 4, (0, 16))
    assert (ops.column("t") * ops.column("x")).span == ANYWHERE
    assert (ops.column("t") * abs(ops.column("x"))).span == (0, math.inf)


def test_a_quotient_needs_a_firm_divisor(ops):
    assert bound(number(ops, 3.0, 1, 10, 20) / number(ops, -4.0, 2, 30, 40)) == (-0.75, 5082, 5, 5120)
    assert bound(ops.firm(number(ops, -4.0, 2, 128, math.inf))) == (-4, 34, 0, 34)
    assert ops.sure
    ops.firm(number(ops, -4.0, 2, 129, math.inf))
    assert not ops.sure


def test_the_sign_of_a_pair_is_that_of_its_sum(ops):
    assert [sum(abs(Bounded(ops, pair)).pair) for pair in np.array([[[1.0], [-3.0]], [[0.0], [2.0]]])] == [
        2,
        2,
    ]


def test_signs_and_powers_of_two_add_no_error(ops):
    a = number(ops, -3.0, 1, 10, 20, (-5.0, 2.0), degree=2)
    assert [bound(-4 * a), bound(abs(a))] == [(12, 1, 40, 20), (3, 1, 10, 20)]
    assert [(result.span, result.degree) for result in (-4 * a, abs(a))] == [((-8, 20), 2), ((0, 5), 2)]


@pytest.mark.parametrize(("degrees", "after"), [((2, 2), 4), ((2, 3), 3), ((3, 2), 3), ((4, 4), 2)])
@pytest.mark.parametrize("value", [2 * MODERATE, 0.5 / MODERATE])
def test_factors_are_tested_before_their_product_could_overflow(ops, degrees, after, value):
    a, b = (number(ops, value, 0, 0, 0, degree=degree) for degree in degrees)
    assert (a * b).degree == after
    assert ops.sure == (sum(degrees) <= 4)


def test_a_rough_product_pays_for_each_tail_that_it_drops(ops):
    x, y = ops.column("x"), ops.column("y")
    assert [result.rough[1] for result in (x * y, x * y * y, (x * y) / (x * y))] == [0, U, 2 * U]


def test_a_scalar_is_exact_until_something_is_done_to_it(ops):
    t = scalar("t")
    bounds = [(n.relative, n.worst, n.span, n.degree) for n in map(ops.lift, (t, scalar("a"), t * t, -3))]
    assert bounds == [(0, 0, (0, 1), 1), (0, 0, ANYWHERE, 1), (1000, 1000, ANYWHERE, 1), (0, 0, (-3, -3), 0)]


@pytest.mark.parametrize(
    ("arithmetic", "fine", "own"), [(SPLIT, True, 0), (PLAIN, False, tables.PLAIN_TANH_ERROR)]
)
def test_tanh_passes_a_relative_error_on(arithmetic, fine, own):
    ops = Recorder(replace(arithmetic, growth=1) if fine else arithmetic, fine, 1.0, {})
    result = ops.tanh(number(ops, 0.5, 0, 0, U, degree=3))
    want = pytest.approx(U + series.TANH_ERROR + own + arithmetic.sum_error, rel=1e-5, abs=0)
    assert (result.relative, result.worst, result.slack.value(), result.degree) == (want, want, 0, 3)


def test_log_and_softplus_make_a_relative_error_absolute(ops):
    assert bound(ops.log(number(ops, 1.0, 0, 0, 3))) == (0, 1000, 6, math.inf)
    assert bound(ops.softplus(number(ops, -99.0, 0, 0, 100)))[1:] == (1000, pytest.approx(56), math.inf)


@pytest.mark.parametrize(
    ("value", "slack", "sure"), [(-2.0, 8, True), (-2.0, 9, False), (-1e4, 1e3, True), (-810.0, 20, False)]
)
def test_exp_needs_a_sharp_argument_unless_it_underflows_anyway(ops, value, slack, sure):
    result = ops.exp(number(ops, value, 1 if value == -2 else 0, slack, math.inf))
    assert (ops.sure, result.relative) == (sure, 10 + tables.EXP_ERROR)
