"""`check_conversion`."""

from collections.abc import Callable, Iterator
from typing import Any

from cfm_check.errors import unknown
from cfm_check.report import Check, Report
from cfm_check.user_code import verdicts
from cfm_check.user_code.convention import PREDICTIONS, Convention
from cfm_check.user_code.diagnoses import explain
from cfm_check.user_code.diagnoses.wording import times
from cfm_check.user_code.subject import SHAPE, Fault, Subject
from cfm_check.user_code.trials.conversion import ConversionTrial
from cfm_check.user_code.trials.linear import Comparison


def check_conversion(
    convert: Callable[..., Any],
    *,
    source: str = "velocity",
    target: str = "data",
    convention: Convention | str = "flow_matching",
    shape: tuple[int, ...] = SHAPE,
    seed: int = 0,
    framework: str = "numpy",
    dtype: str = "float64",
) -> Report:
    """Check `convert(t, x, value)`, which turns one of "velocity", "noise", "data" and "score" into another.

    `t` has shape (B,), and the others (B, *shape). Times at which the conversion is singular are left out.

    >>> check_conversion(lambda t, x, velocity: x + (1 - t[:, None]) * velocity).ok
    True
    >>> check_conversion(lambda t, x, velocity: x - t[:, None] * velocity, target="noise").ok
    True
    """
    subject = Subject("conversion", convert, seed=seed, framework=framework, dtype=dtype, shape=shape)
    convention = Convention.of(convention)
    for what, name in (("source", source), ("target", target)):
        if name not in PREDICTIONS:
            raise unknown(what, name, PREDICTIONS)
    return subject.report(
        _checks(subject, convention, source, target), convention, source=source, target=target
    )


def _checks(subject: Subject, convention: Convention, source: str, target: str) -> Iterator[Check]:
    try:
        trial = ConversionTrial(subject, convention, source, target)
    except Fault as fault:
        raise fault.explained(
            explain("conversion does not run", subject, convention, source, target)
        ) from None
    result = trial.result
    left_out = (
        f"left out t = {times(trial.singular)}, where the conversion is singular"
        if len(trial.singular)
        else None
    )
    yield verdicts.values(
        subject, f"{source} to {target}", result, lambda: explain("conversion", trial), left_out
    )
    excuse = "the exact answer there is only a limit" if trial.degenerate[~result.finite].all() else ""
    yield verdicts.finite(subject, {"the result": result}, trial.degenerate, excuse)

    def batch_of(rows: int) -> tuple[ConversionTrial, list[Comparison]]:
        batch = ConversionTrial(subject, convention, source, target, rows)
        return batch, [batch.result]

    if result.holds:
        yield verdicts.batches(subject, batch_of)
