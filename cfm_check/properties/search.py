"""Run Hypothesis so that the seed alone decides what it tries, and shrinking cannot run long."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from unittest import mock

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.errors import Flaky, Unsatisfiable
from hypothesis.internal.conjecture.providers import HypothesisProvider
from hypothesis.strategies import SearchStrategy

from cfm_check.errors import describe

# Past this, a property that sets nearly every case aside gives up.
ATTEMPTS_PER_CASE = 20


class Untestable(Exception):
    """The statement says nothing about this case, or floats cannot show it. The case does not count."""


def require_testable(condition: object) -> None:
    if not condition:
        raise Untestable


@dataclass
class Outcome:
    """How many cases were tested up to the first failure; and the simplest failure, with its case."""

    cases: int = 0
    failure: str = ""
    case: Any = None


class _Enough(BaseException):
    """Ends a run. Hypothesis would take an `Exception` for one more failure."""


def _no_constant(*_: object, **__: object) -> None:
    return None


def search(
    strategy: SearchStrategy[Any], test: Callable[[Any], object], *, cases: int, shrinks: int, seed: str
) -> Outcome:
    """Try `test` on `cases` cases, and after a failure on at most `shrinks` more, to find a simpler one."""
    outcome, attempts = Outcome(), ATTEMPTS_PER_CASE * cases

    # Every setting is given, since a profile of the user's, or a CI variable, would supply the rest.
    @hypothesis.settings(
        max_examples=cases,
        phases=[Phase.generate, Phase.shrink],
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @hypothesis.seed(seed)
    @hypothesis.given(strategy)
    def attempt(case: Any) -> None:
        nonlocal attempts
        if attempts == 0:
            raise _Enough
        attempts -= 1
        shrinking = bool(outcome.failure)
        try:
            test(case)
        except Untestable:
            hypothesis.reject()
        except Exception as error:
            outcome.failure = (
                str(error) if isinstance(error, AssertionError) and str(error) else describe(error)
            )
            outcome.case = case
            if not shrinking:
                outcome.cases, attempts = outcome.cases + 1, shrinks
            raise AssertionError from None
        outcome.cases += not shrinking

    # Hypothesis also draws constants that it finds in whatever local source is loaded, and caches them in
    # the working folder. No setting turns that off.
    no_constants = mock.patch.object(HypothesisProvider, "_maybe_draw_constant", _no_constant, create=True)
    with no_constants, suppress(AssertionError, Flaky, Unsatisfiable, _Enough):
        attempt()
    return outcome
