"""`Ops` for recording a formula on one rung: scalars are deferred, arrays get error bounds."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np

from cfm_impl.ladder import series, tables
from cfm_impl.ladder.bounded import ANYWHERE, Bounded, Span
from cfm_impl.ladder.folding import Deferred, defer
from cfm_impl.ladder.pairs import PLAIN, Arithmetic, Pair, total
from cfm_impl.ladder.slack import Slack
from cfm_impl.ladder.tape import Tape

LARGEST_EXP = 600.0
SOFTPLUS_GAIN = 0.28  # the greatest |v·softplus′(v)| for v ≤ 0


def _folds(method: Callable[[Recorder, Bounded], Bounded]) -> Callable[[Recorder, Any], Any]:
    """Leave a function of scalars to the exact rung."""

    @wraps(method)
    def either(self: Recorder, v: Any) -> Any:
        if isinstance(v, Bounded):
            return method(self, v)
        return defer(v).then(lambda ops, value: getattr(ops, method.__name__)(value))

    return either


class Recorder:
    """Records in `arithmetic`, with the functions of `series` if `fine` and else those of `tables`.

    `sure` is true where every assumption behind the error bounds holds. `tolerance` is the relative error
    that the result may have.
    """

    pi = Deferred(lambda ops, **scalars: ops.pi)

    def __init__(
        self, arithmetic: Arithmetic, fine: bool, tolerance: float, spans: Mapping[str, Span]
    ) -> None:
        self.arithmetic = arithmetic
        self.fine = fine
        self.tolerance = tolerance
        self.spans = spans
        self.tape = Tape()
        self.sure: Any = True

    def require(self, condition: Any) -> None:
        self.sure = np.logical_and(self.sure, condition)

    def column(self, name: str) -> Bounded:
        pair = self.tape.input(name, scalar=False), 0.0
        return Bounded(self, pair, span=self.spans.get(name, ANYWHERE)).moderate()

    def lift(self, value: Bounded | Deferred | int) -> Bounded:
        """A scalar that meets an array becomes two inputs of the tape: its head and its tail."""
        if isinstance(value, Bounded):
            return value
        if isinstance(value, int):
            return Bounded(self, (float(value), 0.0), span=(value, value))
        head, tail = (self.tape.input((value, word), scalar=True) for word in (0, 1))
        if value.name:
            number = Bounded(self, (head, 0.0), span=self.spans.get(value.name, ANYWHERE), degree=1)
        else:
            number = self._enter((head, tail), 0.0, Slack(), 0.0, degree=1)
        return replace(number, terms=((value, 1),))

    def reciprocal(self, value: Deferred | int) -> Deferred:
        return defer(value).then(lambda ops, divisor: divisor.reciprocal())

    def firm(self, v: Bounded) -> Bounded:
        """`v` without slack. Unless that is known to be small, it is tested."""
        if v.worst == math.inf:
            allowed = 16 * v.relative
            self.require(v.slack.value() <= allowed * v.size)
            v = replace(v, worst=v.relative + allowed)
        return Bounded(self, v.pair, v.worst, worst=v.worst, span=v.span, degree=v.degree)

    def _enter(self, pair: Pair, relative: float, slack: Slack, worst: float, *, degree: int) -> Bounded:
        error = self.arithmetic.sum_error
        return Bounded(
            self, self.arithmetic.enter(pair), relative + error, slack, worst + error, degree=degree
        )

    @_folds
    def tanh(self, v: Bounded) -> Bounded:
        """tanh never enlarges a relative error."""
        v = self.firm(v)
        relative = self.arithmetic.growth * v.relative + series.TANH_ERROR
        if self.fine:
            return self._enter(series.tanh(v.pair), relative, Slack(), relative, degree=v.degree)
        if self.arithmetic is PLAIN:
            relative += tables.PLAIN_TANH_ERROR
            return self._enter((tables.plain_tanh(v.pair), 0.0), relative, Slack(), relative, degree=v.degree)
        pair, correction = tables.tanh(v.pair)
        slack = Slack.of(abs(correction)) * tables.TANH_CORRECTION_ERROR
        worst = relative + tables.TANH_CORRECTION_SIZE * tables.TANH_CORRECTION_ERROR
        return self._enter(pair, relative, slack, worst, degree=v.degree)

    @_folds
    def log(self, v: Bounded) -> Bounded:
        """log turns a relative error into an absolute one."""
        v = self.firm(v)
        self.require(total(v.pair) > 0)
        pair, own = (
            (series.log(v.pair), series.LOG_ERROR) if self.fine else (tables.log(v.pair), tables.LOG_ERROR)
        )
        return self._enter(pair, 0.0, Slack.of(self.arithmetic.growth * v.relative + own), math.inf, degree=1)

    @_folds
    def softplus(self, v: Bounded) -> Bounded:
        v = self.firm(v)
        self.require(total(v.pair) <= 0)
        slack = Slack.of(SOFTPLUS_GAIN * self.arithmetic.growth * v.relative + series.LOG_ERROR)
        if self.fine:
            return self._enter(series.softplus(v.pair), 0.0, slack, math.inf, degree=1)
        pair, correction = tables.softplus(v.pair)
        slack += (
            Slack.of(tables.SOFTPLUS_ERROR) + Slack.of(abs(correction)) * tables.SOFTPLUS_CORRECTION_ERROR
        )
        return self._enter(pair, 0.0, slack, math.inf, degree=1)

    @_folds
    def exp(self, v: Bounded) -> Bounded:
        """exp turns an absolute error into a relative one. It may underflow, so it must be the last step."""
        allowed = self.tolerance / 6
        value = total(v.pair)
        error = (v.slack + Slack.of(v.size) * v.relative).value()
        self.require(np.logical_or(error <= allowed, value + error < series.LOWEST))
        self.require(value < LARGEST_EXP)
        return Bounded(self, (tables.exp(v.pair), 0.0), tables.EXP_ERROR + allowed, worst=math.inf)
