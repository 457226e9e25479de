"""The list of properties, and one property's run on one subject."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from unittest import SkipTest

from hypothesis.strategies import SearchStrategy

import cfm_impl
from cfm_check.properties.search import Outcome, search
from cfm_check.report import Check, Status
from cfm_check.subject import Subject

CASES = 200


@dataclass(frozen=True)
class Finding:
    """What a property saw. `remark` and `figures` go to the report unless it failed."""

    outcome: Outcome
    remark: str = ""
    figures: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Property:
    """`examine` must test `cases` cases. It runs if the subject has all of any one group in `needs`."""

    examine: Callable[["Trial"], Finding]
    cases: int = CASES
    claims: tuple[str, ...] = ()
    needs: Sequence[Sequence[str]] = ((),)
    belongs: Callable[[Subject, str], bool] = lambda subject, dtype: True


PROPERTIES: dict[str, Property] = {}


@dataclass(frozen=True)
class Trial:
    """One property on one subject, in one dtype. Calling it gives its `Check`, as a `Task` does."""

    name: str
    subject: Subject
    dtype: str
    seed: int = 0
    max_ulp: float | None = None

    def __str__(self) -> str:
        return f"{self.name}-{self.dtype}"

    def __call__(self) -> list[Check]:
        about = PROPERTIES[self.name]

        def verdict(status: Status, message: str, cases: int = 0, **figures: Any) -> list[Check]:
            return [
                Check(
                    self.name,
                    "property",
                    status,
                    about.claims,
                    cases,
                    message,
                    {"dtype": self.dtype, **figures},
                )
            ]

        missing = min(
            ([f for f in group if f not in self.subject.functions] for group in about.needs), key=len
        )
        if missing:
            return verdict(
                "skipped", f"needs {' and '.join(missing)}{''.join(map(self.subject.hint, missing))}"
            )
        finding = about.examine(self)
        cases = finding.outcome.cases
        if finding.outcome.failure:
            return verdict("failed", finding.outcome.failure, cases)
        if cases < about.cases:
            return verdict("undecided", f"only {cases} of {about.cases} cases could be tested", cases)
        return verdict("passed", finding.remark, cases, **finding.figures)

    def assert_ok(self) -> None:
        """Run as a test, which is skipped if the subject lacks the functions."""
        __tracebackhide__ = True
        [check] = self()
        if check.status == "skipped":
            raise SkipTest(check.message)
        if check.status != "passed":
            raise AssertionError(check.message)

    def search(
        self, strategy: SearchStrategy[Any], test: Callable[[Any], object], *, shrink: bool
    ) -> Outcome:
        """Hypothesis on this property's own seed. Shrinking may cost as much again as passing would."""
        cases = PROPERTIES[self.name].cases
        return search(strategy, test, cases=cases, shrinks=cases if shrink else 0, seed=f"{self.seed} {self}")


def property_of_cfm_impl(
    name: str, strategy: SearchStrategy[Any], *, cases: int = CASES
) -> Callable[[Callable[[Any], None]], Callable[[Any], None]]:
    """Register `test(case)` as a property that is in the list for `cfm_impl` alone, in float64.

    It fails a case by raising an `AssertionError` that holds a call to paste, and sets one aside by raising
    `Untestable`.
    """

    def register(test: Callable[[Any], None]) -> Callable[[Any], None]:
        PROPERTIES[name] = Property(
            lambda trial: Finding(trial.search(strategy, test, shrink=True)),
            cases,
            belongs=lambda subject, dtype: subject.code is cfm_impl and dtype == "float64",
        )
        return test

    return register
