"""tanh, softplus, log and exp in few passes: a table entry, plus a small correction in plain float64.

The correction is about 2^−11 of the value, so its roundings cost about 2^−61. Only the four operations
and bit masks are used, so the error bounds, all derived, hold on every processor. The tables are built
on first use.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfm_impl.ladder import series
from cfm_impl.ladder.pairs import DOUBLE, MANTISSA_BITS, Pair, U, bits, normalize, scale, total, truncate
from cfm_impl.ladder.series import ONE, horner
from cfm_impl.ladder.tape import lookup

Table = tuple[NDArray[np.float64], ...]

GRID_BITS = 10
SHIFT = MANTISSA_BITS - GRID_BITS
LOG_GRID_BITS = 12
SIGN_BIT = -(2**63)
EXPM1 = (1, 1 / 2, 1 / 6, 1 / 24)
LOG1P = (1, -1 / 2, 1 / 3, -1 / 4, 1 / 5)

# Of tanh's correction: six roundings, and a dropped term under 0.1U of it or under 2^−102. The correction
# itself is under 2^−11 of the value, and dies away as tanh saturates.
TANH_CORRECTION_ERROR = 8 * U
TANH_CORRECTION_SIZE = 1.01 * 2.0**-11
# Relative: four roundings, and a dropped term under 0.1U.
PLAIN_TANH_ERROR = 4.5 * U
# Of softplus's correction: six roundings, and dropped terms of 4.3U and 6.4U. Then the table's end.
SOFTPLUS_CORRECTION_ERROR = 17 * U
SOFTPLUS_ERROR = 2.0**-66
# Absolute: six roundings of a correction under 2^−12, but a pair's bound is at least 8U of its tail.
LOG_ERROR = 8.1 * U * 2.0**-12
# Relative: the entry's rounding, the sum's, and a dropped term of 0.38U.
EXP_ERROR = 2.4 * U

# Below the first, tanh y is y to 2^−105. From the second on it is 1, to 2^−183.
TANH_FIRST, TANH_LAST = (int(bits(y)) >> SHIFT for y in (2.0**-52, 64.0))
SOFTPLUS_END = 46  # exp(−46) < 2^−66


@cache
def _tanh_table() -> Table:
    grid = (np.arange(TANH_FIRST, TANH_LAST + 1) << SHIFT).view(np.float64)
    value = normalize(series.tanh((grid, 0.0)))
    slope = total(DOUBLE.multiply(DOUBLE.add(ONE, value), DOUBLE.add(ONE, scale(value, -1))))
    head, tail = value
    tail[0] = tail[-1] = slope[-1] = 0.0  # these entries serve everything beyond them too
    return head, tail, slope


def _nearest_tanh(v: Pair) -> tuple[Any, Pair, Any]:
    """v = y + r, with y the nearest float of 11 bits, so r is small at any scale: r, tanh y and tanh′ y."""
    heads, tails, slopes = _tanh_table()
    y = truncate(bits(total(v)) + (1 << SHIFT - 1), GRID_BITS)
    size, sign = abs(y), bits(y) & SIGN_BIT
    index = (bits(size) >> SHIFT) - TANH_FIRST
    head = (bits(np.minimum(lookup(heads, index), size)) ^ sign).view(np.float64)
    tail = (bits(lookup(tails, index)) ^ sign).view(np.float64)
    return (v[0] - y) + v[1], (head, tail), lookup(slopes, index)


def tanh(v: Pair) -> tuple[Pair, Any]:
    """tanh v, and the correction in it: tanh(y + r) = T + (1 − T²)/(T + coth r), with T = tanh y."""
    r, (head, tail), slope = _nearest_tanh(v)
    correction = slope * r / (1 + r * (head + r * (1 / 3 + r * r * (-1 / 45))))
    return (head, tail + correction), correction


def plain_tanh(v: Pair) -> Any:
    """tanh(y + r) = (T + tanh r)/(1 + T·tanh r), as one float."""
    r, (head, _), _ = _nearest_tanh(v)
    small = r * (1 + r * r * (-1 / 3))
    return (head + small) / (1 + head * small)


@cache
def _softplus_table() -> Table:
    grid = np.arange(SOFTPLUS_END * 2**GRID_BITS) / -(2**GRID_BITS), 0.0
    odds = series.exp(grid)
    table = *normalize(series.softplus(grid)), total(DOUBLE.divide(odds, DOUBLE.add(ONE, odds)))
    return tuple(np.append(column, 0.0) for column in table)


def softplus(v: Pair) -> tuple[Pair, Any]:
    """softplus v for v ≤ 0, and the correction in it: log(1 + p·(exp r − 1)), with p = 1/(1 + exp(−y))."""
    heads, tails, chances = _softplus_table()
    rounder = series.ROUNDER / 2**GRID_BITS
    rounded = rounder - total(v)
    r = (v[0] + (rounded - rounder)) + v[1]
    index = bits(rounded) - int(bits(rounder))
    correction = horner(horner(r, EXPM1) * lookup(chances, index), LOG1P[:4])
    return (lookup(heads, index), lookup(tails, index) + correction), correction


@cache
def _log_table() -> Table:
    """The logarithms of the powers of two and of the mantissas. Heads share a grid, so their sum is exact."""
    powers = DOUBLE.multiply((np.arange(-1023.0, 1025.0), 0.0), scale(series.step(), 2**series.STEP_BITS))
    mantissas = series.log((1 + np.arange(2**LOG_GRID_BITS) / 2**LOG_GRID_BITS, 0.0))
    columns: list[NDArray[np.float64]] = []
    for head, tail in (powers, mantissas):
        on_grid = np.rint(head * 2.0**40) / 2.0**40
        columns += on_grid, (head - on_grid) + tail
    return tuple(columns)


def log(v: Pair) -> Pair:
    """log(y + r) = log y + log(1 + r/y), where y = 2^e·m has 13 bits."""
    power_heads, power_tails, mantissa_heads, mantissa_tails = _log_table()
    y = truncate(total(v), LOG_GRID_BITS)
    correction = horner(((v[0] - y) + v[1]) / y, LOG1P)
    e, m = bits(y) >> MANTISSA_BITS, (bits(y) >> MANTISSA_BITS - LOG_GRID_BITS) & (2**LOG_GRID_BITS - 1)
    head = lookup(power_heads, e) + lookup(mantissa_heads, m)
    return head, (lookup(power_tails, e) + lookup(mantissa_tails, m)) + correction


def exp(v: Pair) -> Any:
    """exp(n steps + r) as one float, which may be subnormal or zero. For v < 620."""
    n, (fraction, _), power = series.nearest_step(total(v))
    step_head = truncate(series.step()[0], 30)  # its product with n is exact
    step_tail = (series.step()[0] - step_head) + series.step()[1]
    r = (v[0] - n * step_head) + (v[1] - n * step_tail)
    return (horner(r, EXPM1) * fraction + fraction) * power
