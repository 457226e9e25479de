"""A claim's property is a few clauses, each a function that reads like its part of the claim.

A clause asks for what it needs by the names of its parameters:

- any of the thirteen functions: the subject's own. Without them all, the clause does not run;
- `t`, `x` or `z`, `a` or `x1`, and `s`: a point that Hypothesis draws;
- `exactly`, `nearest` and `floats`: those of `Readings`.

Its docstring is the statement that a failure quotes.
"""

import inspect
from collections.abc import Callable, Iterable
from functools import partial

from cfm_check.properties.approx import exact
from cfm_check.properties.points import points, shrunk
from cfm_check.properties.readings import Readings
from cfm_check.properties.search import Untestable, require_testable
from cfm_check.properties.trial import CASES, PROPERTIES, Finding, Property, Trial
from cfm_check.regions import COORDINATES, REGIONS, Point
from cfm_check.subject import FUNCTIONS

QUADRATURES = 50

Clause = Callable[..., None]


def claim(name: str, *, cases: int = CASES, regions: Iterable[str] = REGIONS) -> Callable[[Clause], Clause]:
    """Register the property of the claim `name`. Each function that the result decorates is a clause."""
    clauses: list[Clause] = []
    needs: list[list[str]] = []
    PROPERTIES[name] = Property(partial(_examine, clauses, regions), cases, (name,), needs)

    def add(clause: Clause) -> Clause:
        clauses.append(clause)
        needs.append(_asked(clause, FUNCTIONS))
        return clause

    return add


def _asked(clause: Clause, among: Iterable[str]) -> list[str]:
    return [name for name in inspect.signature(clause).parameters if name in among]


def _examine(clauses: list[Clause], regions: Iterable[str], trial: Trial) -> Finding:
    subject, readings = trial.subject, Readings(trial.subject, trial.dtype)
    offered: dict[str, object] = {name: readings.function(name) for name in subject.functions}
    offered |= {"exactly": readings.exactly, "nearest": readings.nearest, "floats": readings.floats}
    ready = {}  # each clause that can run, given all but the point, and the coordinates that it takes
    for clause in clauses:
        if set(_asked(clause, FUNCTIONS)) <= set(subject.functions):
            given = {name: offered[name] for name in _asked(clause, offered)}
            ready[partial(clause, **given)] = _asked(clause, COORDINATES)
    tested = set()

    def test(point: Point) -> None:
        """A case counts if it is new, and every clause could be tested on it. All that can be, are."""
        values = {name: getattr(point, COORDINATES[name]) for names in ready.values() for name in names}
        require_testable(tuple(values.values()) not in tested)
        whole = True
        for clause, names in ready.items():
            try:
                clause(**{name: exact(values[name]) for name in names})
            except Untestable:
                whole = False
            except AssertionError as failure:
                statement = str(inspect.getdoc(clause.func)).partition("\n")[0]
                raise AssertionError(f"{failure}\n  against: {statement}") from None
        tested.add(tuple(values.values()))
        require_testable(whole)

    functions = dict.fromkeys(name for clause in clauses for name in _asked(clause, FUNCTIONS))
    strategy = points([*functions], trial.dtype, subject.limits(trial.dtype, None), regions)
    outcome = shrunk(trial, trial.search(strategy, test, shrink=False), test)
    missing = ", ".join(name for name in functions if name not in offered)
    return Finding(
        outcome, f"{len(ready)} of {len(clauses)} clauses; the rest need {missing}" if missing else ""
    )
