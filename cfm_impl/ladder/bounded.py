"""Numbers that carry a bound on their own error through a formula, while a tape records it.

Most of a bound is known while recording, and costs nothing: relative errors add up through products,
quotients, and sums of like sign. Only a sum that may cancel leaves a part, the slack, that depends on
the data. Every rule here is derived.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cfm_impl.ladder.pairs import Pair, scale, total
from cfm_impl.ladder.tape import identity, is_scalar

if TYPE_CHECKING:
    from cfm_impl.ladder.recorder import Recorder

Range = tuple[float, float]
ANYWHERE = (-math.inf, math.inf)

# While every product stays within 2^±800, its tail and its error bound are normal floats too.
MODERATE = 2.0**200
SAFE_DEGREE = 4


@dataclass(frozen=True, eq=False)
class Slack:
    """A sum of terms factor·size. Factors are scalars, so scaling the sum costs no pass over an array."""

    terms: dict[Hashable, tuple[Any, Any]] = field(default_factory=dict)

    @staticmethod
    def of(size: Any) -> Slack:
        return Slack({None: (size, 1.0)} if is_scalar(size) else {identity(size): (1.0, size)})

    def __add__(self, other: Slack) -> Slack:
        terms = dict(self.terms)
        for key, (factor, size) in other.terms.items():
            terms[key] = factor + terms.get(key, (0.0,))[0], size
        return Slack(terms)

    def __mul__(self, by: Any) -> Slack:
        if not self.terms or (isinstance(by, float) and by == 0):
            return Slack()
        if is_scalar(by):
            return Slack({key: (factor * by, size) for key, (factor, size) in self.terms.items()})
        if len(self.terms) == 1:
            [(factor, size)] = self.terms.values()
            return Slack.of(size * by) * factor
        return Slack.of(self.value() * by)

    def value(self) -> Any:
        return sum(factor * size for factor, size in self.terms.values())


@dataclass(frozen=True, eq=False)
class Bounded:
    """A pair within `relative`·|value| + `slack` of the true value, which lies in `span`.

    `worst` bounds the whole relative error beforehand; it is infinite once something may have cancelled.
    The value is zero, or within `MODERATE` to the power ±`degree`.
    """

    ops: Recorder
    pair: Pair
    relative: float = 0.0
    slack: Slack = field(default_factory=Slack)
    worst: float = 0.0
    span: Range = ANYWHERE
    degree: int = 0

    @property
    def size(self) -> Any:
        return total(self.pair) if self.span[0] >= 0 else abs(total(self.pair))

    def moderate(self) -> Bounded:
        """This number at degree 1, for the price of a test."""
        self.ops.require(np.logical_or(self.size >= 1 / MODERATE, self.size == 0))
        if max(map(abs, self.span)) > MODERATE:
            self.ops.require(self.size <= MODERATE)
        return replace(self, degree=1)

    def __neg__(self) -> Bounded:
        return replace(self, pair=(-self.pair[0], -self.pair[1]), span=(-self.span[1], -self.span[0]))

    def __abs__(self) -> Bounded:
        head, tail = self.pair
        pair = (
            (abs(head), 0.0) if isinstance(tail, float) else scale(self.pair, np.copysign(1.0, head + tail))
        )
        return replace(self, pair=pair, span=(0.0, max(map(abs, self.span))))

    def __add__(self, other: Any) -> Bounded:
        a, b = sorted((self, self.ops.lift(other)), key=lambda number: not is_scalar(number.pair[0]))
        rules = self.ops.arithmetic
        slack = a.slack + b.slack
        if min(a.span[0], b.span[0]) >= 0 or max(a.span[1], b.span[1]) <= 0 or a.worst == b.worst == 0:
            relative, worst = max(a.relative, b.relative), max(a.worst, b.worst)
        else:
            # As |b| ≤ |a + b| + |a|, one size serves for both. If a is a scalar, that one is free.
            slack += Slack.of(abs(a.pair[0])) * (a.relative + b.relative)
            relative, worst = b.relative, math.inf
        span = a.span[0] + b.span[0], a.span[1] + b.span[1]
        inherited = Bounded(
            self.ops, rules.add(a.pair, b.pair), relative, slack, worst, span, max(a.degree, b.degree)
        )
        return inherited._rounded(rules.sum_error)

    def __mul__(self, other: Any) -> Bounded:
        a, b = self, self.ops.lift(other)
        ends = [p * q if p and q else 0.0 for p in a.span for q in b.span]
        span = max(min(ends), 0.0) if a is b else min(ends), max(ends)
        if isinstance(other, int) and other.bit_count() == 1:
            return replace(a, pair=scale(a.pair, float(other)), slack=a.slack * abs(other), span=span)
        slack = a.slack * b.size + b.slack * a.size + a.slack * b.slack.value()
        return self._product(b, self.ops.arithmetic.multiply(a.pair, b.pair), slack, span)

    def __truediv__(self, other: Any) -> Bounded:
        if not isinstance(other, Bounded):
            return self * self.ops.reciprocal(other)
        b = self.ops.firm(other)
        pair = self.ops.arithmetic.divide(self.pair, b.pair)
        return self._product(b, pair, self.slack * (1 / b.size), ANYWHERE)

    def _product(self, other: Bounded, pair: Pair, slack: Slack, span: Range) -> Bounded:
        relative, worst = self.relative + other.relative, self.worst + other.worst
        if self.degree + other.degree > SAFE_DEGREE:
            lower, higher = sorted((self, other), key=lambda number: number.degree)
            return higher.moderate()._product(lower, pair, slack, span)
        inherited = Bounded(self.ops, pair, relative, slack, worst, span, self.degree + other.degree)
        return inherited._rounded(self.ops.arithmetic.product_error)

    def _rounded(self, error: float) -> Bounded:
        growth = self.ops.arithmetic.growth
        return replace(
            self,
            relative=growth * self.relative + error,
            slack=self.slack * growth,
            worst=growth * self.worst + error,
        )

    def __sub__(self, other: Any) -> Bounded:
        return self + -other

    def __rsub__(self, other: Any) -> Bounded:
        return -self + other

    def __rtruediv__(self, other: Any) -> Bounded:
        return self.ops.lift(other) / self

    __radd__ = __add__
    __rmul__ = __mul__
