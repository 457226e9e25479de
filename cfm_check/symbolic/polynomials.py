"""Statements about terms as statements about polynomials, which z3 decides.

Each exponential or logarithm becomes an unknown, bound only by the facts. The true values satisfy the
facts, so what z3 proves is true. What it refutes need not be false: see `replay`.
"""

import functools
import operator
from typing import Any, NamedTuple

import sympy
import z3
from sympy.polys.fields import sfield

from cfm_check.symbolic import facts
from cfm_check.symbolic.terms import RELATIONS, Arithmetic, Comparison, Magnitude, Statement, Term, Undecided

# z3 counts its own steps, so this limit falls at the same point on any machine, however loaded. The
# shipped kernels need about a quarter of it.
STEPS = 1_500_000
# Arithmetic on huge numbers is one step, so the clock stops what the count does not. They need 0.1 s.
SECONDS = 6


class Encoded(NamedTuple):
    formula: z3.BoolRef
    facts: tuple[z3.BoolRef, ...]


def solve(formulas: list[z3.BoolRef], context: z3.Context) -> tuple[z3.CheckSatResult, z3.ModelRef | None]:
    """Whether the formulas can all hold, and a model if they can.

    z3's search depends on all that `context` has seen, so a verdict that must repeat needs its own.
    """
    question = z3.And(formulas).translate(context)
    # nlsat is complete, but can lose its way among facts that do not matter, which the general solver skips.
    for method in ("qfnra-nlsat", "smt"):
        solver = z3.Tactic(method, context).solver()
        # Left to itself, z3 would answer Ctrl-C with "unknown" and let the run go on.
        solver.set(rlimit=STEPS, timeout=1000 * SECONDS, ctrl_c=False)
        solver.add(question)
        if (answer := solver.check()) != z3.unknown:
            break
    return answer, solver.model().translate(z3.main_ctx()) if answer == z3.sat else None


def to_float(number: z3.ArithRef) -> float:
    """A value in one of z3's models, which may be an irrational root."""
    return float((number.approx() if z3.is_algebraic_value(number) else number).as_fraction())


@functools.lru_cache(maxsize=1024)
def encode(statement: Statement) -> Encoded:
    """The statement as a formula, and the facts about its unknowns. Its terms must be defined."""
    if magnitudes := statement.atoms(Magnitude):
        return _by_sign(statement, magnitudes[0])
    unknowns = _Unknowns()
    formula = unknowns.formula(statement)
    # A lone exponential may be a tanh written out. On each of many, that bound would overwhelm z3.
    if len(exponentials := statement.atoms(sympy.exp)) == 1:
        half = Term(unknowns, exponentials[0].exp / 2)
        unknowns.facts.append(unknowns.formula(facts.tanh_contracts(unknowns, half)))
    return Encoded(formula, tuple(unknowns.facts))


def _by_sign(statement: Statement, magnitude: Magnitude) -> Encoded:
    (v,) = magnitude.args
    negative = encode(Statement((Comparison(v, "<", sympy.S.Zero),)))
    below, above = (encode(statement.where({magnitude: value})) for value in (-v, v))
    return Encoded(
        z3.If(negative.formula, below.formula, above.formula),
        (*negative.facts, z3.If(negative.formula, z3.And(below.facts), z3.And(above.facts))),
    )


