"""`check_model`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from cfm_check.errors import BadCall
from cfm_check.report import Check, Report
from cfm_check.user_code.convention import Convention
from cfm_check.user_code.diagnoses import explain
from cfm_check.user_code.subject import Fault, Subject
from cfm_check.user_code.trials.fitting import rms
from cfm_check.user_code.trials.model import BINS, ModelTrial, relative_error
from cfm_impl.mixture import MixturePath


def check_model(
    model: Callable[..., Any],
    mixture_path: MixturePath,
    *,
    tolerance: float = 0.1,
    convention: Convention | str = "flow_matching",
    seed: int = 0,
    framework: str = "numpy",
    dtype: str = "float64",
) -> Report:
    """Check `model(t, x)`, trained on samples of `mixture_path`, against that path's exact field.

    `t` has shape (B,) and `x` (B, d). `tolerance` bounds the RMS error over the path's own law, relative
    to the exact field's RMS. The schedule is that of `mixture_path`.

    >>> path = MixturePath([[2.0], [-1.0]], scales=0.5)
    >>> check_model(lambda t, x: 1.05 * path.velocity(t, x), path).ok
    True
    """
    if not isinstance(mixture_path, MixturePath):
        raise BadCall(f"mixture_path must be a MixturePath, got {mixture_path!r}")
    if not (isinstance(tolerance, Real) and 0 < tolerance < math.inf):
        raise BadCall(f"tolerance must be a positive number, got {tolerance!r}")
    subject = Subject("model", model, seed=seed, framework=framework, dtype=dtype, shape=mixture_path.dim)
    convention = Convention.of(convention)
    if convention.schedule not in (mixture_path.schedule, Convention().schedule):
        raise BadCall(
            f"the convention has {convention.schedule!r}, but the path has {mixture_path.schedule!r}"
        )
    convention = replace(convention, schedule=mixture_path.schedule)
    return subject.report(
        _checks(subject, convention, mixture_path, float(tolerance)), convention, tolerance=float(tolerance)
    )


def _checks(
    subject: Subject, convention: Convention, mixture: MixturePath, tolerance: float
) -> Iterator[Check]:
    trial = ModelTrial(subject, convention, mixture)
    try:
        got, want = trial.got, trial.want
    except Fault as fault:
        raise fault.explained(explain("model does not run", trial)) from None
    error, floor, excess = relative_error(got, want), rms(trial.target - want) ** 2, rms(got - want) ** 2
    bins = (convention.time(trial.progress) / convention.time_scale * BINS).astype(int)
    middles = ((np.arange(BINS) + 0.5) / BINS * convention.time_scale).tolist()
    by_time = [relative_error(got[bins == i], want[bins == i]) for i in range(BINS)]
    ok = error <= tolerance
    yield subject.check(
        f"is near the exact {convention.predicts}",
        ok,
        None if np.isfinite(got).all() else "the output is not finite",
        None if ok else explain("model", trial),
        f"RMS error {error:.3g} of the exact field's RMS, allowed {tolerance:g}",
        f"mean squared loss {floor + excess:.4g}: irreducible floor {floor:.4g}, excess {excess:.3g}",
        "t    " + "".join(f"{t:>8g}" for t in middles),
        "error" + "".join(f"{value:>8.2g}" for value in by_time),
        cases=len(got),
        error=error,
        floor=floor,
        excess=excess,
        times=middles,
        errors=by_time,
    )
