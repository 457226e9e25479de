"""`check_path`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cfm_check.report import Check, Report
from cfm_check.user_code import verdicts
from cfm_check.user_code.convention import Convention
from cfm_check.user_code.diagnoses import explain
from cfm_check.user_code.subject import SHAPE, Fault, Subject
from cfm_check.user_code.trials.linear import Comparison
from cfm_check.user_code.trials.path import PathTrial

DEVIATIONS = 6  # that the mean and the variance of a path's own noise may be off


def check_path(
    path: Callable[..., Any],
    *,
    convention: Convention | str = "flow_matching",
    shape: tuple[int, ...] = SHAPE,
    seed: int = 0,
    framework: str = "numpy",
    dtype: str = "float64",
) -> Report:
    """Check a training path, `path(t, noise, data) -> (x_t, target)`, at both ends of time and between.

    `t` has shape (B,), and the others (B, *shape). A path that draws its own noise returns it third.

    >>> def path(t, noise, data):
    ...     return noise + t[:, None] * (data - noise), noise - data
    >>> print(check_path(path).checks[1].message.splitlines()[0])
    the target is −dx/dt
    """
    subject = Subject("path", path, seed=seed, framework=framework, dtype=dtype, shape=shape)
    convention = Convention.of(convention)
    return subject.report(_checks(subject, convention), convention)


def _checks(subject: Subject, convention: Convention) -> Iterator[Check]:
    try:
        trial = PathTrial.over(subject, convention)
    except Fault as fault:
        raise fault.explained(explain("path does not run", subject, convention)) from None
    x, target = trial.x, trial.target
    yield verdicts.values(subject, "x_t follows the schedule", x, lambda: explain("x_t", trial))
    # The target belongs to x_t. If that is wrong, its explanation covers both.
    yield verdicts.values(
        subject,
        f"the target is the {convention.predicts}",
        target,
        lambda: explain("target", trial) if x.holds else None,
    )

    half, dtype = subject.framework.is_half, subject.framework.dtype
    rounds = f"in {dtype} a uniform draw of t " + (
        "rounds to an end now and then" if half else "all but never hits an end"
    )
    yield verdicts.finite(subject, {"x_t": x, "the target": target}, x.at_end & (not half), rounds)

    def batch_of(rows: int) -> tuple[PathTrial, list[Comparison]]:
        batch = PathTrial.of_rows(subject, convention, rows)
        return batch, [batch.x, batch.target]

    if x.holds and target.holds:
        yield verdicts.batches(subject, batch_of)
    if trial.own_noise is not None:
        yield _own_noise(subject, trial.own_noise)


def _own_noise(subject: Subject, noise: np.ndarray) -> Check:
    """The variance is taken down the rows, so that one draw shared by all of them shows."""
    mean, variance = float(noise.mean()), float(noise.var(axis=0, ddof=1).mean())
    ok = (
        max(abs(mean), abs(variance - 1) / np.sqrt(2))
        <= DEVIATIONS / np.sqrt(noise.size) + subject.framework.eps
    )
    seen = f"it has mean {mean:.2f} and variance {variance:.2f} from row to row, for 0 and 1"
    return subject.check(
        "its own noise is standard", bool(ok), seen, cases=noise.size, mean=mean, variance=variance
    )
