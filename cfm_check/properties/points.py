"""Hypothesis strategies for points of the named regions, and for the simpler points near a failure.

A failure shrinks in two steps. Simpler choices inside a region seldom give simpler numbers, so the first
search stops at its first failure, and a second one shrinks the digits of that point.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np
from hypothesis import strategies as st

from cfm_check.floats import FORMATS
from cfm_check.properties.search import Outcome
from cfm_check.properties.trial import Trial
from cfm_check.regions import REGIONS, Draw, Point
from cfm_check.rounding import Limits


def points(
    functions: Sequence[str], dtype: str, limits: Limits | None, regions: Iterable[str] = REGIONS
) -> st.SearchStrategy[Point]:
    """Points of `regions` within `limits`. Their zeros are those of `functions`."""
    places = [(region, function) for region in regions for function in functions]

    def point(choices: Random) -> Point:
        return Point(*map(float, Draw(choices.random, dtype, limits).point(*choices.choice(places))))

    # Hypothesis draws bytes evenly. Its floats and integers crowd toward a few values, and miss the regions.
    return st.binary(min_size=8, max_size=8).map(Random).map(point)


def simpler_points(point: Point, dtype: str) -> st.SearchStrategy[Point]:
    """`point` with fewer digits in any of its coordinates. It shrinks toward the fewest."""

    def simpler(value: float, *, unit: bool) -> st.SearchStrategy[float]:
        # What matters about a late time is how far it is from 1.
        origin = 1 if unit and value > 0.9 else 0
        shorter = (origin + float(f"{value - origin:.{digits}g}") for digits in (1, 2, 3, 5, 8, 12))
        rounded = FORMATS[dtype].round([0, 1, 0.5 if unit else -1, *shorter])
        options = [*dict.fromkeys(rounded[np.isfinite(rounded)].tolist()), value]
        # Most draws leave the value whole, so the search soon meets the failure again.
        return st.sampled_from(options + [value] * 3 * len(options))

    t, x, a, s = point
    return st.builds(
        Point, simpler(t, unit=True), simpler(x, unit=False), simpler(a, unit=False), simpler(s, unit=True)
    )


def shrunk(trial: Trial, outcome: Outcome, test: Callable[[Point], Any]) -> Outcome:
    """`outcome`, with its failure, if it has one, shown at a simpler point."""
    if not outcome.failure:
        return outcome
    simplest = trial.search(simpler_points(outcome.case, trial.dtype), test, shrink=True)
    return replace(simplest, cases=outcome.cases) if simplest.failure else outcome
