"""Find the convention that a path follows, from its answers alone."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from cfm_check.user_code.convention import PREDICTIONS, SCHEDULES, Convention
from cfm_check.user_code.subject import Fault, Subject
from cfm_check.user_code.trials.linear import repeats_for
from cfm_check.user_code.trials.path import PathTrial
from cfm_impl.mixture import VariancePreserving

# Doubling t until α has moved this far cannot pass the far end, on any schedule that we know.
MOVED = 0.15
PROBES = 2.0 ** np.arange(-10, 16)


def alpha_at(subject: Subject, t: float) -> float:
    """The factor of the data in x_t."""
    return float(PathTrial(subject, Convention(), np.array([t]), repeats_for(subject)).x.seen[0].item())


def candidates(subject: Subject) -> Iterator[Convention]:
    """For each family of schedules, the direction and the time scale with which α would move as it does."""
    start = alpha_at(subject, PROBES[0])
    noise_at = int(start > 0.5)
    for t in PROBES[1:]:
        if abs((alpha := alpha_at(subject, t)) - start) > MOVED:
            break
    else:
        return
    grid, precision = np.linspace(0, 1, 4097), max(1e-5, 8 * subject.framework.eps)
    for schedule in SCHEDULES.values():
        if isinstance(schedule, VariancePreserving):  # its own betas can mimic a time scale: round ones first
            scales = [scale for scale in (1, 10, 100, 1000) if t < scale < 20 * t]
            yield from (Convention(noise_at, scale, schedule=schedule) for scale in scales)
        scale = t / abs(np.interp(alpha, schedule.alpha(grid), grid) - noise_at)
        shortened = (float(f"{scale:.{digits}g}") for digits in range(1, 8))
        if t <= scale < np.inf:
            yield Convention(
                noise_at, next(s for s in shortened if abs(s / scale - 1) <= precision), schedule=schedule
            )


def follow(subject: Subject) -> tuple[PathTrial, bool] | None:
    """A trial under the convention that x_t follows, if any, and whether the target follows it too."""
    partial = None
    for candidate in candidates(subject):
        with suppress(Fault):  # the code may refuse the times of a wrong guess
            trial = PathTrial.over(subject, candidate, ends=False)
            x = trial.x.refitted
            if not (x.finite.mean() > 0.5 and x.holds):
                continue
            for predicts in PREDICTIONS:
                if trial.target_under(found := replace(x.convention, predicts=predicts)).holds:
                    return PathTrial.over(subject, found, ends=False), True
            partial = partial or (PathTrial.over(subject, x.convention, ends=False), False)
    return partial
