"""The prover for theorems in IEEE arithmetic, where each operation rounds to the nearest float."""

import numpy as np
import z3

import cfm_spec
from cfm_check.proofs.registry import Refuted
from cfm_check.symbolic import replay
from cfm_check.symbolic.terms import Undecided
from cfm_impl import kernels

# Counted in z3's own steps, as for polynomials. The hardest theorem takes about a sixth of them.
STEPS = 50_000_000


class FloatProof:
    """Proves each step for all finite floats of one dtype that meet the hypotheses, bit by bit."""

    def __init__(self, dtype: str):
        self.suffix = f" in {dtype}"
        self.trusted = [
            "z3 decides floating-point statements rightly.",
            "A float theorem is about a kernel run in that one format; cfm_impl runs it in finer ones.",
        ]
        self.shown = 0
        self._format = np.finfo(dtype)
        self._sort = z3.FPSort(self._format.nexp, self._format.nmant + 1, z3.Context())
        self._variables: dict[str, z3.FPRef] = {}
        self._hypotheses: list[z3.BoolRef] = []
        self._calls: list[tuple[str, dict[str, z3.FPRef], z3.FPRef]] = []

    def variable(self, name: str) -> z3.FPRef:
        """Any finite float, except that t and s lie in [0, 1]."""
        v = self._variables[name] = z3.FP(name, self._sort)
        largest = float(self._format.max)
        self._hypotheses += [v >= 0, v <= 1] if name in ("t", "s") else [v >= -largest, v <= largest]
        return v

    def assume(self, *hypotheses: z3.BoolRef) -> None:
        """Narrow the rest of the theorem."""
        self._hypotheses += hypotheses

    def run(self, name: str, **given: z3.FPRef | int) -> z3.FPRef:
        """The float that the kernel of that name gives. z3 has no exp or tanh, so it gets no `ops`."""
        arguments = {
            key: v if z3.is_fp(v) else z3.FPVal(v, self._sort, ctx=self._sort.ctx) for key, v in given.items()
        }
        result = getattr(kernels, name)(None, **arguments)
        self._calls.append((name, arguments, result))
        return result

    def show(self, statement: z3.BoolRef) -> None:
        if self._ask().check() != z3.sat:
            raise Undecided("the hypotheses were not shown to be satisfiable")
        query = self._ask(z3.Not(statement))
        answer = query.check()
        if answer == z3.sat:
            raise Refuted(self._in_numbers(query.model()))
        if answer != z3.unsat:
            raise Undecided(f"z3 gave up on a step: {query.reason_unknown()}")
        self.shown += 1

    def _ask(self, *formulas: z3.BoolRef) -> z3.Solver:
        query = z3.Tactic("qffp", self._sort.ctx).solver()
        query.set(rlimit=STEPS, ctrl_c=False)
        query.add(*self._hypotheses, *formulas)
        return query

    def _in_numbers(self, model: z3.ModelRef) -> str:
        """The last call at the model's floats. The theory is exact, so its counterexamples are real."""

        def number(v: z3.FPRef) -> float:
            if z3.is_true(model.eval(z3.fpIsNaN(v, v.ctx), True)):
                return np.nan
            bits = model.eval(z3.fpToIEEEBV(v, v.ctx), True).as_long()
            return float(np.array(bits, f"uint{self._format.bits}").view(self._format.dtype))

        name, arguments, result = self._calls[-1]
        point = replay.public_arguments({key: number(v) for key, v in arguments.items()})
        return (
            f"false at {name}({replay.written(point)})\n"
            f"  got  {number(result)!r}{self.suffix}\n  want {float(getattr(cfm_spec, name)(**point))!r}"
        )
