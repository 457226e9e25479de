"""The prover for theorems over the reals."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

import sympy
import z3

from cfm_check.proofs.registry import Refuted
from cfm_check.symbolic import replay
from cfm_check.symbolic.facts import FACTS
from cfm_check.symbolic.polynomials import encode, solve, to_float
from cfm_check.symbolic.replay import Point
from cfm_check.symbolic.terms import Arithmetic, Magnitude, Statement, Term, Undecided
from cfm_impl import kernels

_TRUSTED = (
    "z3 decides polynomial statements rightly, and cfm_check.symbolic states them rightly.",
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
        self._context = z3.Context()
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
        # From hypotheses that contradict each other, anything follows.
        _, witnesses = self._solve(hypotheses)
        if not any(_hold(hypotheses, point) for point in witnesses + replay.plain_points(self._names)):
            raise Undecided("the hypotheses were not shown to be satisfiable")
        for statement in statements:
            self._prove(statement, hypotheses, "false")
            self.shown += 1

    def rewrite(self, term: Term, *, to: Term) -> Term:
        """Prove the two equal, and go on with the form that calculus can work on."""
        self.show(term == to)
        return to

    def apply(self, function: Callable[..., sympy.Expr], *values: Term | int) -> Term:
        if function in (sympy.exp, sympy.log, sympy.tanh):
            self.trusted += [fact for fact in _FACTS if fact not in self.trusted]
        if function is Magnitude:  # calculus cannot pass one, so a needless one goes
            (v,) = values
            can_be_negative, _ = self._solve([*self._hypotheses, self.compare(v, "<", 0)])
            function = sympy.Id if can_be_negative == z3.unsat else Magnitude
        return super().apply(function, *values)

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
        def replay_at(points: Iterable[Point]) -> None:
            for point in points:
                if _hold(hypotheses, point) and not _hold([statement], point):
                    numbers = " or ".join(map(replay.in_numbers, statement.where(_exact(point)).cases))
                    raise Refuted(
                        f"{fault} at {replay.written(point)}: it needs {numbers}{self._blame(point)}"
                    )

        # A faulty kernel's terms can keep z3 busy up to its limit, and most faults show at any point.
        plain = replay.plain_points(self._names)
        replay_at(plain[:1])
        answer, suspects = self._solve(hypotheses, but_not=statement)
        if answer == z3.unsat:
            return
        replay_at(plain + suspects)
        if answer == z3.sat:
            raise Undecided("the facts do not imply a step, yet no numbers were found that refute it")
        raise Undecided("z3 could not settle a step")

    def _solve(
        self, statements: list[Statement], but_not: Statement | None = None
    ) -> tuple[z3.CheckSatResult, list[Point]]:
        """Whether the statements can all hold while `but_not` fails, and z3's point if they can."""
        try:
            formulas = [part for formula, facts in map(encode, statements) for part in (formula, *facts)]
            if but_not is not None:
                formula, facts = encode(but_not)
                formulas += [z3.Not(formula), *facts]
        except Undecided:
            return z3.unknown, []
        answer, model = solve(formulas, self._context)
        if model is None:
            return answer, []
        return answer, [{name: to_float(model.eval(z3.Real(name), True)) for name in self._names}]

    def _blame(self, point: Point) -> str:
        """The first of the theorem's calls at which a kernel and the spec differ."""
        for name, arguments in self._calls:
            call = {
                key: float(replay.value(v.expression.xreplace(_exact(point)))) for key, v in arguments.items()
            }
            if difference := replay.against_spec(name, call):
                return difference
        return "\nno kernel that it calls differs from the spec there"


def _exact(point: Point) -> dict[sympy.Expr, sympy.Expr]:
    return {sympy.Symbol(name): sympy.Rational(number) for name, number in point.items()}


def _hold(statements: list[Statement], point: Point) -> bool:
    return all(any(map(replay.holds, statement.where(_exact(point)).cases)) for statement in statements)


class _Kernels:
    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *positional, s, **keywords: s.ops.run(name, *positional, s=s, **keywords)


# k.sigma(t, s=s) is cfm_impl.kernels.sigma(ops, t, s=s), with the proof that s belongs to as its ops.
k = _Kernels()
