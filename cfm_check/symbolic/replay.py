"""A refutation in numbers, with the true exp, log and tanh, and beside the spec.

A solver knows those functions only by the facts, so its counterexample may be none. Nothing is called
false until it is seen to be false here.
"""

import random
from collections.abc import Mapping, Sequence
from typing import Any

import sympy
from sympy.core.evalf import PrecisionExhausted

import cfm_spec
from cfm_check.errors import describe
from cfm_check.symbolic.terms import RELATIONS, Arithmetic, Comparison, Magnitude, Term
from cfm_impl import kernels

Point = Mapping[str, float]

# The spec gives 50 digits, so a kernel that is right agrees with it to these.
_DIGITS = 40


class Numbers(Arithmetic):
    """The arithmetic of terms without symbols, where each comparison has an answer."""

    def require(self, condition: bool, fault: str) -> None:
        if not condition:
            raise ArithmeticError(fault)

    def compare(self, left: Any, relation: str, right: Any) -> bool:
        return holds(*super().compare(left, relation, right).cases)

    def terms(self, point: Point) -> dict[str, Term]:
        return {name: Term(self, sympy.Rational(value)) for name, value in point.items()}


def plain_points(names: Sequence[str]) -> list[Point]:
    """Points inside the domain, to try before a solver's: they are easier to read."""
    rng = random.Random(0)
    return [
        {
            name: size / 16 if name in ("t", "s") else rng.choice((size, -size)) / 8
            # Distinct sizes, since a fault can hide where two arguments are equal.
            for name, size in zip(names, rng.sample(range(1, 16), len(names)), strict=True)
        }
        for _ in range(24)
    ]


def value(number: sympy.Expr) -> sympy.Expr:
    """The value of an expression without symbols, to `_DIGITS` digits."""
    return number.replace(Magnitude, sympy.Abs).evalf(_DIGITS)


def holds(comparison: Comparison) -> bool:
    """False only if the numbers show it: two sides that a hundred digits do not tell apart refute nothing."""
    left, relation, right = comparison
    try:
        difference = (left - right).replace(Magnitude, sympy.Abs).evalf(strict=True)
    except PrecisionExhausted:
        return True
    return bool(RELATIONS[relation](sympy.sign(difference), 0))


def in_numbers(comparison: Comparison) -> str:
    left, relation, right = comparison
    return f"{float(value(left))!r} {relation} {float(value(right))!r}"


def written(point: Point) -> str:
    return ", ".join(f"{name}={number!r}" for name, number in point.items())


def public_arguments(point: Point) -> Point:
    """A kernel's arguments under the names that the public functions give them."""
    return {"sigma_min" if name == "s" else name: number for name, number in point.items()}


def against_spec(name: str, point: Point) -> str:
    """A call to paste, with both values, if that kernel and the spec differ at `point`. Otherwise ""."""
    if not hasattr(cfm_spec, name):
        return ""
    public = public_arguments(point)
    try:
        want = sympy.Float(getattr(cfm_spec, name)(**public), _DIGITS + 5)
    except ValueError:  # outside the domain, where the spec has no value
        return ""
    ops = Numbers()
    try:
        got = value(getattr(kernels, name)(ops, **ops.terms(point)).expression)
    except Exception as error:  # a faulty kernel can raise anything
        got, want = describe(error), float(want)
    else:
        if abs(got - want) <= abs(want) / 10 ** (_DIGITS - 2):
            return ""
        if float(got) != float(want):  # otherwise it takes all the digits to show the difference
            got, want = float(got), float(want)
    return f"\ncfm_impl.{name}({written(public)})\n  got  {got!s}\n  want {want!s}"