class _Unknowns(Arithmetic):
    """Names the exponentials, logarithms and roots of one statement, and gathers the facts about them."""

    def __init__(self) -> None:
        self.facts: list[z3.BoolRef] = []
        self._named: dict[sympy.Expr, sympy.Expr] = {}
        # v ↦ exp v. No v here is a rational combination of the others.
        self._basis: dict[sympy.Expr, sympy.Expr] = {}

    def require(self, condition: Any, fault: str) -> None:
        """The facts are stated only at terms that are defined."""

    def formula(self, statement: Statement) -> z3.BoolRef:
        cases = []
        for left, relation, right in statement.cases:
            top, bottom = map(_polynomial, self._rational(self._algebraic(left - right)).as_numer_denom())
            cases.append(RELATIONS[relation](top if relation in ("==", "!=") else top * bottom, 0))
        return z3.Or(cases)

    def _algebraic(self, term: sympy.Expr) -> sympy.Expr:
        """The term with unknowns for π, exp, log and tanh."""
        if term not in self._named:
            self._named[term], known = self._name(term)
            self.facts += [self.formula(fact) for fact in known]
        return self._named[term]

    def _name(self, term: sympy.Expr) -> tuple[sympy.Expr, list[Statement]]:
        parts = [self._algebraic(part) for part in term.args]
        if term is sympy.pi:
            return sympy.Symbol("π"), [facts.pi_is_positive(self)]
        if isinstance(term, sympy.exp):
            return self._exp(*parts), self._about_exp(*term.args)
        if isinstance(term, sympy.log):
            return self._log(*parts), self._about_exp(term)
        if isinstance(term, sympy.tanh):
            v = Term(self, *term.args)
            (definition,) = facts.tanh_by_exp(self, v).cases
            return self._algebraic(definition.right), [facts.tanh_contracts(self, v)]
        return term.func(*parts) if parts else term, []

    def _about_exp(self, v: sympy.Expr) -> list[Statement]:
        known = (facts.exp_is_positive, facts.exp_crosses_one, facts.exp_of_zero)
        return [fact(self, Term(self, v)) for fact in known]

    def _exp(self, v: sympy.Expr) -> sympy.Expr:
        """By `exp_of_sum`, exp(Σ cᵢvᵢ) = Π (exp vᵢ)^cᵢ. Only what is no such sum needs a new unknown."""
        weights = _combination(v, list(self._basis))
        if weights is None:
            return self._basis.setdefault(v, sympy.Symbol(f"exp({v})"))
        return sympy.Mul(*map(operator.pow, self._basis.values(), weights))

    def _log(self, v: sympy.Expr) -> sympy.Expr:
        """By `exp_of_log`, this unknown's exponential is known."""
        unknown = sympy.Symbol(f"log({sympy.cancel(v)})")
        self._basis[unknown] = v
        return unknown

    def _rational(self, term: sympy.Expr) -> sympy.Expr:
        """The term with unknowns for its roots."""
        return term.replace(lambda part: part.is_Pow and part.exp.is_Rational and part.exp.q > 1, self._root)

    def _root(self, power: sympy.Pow) -> sympy.Expr:
        root = sympy.Symbol(f"({power.base})^(1/{power.exp.q})")
        if root not in self._named:
            self._named[root] = root
            r, base = Term(self, root), Term(self, power.base)
            self.facts += [self.formula(r > 0), self.formula((base <= 0) | (r**power.exp.q == base))]
        return root**power.exp.p


def _combination(v: sympy.Expr, basis: list[sympy.Expr]) -> list[sympy.Rational] | None:
    """The rational numbers cᵢ with v = Σ cᵢ·basisᵢ identically, if there are any."""
    _, fractions = sfield([*basis, -v], domain=sympy.QQ)
    common = functools.reduce(lambda a, b: a.lcm(b), (f.denom for f in fractions))
    tops = [f.numer * common.exquo(f.denom) for f in fractions]
    monomials = sorted(set().union(*tops))
    rows = sympy.Matrix(len(monomials), len(tops), [top.get(m, 0) for m in monomials for top in tops])
    return next((list(null[:-1, 0] / null[-1]) for null in rows.nullspace() if null[-1]), None)


@functools.lru_cache(maxsize=4096)
def _polynomial(term: sympy.Expr) -> z3.ArithRef:
    if term.is_Rational:
        return z3.RealVal(str(term))
    if term.is_Symbol:
        return z3.Real(term.name)
    if term.is_Add or term.is_Mul:
        return (z3.Sum if term.is_Add else z3.Product)([_polynomial(part) for part in term.args])
    if term.is_Pow and term.exp.is_Integer and term.exp > 0:
        return z3.Product([_polynomial(term.base)] * int(term.exp))
    raise Undecided(f"{term} is not a polynomial")
