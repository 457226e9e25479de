"""Exact real numbers held as sympy expressions, the `ops` that go with them, and statements about them."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import sympy

RELATIONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Undecided(Exception):
    """Neither a proof nor a counterexample was found."""


class Magnitude(sympy.Function):
    """|v| for a real v. sympy's own `Abs` takes v for complex, and rewrites it in terms of its parts."""


class Comparison(NamedTuple):
    left: sympy.Expr
    relation: str
    right: sympy.Expr


@dataclass(frozen=True)
class Statement:
    """At least one of these comparisons holds. `|` joins two statements."""

    cases: tuple[Comparison, ...]

    def __or__(self, other: Statement) -> Statement:
        return Statement(self.cases + other.cases)

    def __bool__(self) -> NoReturn:
        # Otherwise `0 <= t <= 1` would silently mean `t <= 1`.
        raise TypeError("a statement about symbols is neither true nor false, so nothing can branch on it")

    def where(self, values: dict[sympy.Expr, sympy.Expr]) -> Statement:
        """The same statement with `values` put in."""
        return Statement(
            tuple(
                Comparison(a.xreplace(values), relation, b.xreplace(values)) for a, relation, b in self.cases
            )
        )

    def atoms(self, *kinds: type) -> list[sympy.Expr]:
        """The subexpressions of those kinds, the smallest first."""
        return list(sympy.ordered(sympy.Tuple(*((a, b) for a, _, b in self.cases)).atoms(*kinds)))


class Term:
    """A `Real` whose operators build an expression."""

    def __init__(self, ops: Arithmetic, expression: sympy.Expr):
        self.ops = ops
        self.expression = expression

    def __add__(self, other: Any) -> Term:
        return self.ops.apply(operator.add, self, other)

    def __sub__(self, other: Any) -> Term:
        return self.ops.apply(operator.sub, self, other)

    def __rsub__(self, other: Any) -> Term:
        return self.ops.apply(operator.sub, other, self)

    def __mul__(self, other: Any) -> Term:
        return self.ops.apply(operator.mul, self, other)

    def __truediv__(self, other: Any) -> Term:
        return self.ops.divide(self, other)

    def __rtruediv__(self, other: Any) -> Term:
        return self.ops.divide(other, self)

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> Term:
        if not isinstance(exponent, int) or exponent < 0:
            raise TypeError("an exponent must be a natural number")
        return self.ops.apply(operator.pow, self, exponent)

    def __neg__(self) -> Term:
        return self.ops.apply(operator.neg, self)

    def __abs__(self) -> Term:
        return self.ops.apply(Magnitude, self)

    def __eq__(self, other: object) -> Any:
        return self.ops.compare(self, "==", other)

    def __ne__(self, other: object) -> Any:
        return self.ops.compare(self, "!=", other)

    def __lt__(self, other: Term | int) -> Any:
        return self.ops.compare(self, "<", other)

    def __le__(self, other: Term | int) -> Any:
        return self.ops.compare(self, "<=", other)

    def __gt__(self, other: Term | int) -> Any:
        return self.ops.compare(self, ">", other)

    def __ge__(self, other: Term | int) -> Any:
        return self.ops.compare(self, ">=", other)

    def __bool__(self) -> bool:
        return bool(self != 0)


class Arithmetic(ABC):
    """The `Ops` of terms. A subclass says how the conditions for a term to be defined are established."""

    @abstractmethod
    def require(self, condition: Any, fault: str) -> None:
        """Return only if `condition` holds. `fault` says what it means when it does not."""

    def apply(self, function: Callable[..., sympy.Expr], *values: Term | int) -> Term:
        return Term(self, function(*map(_expression, values)))

    def compare(self, left: Any, relation: str, right: Any) -> Any:
        return Statement((Comparison(_expression(left), relation, _expression(right)),))

    def divide(self, dividend: Term | int, divisor: Term | int) -> Term:
        # Asked first, because sympy would cancel v/v and leave no trace of the division.
        self.require(self.compare(divisor, "!=", 0), "a divisor is zero")
        return self.apply(operator.truediv, dividend, divisor)

    @property
    def pi(self) -> Term:
        return Term(self, sympy.pi)

    def exp(self, v: Any, /) -> Term:
        return self.apply(sympy.exp, v)

    def tanh(self, v: Any, /) -> Term:
        return self.apply(sympy.tanh, v)

    def log(self, v: Any, /) -> Term:
        self.require(self.compare(v, ">", 0), "the argument of log is not positive")
        return self.apply(sympy.log, v)

    def softplus(self, v: Any, /) -> Term:
        self.require(self.compare(v, "<=", 0), "the argument of softplus is positive")
        return self.apply(sympy.log, 1 + self.exp(v))


def _expression(value: Term | float) -> sympy.Expr:
    return value.expression if isinstance(value, Term) else sympy.Rational(value)
