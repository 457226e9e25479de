"""The properties: one for each claim, and each function's agreement with the spec.

`check_formulas`, the command line and pytest all run the one list that `formula_tests` gives.
"""

from collections.abc import Sequence
from numbers import Integral, Real

from cfm_check.claims import CLAIMS
from cfm_check.errors import BadCall
from cfm_check.properties import agreement, conditional, marginal, mixture  # noqa: F401 (they register theirs)
from cfm_check.properties.trial import PROPERTIES, Trial
from cfm_check.report import Report
from cfm_check.subject import Subject
from cfm_check.tasks import run


def check_formulas(
    subject: object,
    *,
    max_ulp: float | None = None,
    seed: int = 0,
    framework: str = "numpy",
    dtype: str = "float64",
) -> Report:
    """Check any of the thirteen formulas, in a module, an object, or a module or `.py` file given by name.

    Formulas pass unless they are off by more than rounding can explain. With `max_ulp`, they must also be
    that precise on the whole domain.

    >>> class Mine:
    ...     def sigma(self, t, *, sigma_min):
    ...         return 1 + t * (sigma_min - 1)
    >>> check_formulas(Mine()).ok, check_formulas(Mine(), max_ulp=4).ok
    (True, False)
    """
    formulas = Subject(subject, framework)
    checks = run(tasks(formulas, seed=seed, max_ulp=max_ulp, dtypes=[dtype]))
    return Report(
        formulas.name, checks, {"seed": seed, "framework": framework, "dtype": dtype, "max_ulp": max_ulp}
    )


def formula_tests(
    subject: object,
    *,
    max_ulp: float | None = None,
    seed: int = 0,
    framework: str = "numpy",
    dtype: str = "float64",
) -> list[Trial]:
    """What `check_formulas` runs, one property at a time, to parametrize a test over with `ids=str`.

    >>> first = formula_tests("cfm_check.textbook")[0]
    >>> str(first)
    'sigma-positive-float64'
    >>> first.assert_ok()
    """
    return tasks(Subject(subject, framework), seed=seed, max_ulp=max_ulp, dtypes=[dtype])


def tasks(subject: Subject, *, seed: int, max_ulp: float | None, dtypes: Sequence[str]) -> list[Trial]:
    """Each property in each dtype, as a `Task`: the claims in their order, then the rest."""
    if not (isinstance(seed, Integral) and seed >= 0):
        raise BadCall(f"seed must be a whole number, 0 or more, got {seed!r}")
    if not (max_ulp is None or (isinstance(max_ulp, Real) and max_ulp >= 0)):
        raise BadCall(f"max_ulp must be a number, 0 or more, got {max_ulp!r}")
    for dtype in dtypes:
        subject.require_dtype(dtype)
    names = dict.fromkeys([*CLAIMS, *PROPERTIES])
    return [
        Trial(name, subject, dtype, int(seed), max_ulp)
        for dtype in dtypes
        for name in names
        if PROPERTIES[name].belongs(subject, dtype)
    ]
