"""The scalar part of a formula. It is put off while the rest is recorded, and computed at each call."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cfm_impl.ladder.exact import Ball


def _operator(combine: Callable[[Any, Any], Any]) -> Any:
    def method(self: Deferred, other: Any) -> Deferred:
        if not isinstance(other, Deferred | int):
            return NotImplemented
        formula = defer(other).formula
        return Deferred(lambda ops, **scalars: combine(self.formula(ops, **scalars), formula(ops, **scalars)))

    return method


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

    __add__ = __radd__ = _operator(operator.add)
    __mul__ = __rmul__ = _operator(operator.mul)
    __sub__ = _operator(operator.sub)
    __rsub__ = _operator(lambda a, b: b - a)
    __truediv__ = _operator(operator.truediv)


def scalar(name: str) -> Deferred:
    return Deferred(lambda ops, **scalars: scalars[name], name)


def defer(value: Deferred | int) -> Deferred:
    return value if isinstance(value, Deferred) else Deferred(lambda ops, **scalars: Ball(value))
