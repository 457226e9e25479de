"""From a check's worst reading to its status and its words: wrong, over budget, imprecise or fine."""

import math
from typing import Any, NamedTuple

from mpmath import chop, ldexp, nstr

import cfm_impl
from cfm_check.floats import FORMATS
from cfm_check.precision import stable_forms
from cfm_check.precision.trial import Point, Trial
from cfm_check.render.text import figure
from cfm_check.report import NOTABLE_ULP, Status
from cfm_check.rounding import explained
from cfm_check.subject import Fault, Subject
from cfm_check.ulp import ulp_error


class Reading(NamedTuple):
    """One point, measured against the spec. `arrays` names the arguments that were arrays in the call."""

    point: Point
    arrays: list[str]
    got: float
    want: Any
    error: float
    textbook_error: float


def judge(
    trial: Trial, worst: Reading, wrong: Reading | None, condition: float
) -> tuple[Status, str, dict[str, Any]]:
    """The status, the message, and the figures behind any advice in it."""
    if wrong is not None:
        allowed = explained(trial.function, wrong.point, trial.dtype)
        return (
            "failed",
            _show(trial, wrong, f"wrong: rounding explains an error of {allowed:.2g} at most"),
            {},
        )
    over_budget = trial.budget is not None and not worst.error <= trial.budget
    if not over_budget and worst.error <= NOTABLE_ULP:
        return "passed", "", {}
    allowance = f", allowed {trial.budget:g}" if over_budget else ""
    lines = [f"off by {figure(worst.error)} ULP{allowance}; the condition number is {figure(condition)}"]
    advice: dict[str, Any] = {}
    if worst.error > NOTABLE_ULP and not trial.subject.promises:
        more, advice = _advise(trial, worst)
        lines += more
    return "failed" if over_budget else "passed", _show(trial, worst, *lines), advice


def _advise(trial: Trial, worst: Reading) -> tuple[list[str], dict[str, Any]]:
    function, dtype = trial.function, trial.dtype
    ours = ulp_error(Subject(cfm_impl).at(function, worst.point, dtype), worst.want, dtype)
    typed = ulp_error(stable_forms.value(function, worst.point, dtype), worst.want, dtype)
    lost = math.log10(worst.error)
    amount = "every digit" if lost >= -math.log10(FORMATS[dtype].eps) else f"{lost:.1f} digits"
    lines = [
        f"loses {amount} that cfm_impl.{function} keeps ({figure(ours)} ULP)",
        f"the stable form, in plain {dtype}, is {figure(typed)} ULP off here"
        if NOTABLE_ULP * typed < worst.error
        else f"the stable form, in plain {dtype}, loses them too: this point needs cfm_impl",
    ]
    return lines, {
        "cfm_impl_ulp": ours,
        "stable_form_ulp": typed,
        "stable_form": stable_forms.source(function),
    }


def _show(trial: Trial, reading: Reading, *remarks: str) -> str:
    if math.isnan(reading.got):
        try:
            trial.subject.at(trial.function, reading.point, trial.dtype)
        except Fault as fault:
            return "\n  ".join([str(fault), f"want {_digits(reading.want)}", *remarks[1:]])
    call = trial.call(reading.point, reading.arrays, reading.got)
    return "\n  ".join([call, f"got  {reading.got!r}", f"want {_digits(reading.want)}", *remarks])


def _digits(want: Any) -> str:
    # The decimal exponent of a density far out in the tail can itself have hundreds of digits.
    # Otherwise the notation is that of a float's repr, so that got and want line up.
    return nstr(chop(want, ldexp(1, -1100)), 20, min_fixed=-5, max_fixed=16)
