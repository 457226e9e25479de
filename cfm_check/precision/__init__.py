"""How many digits a subject keeps: a sweep over the regions of the domain, then a hunt from its worst inputs.

>>> from cfm_check.subject import Subject
>>> from cfm_check.tasks import run
>>> plan = Plan(Subject("cfm_check.textbook"), points=220, functions=["sigma"], dtypes=["float32"])
>>> late = next(check for check in run(plan.sweep()) if check.figures["region"] == "late")
>>> late.status, late.figures["worst_ulp"] > 1000
('passed', True)
"""

from collections.abc import Sequence
from functools import partial

from cfm_check.errors import BadCall, unknown
from cfm_check.precision import hunt, maps, sweep
from cfm_check.precision.trial import Trial
from cfm_check.regions import REGIONS
from cfm_check.report import Check
from cfm_check.subject import Subject
from cfm_check.tasks import Task

DTYPES = ("float64", "float32", "float16")
MAX_POINTS = 10**8


class Plan:
    """The tasks that measure `subject` at about `points` points for each function and dtype.

    By default that is every function that it has, in all three dtypes. A request that cannot be met is a
    `BadCall` here, before any work.
    """

    def __init__(
        self,
        subject: Subject,
        *,
        points: int,
        functions: Sequence[str] = (),
        dtypes: Sequence[str] = (),
        seed: int = 0,
        max_ulp: float | None = None,
    ) -> None:
        if not 1 <= points <= MAX_POINTS:
            raise BadCall(f"points must be from 1 to {MAX_POINTS:,}, got {points:,}")
        if max_ulp is not None and not max_ulp >= 0:
            raise BadCall(f"max_ulp must be a number, 0 or more, got {max_ulp}")
        dtypes = _chosen("dtype", dtypes, DTYPES)
        for dtype in dtypes:
            subject.require_dtype(dtype)
        self.points = points
        self.trials = [
            Trial(subject, function, dtype, seed, subject.budget(dtype, max_ulp))
            for function in _chosen(f"function of {subject.name}:", functions, subject.functions)
            for dtype in dtypes
        ]

    def sweep(self) -> list[Task]:
        """A task for each function, dtype and region, and one for each function's map in the first dtype."""
        tasks: list[Task] = []
        for trial in self.trials:
            # An exception at every point would take long, and show nothing more.
            points = 1 if trial.is_broken else self.points
            share = -(-points // len(REGIONS))
            tasks += [partial(sweep.region, trial, region, share) for region in REGIONS]
            tasks.append(partial(sweep.mixes, trial, share))
            if trial.dtype == self.trials[0].dtype:
                tasks.append(partial(maps.chart, trial, maps.columns_for(points)))
        return tasks

    def hunt(self, swept: Sequence[Check]) -> list[Task]:
        """The tasks that search onward from the worst inputs of the sweep's checks."""
        return [
            partial(search, trial, trial.worst_inputs(swept), self.points)
            for trial in self.trials
            if not trial.is_broken
            for search in hunt.SEARCHES
        ]


def _chosen(what: str, asked: Sequence[str], known: Sequence[str]) -> list[str]:
    for name in asked:
        if name not in known:
            raise unknown(what, name, known)
    return [name for name in known if name in asked or not asked]
