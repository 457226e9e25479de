"""The assumed facts, and what z3 is told on their strength, are true."""

import inspect
from fractions import Fraction
from itertools import product

import pytest
import sympy

import cfm_spec
from cfm_check.symbolic import facts
from cfm_check.symbolic.terms import RELATIONS, Arithmetic, Term
from tests.check.proofs.test_provers import attempt

VALUES = [
    Fraction(0),
    *(sign * Fraction(size) for sign in (1, -1) for size in (1e-20, 0.25, 1, 3.7, 19.1, 40)),
]
DIGITS = 120


def spec(name, *args, **kwargs):
    exact = [Fraction(v.p, v.q) if isinstance(v, sympy.Rational) else v for v in args]
    return sympy.Rational(sympy.Float(getattr(cfm_spec, name)(*exact, **kwargs, digits=DIGITS), DIGITS + 5))


class SpecOps(Arithmetic):
    """π, exp, log and tanh as the spec's definitions give them, with nothing of sympy's."""

    def require(self, condition, fault):
        if not true(condition):
            raise ArithmeticError(fault)

    @property
    def pi(self):
        return Term(self, 1 / (2 * spec("conditional_density", 0, 0, x1=0, sigma_min=1) ** 2))

    def exp(self, v):
        plus, minus = (spec("conditional_density", 1, v.expression / 2, x1=x1, sigma_min=1) for x1 in (1, -1))
        return Term(self, plus / minus)

    def log(self, v):
        self.require(v > 0, "no logarithm")
        if v.expression > 1:
            return -self.log(1 / v)
        s = Fraction(v.expression.p, v.expression.q)
        wide, narrow = (spec("conditional_log_density", 1, 0, x1=0, sigma_min=width) for width in (1, s))
        return Term(self, wide - narrow)

    def tanh(self, v):
        return Term(self, spec("posterior_mean", 1, v.expression, a=1, sigma_min=1))


def true(statement):
    return any(
        abs(left - right) <= abs(right) / 10**80 if relation == "==" else RELATIONS[relation](left, right)
        for left, relation, right in statement.cases
    )


def counterexamples(fact):
    ops, count = SpecOps(), len(inspect.signature(fact).parameters) - 1
    values = [v for v in VALUES if v > 0 or fact is not facts.exp_of_log]
    points = product([Term(ops, sympy.Rational(v)) for v in values], repeat=count)
    return [[v.expression for v in point] for point in points if not true(fact(ops, *point))]


@pytest.mark.parametrize("fact", facts.FACTS, ids=lambda fact: fact.__name__)
def test_the_fact_holds_on_the_spec(fact):
    assert counterexamples(fact) == []


def test_a_wrong_fact_would_be_noticed():
    assert counterexamples(lambda ops, v: ops.tanh(v) <= v)
    assert counterexamples(lambda ops, v: ops.tanh(v) == (ops.exp(v) - 1) / (ops.exp(v) + 1))


def test_the_list_is_complete():
    defined = [f for f in vars(facts).values() if inspect.isfunction(f)]
    assert defined == list(facts.FACTS)


IDENTITIES = [
    lambda ops, u, v: (ops.exp(u + v), ops.exp(u) * ops.exp(v)),
    lambda ops, u, v: (ops.exp((u + v) ** 2), ops.exp(u**2 + v**2) * ops.exp(u * v / 3) ** 6),
    lambda ops, u, v: (ops.exp(u / (1 + v**2)) * ops.exp(u * v**2 / (1 + v**2)), ops.exp(u)),
    lambda ops, u, v: (ops.exp(ops.log(1 + u**2) / 2 + v) ** 2, (1 + u**2) * ops.exp(2 * v)),
    lambda ops, u, v: (ops.tanh(u + v), (ops.tanh(u) + ops.tanh(v)) / (1 + ops.tanh(u) * ops.tanh(v))),
    lambda ops, u, v: (ops.exp(abs(u)) + ops.exp(-abs(u)), ops.exp(u) + ops.exp(-u)),
]


@pytest.mark.parametrize("sides", IDENTITIES)
def test_exponentials_are_related_exactly_as_they_should_be(sides):
    def identity(proof, u, v):
        left, right = sides(proof, u, v)
        proof.show(left == right)

    def near_miss(proof, u, v):
        proof.show(sides(proof, u, v)[0] == sides(proof, u + v**2 / 1000, v)[1])

    assert attempt(identity).status == "passed"
    assert attempt(near_miss).status == "failed"


def test_the_facts_of_one_sign_do_not_bind_the_other():
    # For x ≥ 0 the exponent is 1/(1 + x), which is undefined at x = −1. That must not excuse x = −1.
    check = attempt(lambda proof, x: proof.show((x != -1) | (proof.exp(1 / (1 + abs(x))) < 0)))
    assert check.status == "failed"
