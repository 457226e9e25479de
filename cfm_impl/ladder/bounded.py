"""Numbers that carry a bound on their own error through a formula, while a tape records it.

Most of a bound is known while recording, and costs nothing: relative errors add up through products,
quotients, and sums of like sign. Only a sum that may cancel leaves a part, the slack, that depends on
the data. Every rule here is derived.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cfm_impl.ladder.folding import Deferred
from cfm_impl.ladder.pairs import Pair, U, scale, total
from cfm_impl.ladder.slack import Slack

if TYPE_CHECKING:
    from cfm_impl.ladder.recorder import Recorder

Span = tuple[float, float]
ANYWHERE = (-math.inf, math.inf)

# While every product stays within 2^±800, its tail and its error bound are normal floats too.
MODERATE = 2.0**200
SAFE_DEGREE = 4


@dataclass(frozen=True, eq=False)
class Bounded:
    """A pair within `relative`·|value| + `slack` of the true value, which lies in `span`."""

    ops: Recorder
    pair: Pair
    relative: float = 0.0
    slack: Slack = field(default_factory=Slack)
    # The whole relative error, as far as it is known beforehand: infinite once something may have cancelled.
    worst: float = 0.0
    span: Span = ANYWHERE
    # The value is zero, or between `MODERATE` to the powers ±degree.
    degree: int = 0
    # The last operation done on floats instead of pairs, and the relative error that this adds.
    rough: tuple[Any, float] | None = None
    # The value as a sum of scalars times numbers, if it is one. A further scalar factor then costs nothing.
    terms: tuple[tuple[Deferred, Bounded | int], ...] = ()

    @property
    def size(self) -> Any:
        return total(self.pair) if self.span[0] >= 0 else abs(total(self.pair))

    def moderate(self) -> Bounded:
        """This number at degree 1, for the price of a test."""
        self.ops.require(np.logical_or(self.size >= 1 / MODERATE, self.size == 0))
        if max(map(abs, self.span)) > MODERATE:
            self.ops.require(self.size <= MODERATE)
        return replace(self, degree=1)

    def __add__(self, other: Bounded | Deferred | int) -> Bounded:
        a, b = self.ops.lift(other), self
        slack = a.slack + b.slack
        if min(a.span[0], b.span[0]) >= 0 or max(a.span[1], b.span[1]) <= 0 or a.worst == b.worst == 0:
            relative, worst = max(a.relative, b.relative), max(a.worst, b.worst)
        else:
            # As |b| ≤ |a + b| + |a|, one size serves for both. If a is a scalar, that one is free.
            slack += Slack.of(abs(a.pair[0])) * (a.relative + b.relative)
            relative, worst = b.relative, math.inf
        return Bounded(
            self.ops,
            self.ops.arithmetic.add(a.pair, b.pair),
            *self._grown(relative, slack, worst, self.ops.arithmetic.sum_error),
            span=(a.span[0] + b.span[0], a.span[1] + b.span[1]),
            degree=max(a.degree, b.degree),
            rough=((a.pair[0] + b.pair[0]) + (a.pair[1] + b.pair[1]), U),
            terms=a.terms + b.terms if a.terms and b.terms else (),
        )

    def __mul__(self, other: Bounded | Deferred | int) -> Bounded:
        if isinstance(other, Deferred) and self.terms:
            first, *rest = (coefficient * other * number for coefficient, number in self.terms)
            return sum(rest, first)
        a, b = self, self.ops.lift(other)
        ends = [p * q if p and q else 0.0 for p in a.span for q in b.span]
        span = max(min(ends), 0.0) if a is b else min(ends), max(ends)
        if isinstance(other, int) and other.bit_count() == 1:
            return self._exactly(scale(a.pair, float(other)), span, abs(other))
        slack = a.slack * b.size + b.slack * a.size + a.slack * b.slack.value()
        product = self._product(b, self.ops.arithmetic.multiply, np.multiply, slack)
        return replace(product, span=span, terms=((other, self),) if isinstance(other, Deferred) else ())

    def __truediv__(self, other: Bounded | Deferred | int) -> Bounded:
        if not isinstance(other, Bounded):
            return self * self.ops.reciprocal(other)
        divisor = self.ops.firm(other)
        return self._product(divisor, self.ops.arithmetic.divide, np.divide, self.slack * (1 / divisor.size))

    def __neg__(self) -> Bounded:
        return self * -1

    def __abs__(self) -> Bounded:
        head, tail = self.pair
        pair = (
            (abs(head), 0.0) if isinstance(tail, float) else scale(self.pair, np.copysign(1.0, head + tail))
        )
        return self._exactly(pair, (0.0, max(map(abs, self.span))), 1)

    def __sub__(self, other: Bounded | Deferred | int) -> Bounded:
        return self + -other

    def __rsub__(self, other: Deferred | int) -> Bounded:
        return -self + other

    def __rtruediv__(self, other: Deferred | int) -> Bounded:
        return self.ops.lift(other) / self

    __radd__ = __add__
    __rmul__ = __mul__

    def _exactly(self, pair: Pair, span: Span, gain: int) -> Bounded:
        """The result of an operation that does not round, and multiplies errors by `gain`."""
        return Bounded(self.ops, pair, self.relative, self.slack * gain, self.worst, span, self.degree)

    def _product(self, other: Bounded, on_pairs: Any, on_floats: np.ufunc, slack: Slack) -> Bounded:
        a, b = self, other
        while a.degree + b.degree > SAFE_DEGREE:
            a, b = (a.moderate(), b) if a.degree > b.degree else (a, b.moderate())
        roundings = sum(not isinstance(number.pair[1], float) for number in (a, b))
        return Bounded(
            self.ops,
            on_pairs(a.pair, b.pair),
            *self._grown(
                a.relative + b.relative, slack, a.worst + b.worst, self.ops.arithmetic.product_error
            ),
            degree=a.degree + b.degree,
            rough=(on_floats(total(a.pair), total(b.pair)), roundings * U),
        )

    def _grown(self, relative: float, slack: Slack, worst: float, own: float) -> tuple[float, Slack, float]:
        growth = self.ops.arithmetic.growth
        return growth * relative + own, slack * growth, growth * worst + own
