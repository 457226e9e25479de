"""`check_sampler`."""

import math
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

from cfm_check.errors import BadCall
from cfm_check.report import Check, Report
from cfm_check.user_code.convention import Convention
from cfm_check.user_code.diagnoses import explain
from cfm_check.user_code.diagnoses.wording import times
from cfm_check.user_code.subject import SHAPE, Fault, Subject
from cfm_check.user_code.trials.sampler import JUDGED, STEPS, FlowTrial, LawTrial, SamplerTrial

ORDER_SLACK = 0.5  # halfway to the next order down
SETTLED = 10  # steps; with fewer, a sound method of order 4 shows 3.2
SHOWN = (1, 2, 4, 8, 16, 50, 100, *JUDGED)


def check_sampler(
    sampler: Callable[..., Any],
    *,
    order: float | None = None,
    stochastic: bool = False,
    convention: Convention | str = "flow_matching",
    shape: tuple[int, ...] = SHAPE,
    seed: int = 0,
    framework: str = "numpy",
    dtype: str = "float64",
) -> Report:
    """Check `sampler(model, noise, steps) -> samples`, with an exact field as `model(t, x)`.

    `order` asks for at least that order of convergence. A `stochastic` sampler is judged by its distribution.

    >>> def euler(model, x, steps):
    ...     for i in range(steps):
    ...         x = x + model(i / steps, x) / steps
    ...     return x
    >>> check_sampler(euler, order=1).ok
    True
    """
    subject = Subject("sampler", sampler, seed=seed, framework=framework, dtype=dtype, shape=shape)
    convention = Convention.of(convention)
    if order is not None and not (isinstance(order, Real) and 0 < order < math.inf):
        raise BadCall(f"order must be a positive number, got {order!r}")
    if order is not None and stochastic:
        raise BadCall("order does not go with stochastic: such a sampler is judged by its distribution alone")
    order, stochastic = None if order is None else float(order), bool(stochastic)
    return subject.report(
        _checks(subject, convention, order, stochastic), convention, order=order, stochastic=stochastic
    )


def _checks(
    subject: Subject, convention: Convention, order: float | None, stochastic: bool
) -> Iterator[Check]:
    trial = (LawTrial if stochastic else FlowTrial)(subject, convention)
    for steps in STEPS:
        try:
            trial.record(steps)
        except Fault as fault:
            raise Fault(f"with steps={steps}: {fault}") from None
    if not any(run.model.calls for run in trial.runs.values()):
        raise Fault("the sampler never called the model")
    yield _calls(trial)
    yield _finite(trial)
    yield (answer := _answer(trial))
    if isinstance(trial, FlowTrial) and order is not None and answer.status == "passed":
        yield _order(trial, order)


def _calls(trial: SamplerTrial) -> Check:
    idle = [steps for steps, run in trial.runs.items() if not run.model.calls]
    few, many = trial.runs[4].model, trial.runs[STEPS[-1]].model
    span = f", at t from {min(many.times):.4g} to {max(many.times):.4g}" if many.times else ""
    return trial.subject.check(
        "asks the model",
        not idle,
        f"the sampler never called the model with steps={times(idle)}" if idle else None,
        f"4 steps: asked at t = {times(few.times, 16)}" if few.times else None,
        f"{STEPS[-1]} steps: {many.calls:,} calls{span}",
        cases=len(STEPS),
        steps=list(STEPS),
        calls=[run.model.calls for run in trial.runs.values()],
        times_at_4_steps=few.times[:100],
    )


def _finite(trial: SamplerTrial) -> Check:
    broken = [steps for steps, run in trial.runs.items() if not run.finite]
    where = "any step count" if len(broken) == len(STEPS) else f"steps={times(broken)}"
    lines = (
        [explain("not finite", trial, broken[0]), f"the samples are not finite with {where}"]
        if broken
        else []
    )
    return trial.subject.check(
        "finite from one step up", not broken, *lines, cases=len(STEPS), not_finite_at=broken
    )


def _answer(trial: SamplerTrial) -> Check:
    errors, flow = trial.errors, isinstance(trial, FlowTrial)
    ok = all(errors[steps] <= trial.limit for steps in JUDGED)
    coarse, fine = (errors[steps] for steps in JUDGED)
    # At first order the error would fall to 0.3 of itself between these two.
    plateau = fine if flow and 0.6 * coarse < fine < 1.5 * coarse else None
    observed = trial.order if isinstance(trial, FlowTrial) and ok else None
    return trial.subject.check(
        "reaches the exact flow's answer" if flow else "has the data's distribution",
        ok,
        None if ok else explain("flow" if flow else "law", trial),
        f"{trial.measure}, at most {trial.limit:.2g} from {JUDGED[0]} steps on:",
        "steps" + "".join(f"{steps:>9}" for steps in SHOWN),
        "error" + "".join(f"{errors[steps]:>9.2g}" for steps in SHOWN),
        f"observed order {observed[0]:.2f}" if observed else None,
        None if plateau is None else f"the error has a plateau at {plateau:.2g}",
        cases=trial.points,
        steps=list(STEPS),
        errors=list(errors.values()),
        limit=trial.limit,
        observed_order=observed[0] if observed else None,
        plateau=plateau,
    )


def _order(trial: FlowTrial, claimed: float) -> Check:
    name, check = f"has order {claimed:g}", trial.subject.check
    if trial.order is None:
        why = "too few errors are above the plateau: the sampler ignores steps, or the dtype is too coarse"
        return check(name, "undecided", why, claimed_order=claimed)
    observed, counts = trial.order
    ok = observed >= claimed - ORDER_SLACK
    seen = f"the observed order is {observed:.2f}, over {counts[0]} to {counts[-1]} steps"
    if not ok and counts[-1] < SETTLED and observed > claimed - 1:
        return check(name, "undecided", seen, "rounding hides the finer steps, where the order settles")
    return check(
        name,
        ok,
        None if ok else explain("order", trial),
        seen,
        cases=len(counts),
        claimed_order=claimed,
        observed_order=observed,
    )
