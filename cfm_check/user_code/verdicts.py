"""The verdicts that paths and conversions share: right values, finite values, and any batch size."""

from collections.abc import Callable

import numpy as np

from cfm_check.report import Check
from cfm_check.user_code.diagnoses import explain
from cfm_check.user_code.diagnoses.wording import times, worst_element
from cfm_check.user_code.subject import Fault, Subject
from cfm_check.user_code.trials.linear import Comparison
from cfm_check.user_code.trials.path import awkward_batches


def values(
    subject: Subject, name: str, result: Comparison, why: Callable[[], str | None], *notes: str | None
) -> Check:
    error, cases = float(result.errors.max()), int(result.finite.sum())
    if not cases:
        return subject.check(name, False, "no value is finite", *notes)
    seen = f"largest error {error:.2g} of 1 + |exact|"
    lines = [f"{seen}, at {cases} times"] if result.holds else [why(), f"{seen}; {worst_element(result)}"]
    return subject.check(name, result.holds, *lines, *notes, cases=cases, error=error)


def finite(subject: Subject, results: dict[str, Comparison], excused: np.ndarray, excuse: str) -> Check:
    """Values that are not finite fail, except at the `excused` times, where they are only reported."""
    lines, ok = [], True
    for name, result in results.items():
        if (broken := ~result.finite).any():
            text = f"{name} is not finite at t = {times(np.unique(result.t[broken]))}"
            lines.append(text + ": an end of time divides by zero" * bool(result.at_end[broken].all()))
            ok &= bool(excused[broken].all())
    if lines and (ok or subject.framework.is_half):
        lines.append(excuse)
    bad = sorted({float(t) for result in results.values() for t in result.t[~result.finite, 0]})
    return subject.check(
        f"finite in {subject.framework.dtype}", ok, *lines, cases=len(excused), not_finite_at=bad
    )


def batches(subject: Subject, run: Callable[[int], tuple[object, list[Comparison]]]) -> Check:
    """`run(rows)` gives a trial with that many rows, and its comparisons."""
    name, counts = "rows are independent", awkward_batches(subject)
    for rows in counts:
        try:
            trial, results = run(rows)
        except Fault as fault:
            return subject.check(name, False, f"with a batch of {rows}: {fault}")
        for result in results:
            if not (result.finite.all() and result.matches(result.want).all()):
                why = explain(f"batch of a {subject.kind}", trial)
                return subject.check(
                    name, False, why, f"wrong with a batch of {rows}, {worst_element(result)}"
                )
    return subject.check(name, True, f"also right with a batch of {times(counts)}", cases=len(counts))
