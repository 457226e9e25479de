"""The prover for theorems over the reals."""

import inspect
from collections.abc import Callable
from typing import Any

import sympy
import z3

from cfm_check.proofs.registry import Refuted
from cfm_check.symbolic import replay
from cfm_check.symbolic.facts import FACTS
from cfm_check.symbolic.polynomials import encode, solver, to_float
from cfm_check.symbolic.replay import Point
from cfm_check.symbolic.terms import Arithmetic, Statement, Term, Undecided
from cfm_impl import kernels

_TRUSTED = (
    "z3 decides polynomial statements rightly.",
    "sympy rewrites, differentiates and integrates rightly.",
    "The numeric ops and their rounding follow the real arithmetic: that is observed, not proved.",
)
_FACTS = [f"The fact that {fact.__doc__}." for fact in FACTS]


class Proof(Arithmetic):
    """Proves each step as it is stated, for all values of the variables that meet the hypotheses so far.

    It is also the kernels' `ops`, so each divisor is proved nonzero at the moment of dividing.
    """

    suffix = ""

    def __init__(self) -> None:
        self.trusted = list(_TRUSTED)
        self.shown = 0
        self._context = z3.Context()  # its own, so that z3's search does not depend on earlier proofs
        self._names: list[str] = []
        self._hypotheses: list[Statement] = []
        self._calls: list[tuple[str, dict[str, Term]]] = []
        self._required: set[Statement] = set()

    def variable(self, name: str) -> Term:
        """Any real number, except that t and s lie in [0, 1]."""
        self._names.append(name)
        v = Term(self, sympy.Symbol(name))
        if name in ("t", "s"):
            self._hypotheses += [v >= 0, v <= 1]
        return v

    def assume(self, *hypotheses: Statement) -> None:
        """Narrow the rest of the theorem."""
        self._hypotheses += hypotheses

    def show(self, *statements: Statement, given: Statement | None = None) -> None:
        """Prove the statements, wherever `given` holds."""
        hypotheses = self._hypotheses if given is None else [*self._hypotheses, given]
        for statement in statements:
            self._prove(statement, hypotheses, "false")
            # From hypotheses that contradict each other or the facts, anything follows.
            if self._ask([*hypotheses, statement]).check() != z3.sat:
                raise Undecided("the hypotheses were not shown to be satisfiable")
            self.shown += 1

    def rewrite(self, term: Term, *, to: Term) -> Term:
        """Prove the two equal, and go on with the form that calculus can work on."""
        self.show(term == to)
        return to

    def require(self, condition: Statement, fault: str) -> None:
        if condition not in self._required:  # hypotheses only grow, so what is proved stays proved
            self._prove(condition, self._hypotheses, fault)
            self._required.add(condition)

    def run(self, name: str, *positional: Term | int, **keywords: Term | int) -> Term:
        """The term that the kernel of that name gives."""
        kernel = getattr(kernels, name)
        given = inspect.signature(kernel).bind(self, *positional, **keywords).arguments
        arguments = {key: self.apply(sympy.S, v) for key, v in given.items() if v is not self}
        self._calls.append((name, arguments))
        return kernel(self, **arguments)

    def _prove(self, statement: Statement, hypotheses: list[Statement], fault: str) -> None:
        if statement.atoms(sympy.exp, sympy.log, sympy.tanh):
            self.trusted += [fact for fact in _FACTS if fact not in self.trusted]
        query = self._ask(hypotheses, but_not=statement)
        answer = query.check()
        if answer == z3.unsat:
            return
        points = list(replay.plain_points(self._names))
        if answer == z3.sat:
            model = query.model()
            points.append(
                {name: to_float(model.eval(z3.Real(name, self._context), True)) for name in self._names}
            )
        for point in points:
            self._replay(statement, hypotheses, fault, point)
        if answer == z3.sat:
            raise Undecided("the facts do not imply a step, yet no numbers were found that refute it")
        raise Undecided(f"z3 gave up on a step: {query.reason_unknown()}")

    def _ask(self, statements: list[Statement], but_not: Statement | None = None) -> z3.Solver:
        """A solver that looks for values at which the statements hold, and `but_not` fails."""
        formulas = [part for formula, facts in map(encode, statements) for part in (formula, *facts)]
        if but_not is not None:
            formula, facts = encode(but_not)
            formulas += [z3.Not(formula), *facts]
        query = solver(self._context)
        query.add(z3.And(formulas).translate(self._context))
        return query

    def _replay(self, statement: Statement, hypotheses: list[Statement], fault: str, point: Point) -> None:
        """Raise `Refuted` if `point` meets the hypotheses and the statement is false there."""
        values = {sympy.Symbol(name): sympy.Rational(number) for name, number in point.items()}

        def holds(claimed: Statement) -> bool:
            return any(map(replay.holds, claimed.where(values).cases))

        if not all(map(holds, hypotheses)) or holds(statement):
            return
        numbers = " or ".join(map(replay.in_numbers, statement.where(values).cases))
        verdicts = (
            replay.against_spec(
                name,
                {key: float(replay.value(v.expression.xreplace(values))) for key, v in arguments.items()},
            )
            for name, arguments in self._calls
        )
        blame = next(filter(None, verdicts), "\nno kernel that it calls differs from the spec there")
        raise Refuted(f"{fault} at {replay.written(point)}: it needs {numbers}{blame}")


class _Kernels:
    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *positional, s, **keywords: s.ops.run(name, *positional, s=s, **keywords)


# k.sigma(t, s=s) is cfm_impl.kernels.sigma(ops, t, s=s), with the proof that s belongs to as its ops.
k = _Kernels()
