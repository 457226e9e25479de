"""The scalar part of a formula. It is put off while the rest is recorded, and computed at each call."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partialmethod
from typing import Any

from cfm_impl.ladder.exact import Ball


@dataclass(frozen=True, eq=False)
class Deferred:
    """`formula(ops, **scalars)` gives this number. `name` is set if it is simply one of the scalars."""

    formula: Callable[..., Any]
    name: str | None = None

    def then(self, function: Callable[[Any, Any], Any]) -> Deferred:
        """`function(ops, self)`."""
        return Deferred(lambda ops, **scalars: function(ops, self.formula(ops, **scalars)))

    def __neg__(self) -> Deferred:
        return self.then(lambda ops, value: -value)

    def __abs__(self) -> Deferred:
        return self.then(lambda ops, value: abs(value))

    def _combine(self, operation: Callable[[Any, Any], Any], other: Any) -> Deferred:
        if not isinstance(other, Deferred | int):
            return NotImplemented
        mine, theirs = self.formula, defer(other).formula
        return Deferred(lambda ops, **scalars: operation(mine(ops, **scalars), theirs(ops, **scalars)))

    __add__ = __radd__ = partialmethod(_combine, operator.add)
    __mul__ = __rmul__ = partialmethod(_combine, operator.mul)
    __sub__ = partialmethod(_combine, operator.sub)
    __rsub__ = partialmethod(_combine, lambda a, b: b - a)
    __truediv__ = partialmethod(_combine, operator.truediv)


def scalar(name: str) -> Deferred:
    return Deferred(lambda ops, **scalars: scalars[name], name)


def defer(value: Deferred | int) -> Deferred:
    return value if isinstance(value, Deferred) else Deferred(lambda ops, **scalars: Ball(value))
