"""The top rung: one point at a time, in rational arithmetic with a rigorous error bound.

Sums, products and quotients of floats are exact here, and nothing overflows. Only π, exp, tanh and log
bring an error, and their precision is raised until the result is certain. Every bound is derived, given
that mpmath's functions are right to all but their last 7 bits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cache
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
        return head, float(self - ball(head))

    def radius(self) -> Ball:
        """Zero, give or take this number's error."""
        return Ball(0, self.bottom, self.error) if self.error else Ball(0)

    def right_to(self, bits: int) -> bool:
        return self.error << bits <= abs(self.top) or self.error << NEGLIGIBLE_BITS <= self.bottom


def ball(value: float) -> Ball:
    return Ball(*value.as_integer_ratio())


@cache
class BallOps:
    """`Ops` on balls, to about `bits` bits."""

    def __init__(self, bits: int) -> None:
        self.bits = bits

    @property
    def pi(self) -> Ball:
        return self._enclose(_libmp().mpf_pi(self.bits))

    def tanh(self, v: Ball) -> Ball:
        if abs(v.top) - v.error > self.bits * v.bottom:  # within 2·exp(−2·bits) of ±1
            one = 1 << 2 * self.bits
            return Ball(one if v.top > 0 else -one, one, 1)
        return self._apply(_libmp().mpf_tanh, v, self.bits) + v.radius()

    def exp(self, v: Ball) -> Ball:
        """For a v known to within 1."""
        depth = self.bits + NEGLIGIBLE_BITS
        if v.top + v.error < -depth * v.bottom:
            return Ball(0, 1 << depth, 1)
        # exp magnifies its argument's rounding by |v|.
        value = self._apply(_libmp().mpf_exp, v, self.bits + (v.top // v.bottom).bit_length())
        return value * (1 + 2 * v.radius())

    def log(self, v: Ball | int) -> Ball:
        v = Ball(v) if isinstance(v, int) else v
        rounding = Ball(0, 1 << self.bits, 4)
        return self._apply(_libmp().mpf_log, v, self.bits) + rounding + v.radius() / v

    def softplus(self, v: Ball) -> Ball:
        return self.log(1 + self.exp(v))

    def _apply(self, function: Callable[..., Any], v: Ball, bits: int) -> Ball:
        """`function` at the centre of `v`, rounded to `bits` bits."""
        return self._enclose(function(_libmp().from_rational(v.top, v.bottom, bits), bits))

    def _enclose(self, raw: tuple[int, int, int, int]) -> Ball:
        negative, mantissa, exponent, _ = raw
        size = int(mantissa) << max(exponent, 0)
        top = (-size if negative else size) << self.bits
        return Ball(top, 1 << (self.bits + max(-exponent, 0)), size << DOUBTED_BITS)


@cache
def _libmp() -> Any:
    from mpmath import libmp

    return libmp


def settle(formula: Callable[..., Any], arguments: Mapping[str, float], bits: int) -> Ball:
    """`formula(ops, **arguments)` at finite floats, right to `bits` bits."""
    balls = {name: ball(value) for name, value in arguments.items()}
    working = FIRST_BITS
    while not (result := formula(BallOps(working), **balls)).right_to(bits):
        working *= 3
    return result


def evaluate(formula: Callable[..., Any], arguments: Mapping[str, float]) -> float:
    """The float64 within 0.501 ULP of `formula`, or NaN if an argument is not finite."""
    if not all(map(math.isfinite, arguments.values())):
        return math.nan
    return float(settle(formula, arguments, 64))
