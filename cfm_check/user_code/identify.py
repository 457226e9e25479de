"""`identify`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cfm_check.report import Check, Report
from cfm_check.user_code.convention import Convention
from cfm_check.user_code.diagnoses import explain
from cfm_check.user_code.diagnoses.wording import combination
from cfm_check.user_code.subject import SHAPE, Fault, Subject
from cfm_check.user_code.trials.linear import repeats_for
from cfm_check.user_code.trials.path import PathTrial
from cfm_check.user_code.trials.search import follow


def identify(
    path: Callable[..., Any],
    *,
    shape: tuple[int, ...] = SHAPE,
    seed: int = 0,
    framework: str = "numpy",
    dtype: str = "float64",
) -> Convention:
    """The convention that `path(t, noise, data)` follows. If none fits, a `ValueError` says what was seen.

    >>> def path(t, noise, data):
    ...     return data + t[:, None] / 1000 * (noise - data), noise - data
    >>> identify(path)
    Convention(noise_at=1, time_scale=1000.0)
    """
    subject = Subject("path", path, seed=seed, framework=framework, dtype=dtype, shape=shape)
    with subject.on_trial():
        try:
            return _convention(subject)
        except Fault as fault:
            raise ValueError(str(fault)) from fault.__cause__


def identify_report(path: Callable[..., Any], **options: Any) -> Report:
    """The same as a report, for the command line."""
    subject = Subject("path", path, **options)

    def checks() -> Iterator[Check]:
        found = _convention(subject)
        fields = vars(found) | {"schedule": type(found.schedule).__name__} | vars(found.schedule)
        yield subject.check(
            "follows a convention",
            True,
            repr(found),
            f"pass {found.as_option()}, or {found.as_flags()}",
            convention=fields,
        )

    return subject.report(checks(), None, on_fault="follows a convention")


def _convention(subject: Subject) -> Convention:
    trial, whole = follow(subject) or (None, False)
    if trial is None:
        raise Fault(f"no convention fits x_t\n{_seen(subject)}")
    if not whole:
        why = explain("target", trial) or _seen(subject)
        raise Fault(f"no convention fits: x_t follows {trial.convention!r}, but the target does not\n{why}")
    return trial.convention


def _seen(subject: Subject) -> str:
    trial = PathTrial(subject, Convention(), np.array([0.25, 0.5, 0.75]), repeats_for(subject))
    lines = []
    for row, t in enumerate(trial.t):
        parts = []
        for name, result in (("x_t", trial.x), ("the target", trial.target)):
            p, q, rest = (values[row] for values in result.seen)
            other = f" ± {rest.std():.2g}" * bool(rest.std() > 4 * result.eps + 1e-4)
            parts.append(f"{name} is {combination(p[0], q[0], ('data', 'noise'))}{other}")
        lines.append(f"at t = {t:g}, {' and '.join(parts)}")
    return "\n".join(lines)
