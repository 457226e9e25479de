"""Each function agrees with the spec, on scalars and on every mix of scalars and arrays."""

import math
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from hypothesis import strategies as st

import cfm_impl
import cfm_spec
from cfm_check import textbook
from cfm_check.floats import FORMATS
from cfm_check.properties.points import points, shrunk
from cfm_check.properties.readings import SPEC_DIGITS, in_domain
from cfm_check.properties.search import Outcome, require_testable
from cfm_check.properties.trial import PROPERTIES, Finding, Property, Trial
from cfm_check.regions import REGIONS, Point, sample
from cfm_check.rounding import BOX, explained, in_box
from cfm_check.subject import FUNCTIONS, PROBE, USUAL_ARRAYS, pasteable
from cfm_check.ulp import is_wrong, ulp_error

# An array holds a case this many times, between harmless values: enough that a fast path takes it.
COPIES = 20
# Points of each region that are screened: for code that takes arrays, and for code that does not.
SCREENED = {True: 2000, False: 100}


class Agreement:
    """One function against the spec, with the worst error seen so far."""

    def __init__(self, function: str, trial: Trial) -> None:
        self.function, self.trial, self.subject, self.dtype = function, trial, trial.subject, trial.dtype
        self.budget = trial.subject.budget(trial.dtype, trial.max_ulp)
        self.tested: set[tuple[float, ...]] = set()
        self.worst_ulp, self.worst_call = 0.0, ""

    def mixes(self) -> list[tuple[str, ...]]:
        """The sets of arguments to pass as arrays: all for `cfm_impl`, else the usual ones that it takes."""
        names = FUNCTIONS[self.function]
        if self.subject.code is cfm_impl:
            return [mix for size in range(len(names)) for mix in combinations(names, size + 1)]
        usual = dict.fromkeys(tuple(name for name in names if name in mix) for mix in USUAL_ARRAYS)
        return [mix for mix in usual if mix and self.subject.takes_arrays(self.function, mix, self.dtype)]

    def test(self, point: Point, mix: tuple[str, ...]) -> None:
        """The function is right at `point`, alone and with the arguments in `mix` as arrays."""
        alone = point.arguments(self.function)
        require_testable(tuple(alone.values()) not in self.tested and in_domain(alone))
        require_testable(self.budget is not None or in_box(alone, self.dtype))
        pair = [alone, alone | {name: PROBE[name] for name in mix}] if mix else [alone]
        wants = [getattr(cfm_spec, self.function)(**at, digits=SPEC_DIGITS) for at in pair]
        for at, want in zip(pair, wants, strict=True):
            self.judge(self.subject.at(self.function, at, self.dtype), want, at, passed=at)
        if mix:
            arrays = alone | {name: np.array([at[name] for at in pair] * COPIES) for name in mix}
            results = self.subject.on_arrays(self.function, arrays, self.dtype).tolist()
            # Copies that got the same result need judging only once.
            for index in {(i % 2, repr(got)): i for i, got in reversed([*enumerate(results)])}.values():
                self.judge(
                    results[index], wants[index % 2], pair[index % 2], passed=arrays, index=f"[{index}]"
                )
        self.tested.add(tuple(alone.values()))

    def judge(
        self, got: float, want: Any, at: dict[str, float], *, passed: dict[str, Any], index: str = ""
    ) -> None:
        """Judge the result for the point `at`, which came from a call with the arguments `passed`."""
        error, nearest = ulp_error(got, want, self.dtype), FORMATS["float64"].nearest(want)
        # A few ULP are far less than rounding explains, and `is_wrong` takes time.
        if error > 4 and is_wrong(self.function, at, got, nearest, self.dtype):
            allowed = explained(self.function, at, self.dtype)
            off = f"off by {abs(got - nearest):.2g}" if math.isfinite(got) else "not finite"
            verdict = f"wrong: {off}, allowed {allowed:.2g} for rounding"
        elif self.budget is not None and error > self.budget:
            verdict = f"imprecise: off by {error:.3g} ULP, allowed {self.budget:g}"
        else:
            if error > self.worst_ulp:
                self.worst_ulp, self.worst_call = (
                    error,
                    pasteable(self.function, passed, self.dtype, self.subject.framework) + index,
                )
            return
        lines = [
            pasteable(self.function, passed, self.dtype, self.subject.framework) + index,
            f"got  {got!r}",
            f"want {nearest!r}",
            verdict,
        ]
        if index:
            lines.append("the same point passes as scalars, so look at how arrays are handled")
        raise AssertionError("\n  ".join(lines))

    def suspects(self) -> list[Point]:
        """Points where the function strays from the textbook, which is quick enough to find a narrow slip."""
        rng = np.random.default_rng(self.trial.seed)
        size = SCREENED[self.subject.takes_arrays(self.function, FUNCTIONS[self.function], self.dtype)]
        found = []
        for region in REGIONS:
            arguments = sample(region, self.function, self.dtype, size, rng, BOX[self.dtype])
            got = self.subject.batch(self.function, arguments, self.dtype)
            with np.errstate(all="ignore"):
                want = getattr(textbook, self.function)(**arguments)
            for index in np.flatnonzero(is_wrong(self.function, arguments, got, want, self.dtype))[:5]:
                found.append(Point.of({name: float(values[index]) for name, values in arguments.items()}))
        return found


def _examine(function: str, trial: Trial) -> Finding:
    agreement = Agreement(function, trial)
    mixes = agreement.mixes() or [()]
    mix = mixes[0]

    def test(point: Point) -> None:
        """The mixes take turns, and one that fails stays for the shrinking."""
        nonlocal mix
        mix = mixes[len(agreement.tested) % len(mixes)]
        agreement.test(point, mix)

    strategy = points([function], trial.dtype, trial.subject.limits(trial.dtype, trial.max_ulp))
    outcome = trial.search(strategy, test, shrink=False)
    # Our own packages have the precision sweep for this.
    if not outcome.failure and not trial.subject.promises and (suspects := agreement.suspects()):
        screened = trial.search(st.sampled_from(suspects), test, shrink=False)
        outcome = Outcome(outcome.cases + screened.cases, screened.failure, screened.case)
    outcome = shrunk(trial, outcome, lambda point: agreement.test(point, mix))
    remark = f"worst error observed: {agreement.worst_ulp:.3g} ULP" + (
        agreement.worst_call and f", at {agreement.worst_call}"
    )
    return Finding(outcome, remark, {"function": function, "worst_ulp": agreement.worst_ulp})


for _function in FUNCTIONS:
    PROPERTIES[f"agreement-{_function}"] = Property(partial(_examine, _function), needs=[[_function]])
