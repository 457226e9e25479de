"""All that z3 is told about π, exp, log and tanh.

Contracts and proofs assume these facts, and the tests hold each against the spec. Each is true for all real
u and v at which it is defined. The two about exp of a sum and of a log are how `polynomials` names its
unknowns; the others are handed to z3 at each argument that occurs.
"""

from collections.abc import Callable

from cfm_check.symbolic.terms import Arithmetic, Statement, Term


def pi_is_positive(ops: Arithmetic) -> Statement:
    """π > 0"""
    return ops.pi > 0


def exp_is_positive(ops: Arithmetic, v: Term) -> Statement:
    """exp v > 0"""
    return ops.exp(v) > 0


def exp_crosses_one(ops: Arithmetic, v: Term) -> Statement:
    """v(exp v − 1) > 0 unless v = 0"""
    return (v == 0) | (v * (ops.exp(v) - 1) > 0)


def exp_of_zero(ops: Arithmetic, v: Term) -> Statement:
    """exp 0 = 1"""
    return (v != 0) | (ops.exp(v) == 1)


def exp_of_sum(ops: Arithmetic, u: Term, v: Term) -> Statement:
    """exp(u + v) = exp u · exp v"""
    return ops.exp(u + v) == ops.exp(u) * ops.exp(v)


def exp_of_log(ops: Arithmetic, v: Term) -> Statement:
    """exp(log v) = v for v > 0"""
    return ops.exp(ops.log(v)) == v


def tanh_by_exp(ops: Arithmetic, v: Term) -> Statement:
    """tanh v = (exp 2v − 1)/(exp 2v + 1)"""
    return ops.tanh(v) == (ops.exp(2 * v) - 1) / (ops.exp(2 * v) + 1)


def tanh_contracts(ops: Arithmetic, v: Term) -> Statement:
    """|tanh v| ≤ |v|"""
    return ops.tanh(v) ** 2 <= v**2


FACTS: tuple[Callable[..., Statement], ...] = (
    pi_is_positive,
    exp_is_positive,
    exp_crosses_one,
    exp_of_zero,
    exp_of_sum,
    exp_of_log,
    tanh_by_exp,
    tanh_contracts,
)
