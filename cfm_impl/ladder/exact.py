"""The top rung: one point at a time, in rational arithmetic with a rigorous error bound.

Sums, products and quotients of floats are exact here, and nothing overflows. Only π, exp, tanh and log
bring an error, and their precision is raised until the result is certain. Every bound is derived, given
that mpmath's functions are right to all but their last 6 bits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any

FIRST_BITS = 128
DOUBTED_BITS = 8
# An error of 2^−1200 is nothing, even to the tail of a subnormal. This ends the search at an exact zero.
NEGLIGIBLE_BITS = 1200


class Ball:
    """A real number within `error / bottom` of `top / bottom`, with `bottom` > 0. Never reduced."""

    __slots__ = ("bottom", "error", "top")

    def __init__(self, top: int, bottom: int = 1, error: int = 0) -> None:
        self.top = top
        self.bottom = bottom
        self.error = error

    def __add__(self, other: Ball | int) -> Ball:
        if isinstance(other, int):
            return Ball(self.top + other * self.bottom, self.bottom, self.error)
        mine, theirs = self.bottom, other.bottom
        return Ball(
            self.top * theirs + other.top * mine, mine * theirs, self.error * theirs + other.error * mine
        )

    def __mul__(self, other: Ball | int) -> Ball:
        if isinstance(other, int):
            return Ball(self.top * other, self.bottom, self.error * abs(other))
        error = abs(self.top) * other.error + self.error * (abs(other.top) + other.error)
        return Ball(self.top * other.top, self.bottom * other.bottom, error)

    def __truediv__(self, other: Ball | int) -> Ball:
        return self * (Ball(other) if isinstance(other, int) else other).reciprocal()

    def reciprocal(self) -> Ball:
        bottom = self.top * self.top - self.error * self.error
        if bottom <= 0:
            raise ZeroDivisionError("the divisor may be zero")
        return Ball(self.bottom * self.top, bottom, self.bottom * self.error)

    def __neg__(self) -> Ball:
        return Ball(-self.top, self.bottom, self.error)

    def __abs__(self) -> Ball:
        return Ball(abs(self.top), self.bottom, self.error)

    def __sub__(self, other: Ball | int) -> Ball:
        return self + -other

    def __rsub__(self, other: int) -> Ball:
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__

    def __float__(self) -> float:
        try:
            return self.top / self.bottom  # Python rounds this correctly, subnormals included
        except OverflowError:
            return math.inf if self.top > 0 else -math.inf

    def pair(self) -> tuple[float, float]:
        """The nearest float, and the nearest float to what that leaves."""
        head = float(self)
        top, bottom = head.as_integer_ratio()
        return head, (self.top * bottom - top * self.bottom) / (self.bottom * bottom)

    def widened(self, top: int, bottom: int) -> Ball:
        """With `top / bottom` more error."""
        return Ball(self.top, self.bottom, self.error - (-top * self.bottom // bottom))

    def below(self, limit: int) -> bool:
        return self.top + self.error < limit * self.bottom

    def right_to(self, bits: int) -> bool:
        return self.error << bits <= abs(self.top) or self.error << NEGLIGIBLE_BITS <= self.bottom


def as_balls(arguments: Mapping[str, float]) -> dict[str, Ball]:
    return {name: Ball(*value.as_integer_ratio()) for name, value in arguments.items()}


@cache
class BallOps:
    """`Ops` on balls, to about `bits` bits."""

    def __init__(self, bits: int) -> None:
        self.bits = bits

    @cached_property
    def pi(self) -> Ball:
        return self._enclose(_libmp().mpf_pi(self.bits))

    def tanh(self, v: Ball) -> Ball:
        if (-abs(v)).below(-self.bits):  # within 2·exp(−2·bits) of ±1
            return Ball(v.top // abs(v.top) << 2 * self.bits, 1 << 2 * self.bits, 1)
        return self._apply(_libmp().mpf_tanh, v).widened(v.error, v.bottom)

    def exp(self, v: Ball) -> Ball:
        """For a v known to within 1."""
        depth = self.bits + NEGLIGIBLE_BITS
        if v.below(-depth):
            return Ball(0, 1 << depth, 1)
        # exp magnifies its argument's rounding by |v|.
        value = self._apply(_libmp().mpf_exp, v, extra=(v.top // v.bottom).bit_length())
        return value.widened(2 * v.error * (value.top + value.error), v.bottom * value.bottom)

    def log(self, v: Ball | int) -> Ball:
        """For a v known to be positive. Its relative error, and its rounding, become absolute errors."""
        v = Ball(v) if isinstance(v, int) else v
        return self._apply(_libmp().mpf_log, v).widened(v.error, v.top - v.error).widened(1, 1 << self.bits)

    def softplus(self, v: Ball) -> Ball:
        if v.below(-self.bits):
            return Ball(0, 1 << self.bits, 1)
        return self.log(1 + self.exp(v))

    def _apply(self, function: Callable[..., Any], v: Ball, extra: int = 0) -> Ball:
        """`function` at the centre of `v`, cut toward zero by less than 2^−(bits + extra) of itself."""
        shift = max(self.bits + extra + 2 + v.bottom.bit_length() - v.top.bit_length(), 0)
        size = (abs(v.top) << shift) // v.bottom
        return self._enclose(function(_libmp().from_man_exp(size if v.top > 0 else -size, -shift), self.bits))

    def _enclose(self, raw: tuple[int, int, int, int]) -> Ball:
        negative, mantissa, exponent, length = raw
        if not mantissa:
            return Ball(0, 1 << self.bits)
        places = max(self.bits - length - exponent, 0)  # after the binary point
        size = int(mantissa) << places + exponent
        return Ball(-size if negative else size, 1 << places, size >> self.bits - DOUBTED_BITS)


@cache
def _libmp() -> Any:
    from mpmath import libmp

    return libmp


def settle(formula: Callable[..., Any], balls: Mapping[str, Ball], bits: int) -> Ball:
    """`formula(ops, **balls)`, right to `bits` bits."""
    working = FIRST_BITS
    while not (result := formula(BallOps(working), **balls)).right_to(bits):
        working *= 3
    return result


def evaluate(formula: Callable[..., Any], arguments: Mapping[str, float]) -> float:
    """The float64 within 0.501 ULP of `formula`, or NaN if an argument is not finite."""
    if not all(map(math.isfinite, arguments.values())):
        return math.nan
    return float(settle(formula, as_balls(arguments), 64))
