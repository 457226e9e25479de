"""Teaches CrossHair that a `Real` is an exact real number. Importing this registers it.

With floats CrossHair confirms no contract of a kernel, and over floats most of them are false. This
module uses CrossHair's internals, which is why its version is bounded.
"""

from collections.abc import Callable
from typing import Any, Self

import sympy
import z3
from crosshair import smt
from crosshair.core import SymbolicFactory, register_type
from crosshair.enforce import EnforcedConditions
from crosshair.libimpl.builtinslib import SymbolicBool
from crosshair.statespace import context_statespace
from crosshair.tracers import NoTracing
from crosshair.util import CrosshairUnsupported, UnknownSatisfiability

from cfm_check.symbolic import replay
from cfm_check.symbolic.polynomials import encode, solve
from cfm_check.symbolic.terms import Arithmetic, Term, Undecided
from cfm_impl.ops import Ops, Real


class _Real(Term):
    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __ch_deep_realize__(self, memo: object) -> float:
        """The number that stands for this term in a counterexample."""
        space = context_statespace()
        symbols = sympy.ordered(self.expression.free_symbols)
        values = {v: sympy.Rational(space.find_model_value(z3.Real(v.name))) for v in symbols}
        return complex(replay.value(self.expression.xreplace(values))).real  # NaN where it is undefined


class _Ops(Arithmetic):
    """A comparison is a branch for CrossHair to explore. An undefined term raises on its branch."""

    def require(self, condition: Any, fault: str) -> None:
        if not condition:
            raise ArithmeticError(fault)

    def apply(self, function: Callable[..., sympy.Expr], *values: Term | int) -> Term:
        with NoTracing():
            return _Real(self, super().apply(function, *values).expression)

    def compare(self, left: Any, relation: str, right: Any) -> SymbolicBool:
        with NoTracing():
            try:
                formula, facts = encode(super().compare(left, relation, right))
            except Undecided as reason:
                raise CrosshairUnsupported(str(reason)) from reason
            space = context_statespace()
            for fact in facts:
                space.add(fact)
            # Facts that contradicted each other would confirm anything.
            if space.witness() is None:
                raise CrosshairUnsupported("the facts contradict each other")
            return SymbolicBool(formula)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    __ch_deep_realize__ = __deepcopy__

    def __repr__(self) -> str:
        return "ops"


class _Solver(smt.Solver):
    """CrossHair's own solver is incomplete for polynomials, and its limit is the clock."""

    def __init__(self) -> None:
        super().__init__()
        self._context = z3.Context()

    def is_sat(self, *assumptions: z3.BoolRef) -> bool:
        answer, self._model = solve([*self.assertions(), *assumptions], self._context)
        if answer == z3.unknown:
            raise UnknownSatisfiability
        return answer == z3.sat

    def model(self) -> z3.ModelRef:
        return self._model


def _fresh_ops(factory: SymbolicFactory) -> _Ops:
    """Called first on each path, since `ops` is a kernel's first parameter."""
    assert not factory.space.solver.assertions()
    factory.space.solver = _Solver()
    return _Ops()


register_type(Ops, _fresh_ops)
register_type(Real, lambda factory: _Real(_Ops(), sympy.Symbol(factory.varname)))

# CrossHair would assume a callee's contract, and so confirm the callers of a broken kernel. Run callees.
EnforcedConditions.trace_call = lambda *_: None  # type: ignore[method-assign]
