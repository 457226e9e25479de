"""tanh, softplus and log in double-double, all from one series for exp. They also fill the tables.

The bounds are derived. The reduced argument errs by 2^−101·|v|, which only log feels, at |v| up to 2^9.
The series errs by 2^−97 of its sum, and exp(v) − 1 cancels at most 10 bits of a 106-bit table entry.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfm_impl.ladder import exact
from cfm_impl.ladder.pairs import DOUBLE, Pair, bits, normalize, scale, total
from cfm_impl.ladder.tape import lookup

TANH_ERROR = 2.0**-94  # relative
LOG_ERROR = 2.0**-90  # absolute, for softplus too

STEP_BITS = 8  # exp is tabulated at multiples of ln 2 / 2^8, which leaves |r| < 2^−9.5
LOWEST = -800.0  # exp of anything lower is zero in floats
# Adding this to a float below 2^51 rounds it to an integer, which then stands in the low bits of the sum.
ROUNDER = 1.5 * 2.0**52
# The powers of two are stored times 2^LIFT and the fractions over it, so that one product reaches subnormals.
LIFT = 128
LOWEST_POWER = -1100

ONE = (1.0, 0.0)
add, multiply = DOUBLE.add, DOUBLE.multiply


@cache
def step() -> Pair:
    return exact.settle(lambda ops: ops.log(2) / 2**STEP_BITS, {}, 110).pair()


@cache
def _powers() -> tuple[NDArray[np.float64], ...]:
    ops = exact.BallOps(exact.FIRST_BITS)
    unit = ops.log(2) / 2**STEP_BITS
    heads, tails = np.ldexp([ops.exp(unit * j).pair() for j in range(2**STEP_BITS)], -LIFT).T
    powers = np.ldexp(1.0, np.arange(LOWEST_POWER + LIFT, 1024))
    powers[0] = 0.0  # it serves everything lower too
    return heads.copy(), tails.copy(), powers


def nearest_step(v: Any) -> tuple[Any, Pair, Any]:
    """The number n of steps nearest v, and exp(n steps) as a pair times a power of two. For v < 620."""
    heads, tails, powers = _powers()
    rounded = np.maximum(v, LOWEST) * (1 / step()[0]) + ROUNDER
    index = bits(rounded) - (int(bits(ROUNDER)) + (LOWEST_POWER << STEP_BITS))
    fraction = index & (2**STEP_BITS - 1)
    return (
        rounded - ROUNDER,
        (lookup(heads, fraction), lookup(tails, fraction)),
        lookup(powers, index >> STEP_BITS),
    )


def horner(r: Any, coefficients: Sequence[float]) -> Any:
    """c₁r + c₂r² + ..."""
    value: Any = 0.0
    for coefficient in reversed(coefficients):
        value = (value + coefficient) * r
    return value


def _exp(v: Pair) -> tuple[Pair, Pair]:
    """exp v as two terms, E and E·(exp r − 1). For a small v the first is exactly 1."""
    head, tail = normalize(v)
    v = np.maximum(head, LOWEST), np.minimum(np.maximum(tail, -1.0), 1.0)
    n, fraction, power = nearest_step(v[0])
    r = normalize(add(v, multiply((n, 0.0), scale(step(), -1))))
    # From r⁵ on, the terms are too small to need a tail.
    series: Pair = horner(r[0], [1 / math.factorial(k) for k in range(5, 10)]), 0.0
    for k in (4, 3, 2, 1):
        series = multiply(add(series, exact.Ball(1, math.factorial(k)).pair()), r)
    whole = scale(fraction, power)
    return whole, multiply(whole, series)


def exp(v: Pair) -> Pair:
    return add(*_exp(v))


def tanh(v: Pair) -> Pair:
    """tanh|v| = −e/(2 + e), with e = exp(−2|v|) − 1."""
    sign = np.copysign(1.0, total(v))
    whole, rest = _exp(scale(v, -2 * sign))
    e = add(add(whole, (-1.0, 0.0)), rest)
    return scale(DOUBLE.divide(e, add(e, (2.0, 0.0))), -sign)


def log(v: Pair) -> Pair:
    """numpy's log is only a guess: with d = v·exp(−guess) − 1, log v = guess + d − d²/2 + O(d³)."""
    guess = np.log(total(v))
    d = normalize(add(multiply(v, exp((-guess, 0.0))), (-1.0, 0.0)))
    return add((guess, 0.0), (d[0], d[1] - d[0] * d[0] / 2))


def softplus(v: Pair) -> Pair:
    return log(add(ONE, exp(v)))
