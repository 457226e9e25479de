"""The hunt: the worst errors are rare, so it searches onward from the sweep's worst inputs."""

from collections.abc import Callable
from itertools import cycle, islice
from typing import Any

import numpy as np

import cfm_impl
from cfm_check.floats import FORMATS
from cfm_check.precision.neighbours import any_mix, around, in_domain
from cfm_check.precision.screen import nearly_exact
from cfm_check.precision.tally import Tally
from cfm_check.precision.trial import Batch, Point, Trial, arrays_in, point_of
from cfm_check.report import Check
from cfm_impl.functions import rung_used

BRACKETS = 32
SAMPLE = 2  # points of each batch, for the distribution
# A rung's test is smooth, so its error is as large this near to a seam as on it.
SEAM_HALVINGS = 12


def neighbours(trial: Trial, starts: list[Point], points: int) -> list[Check]:
    """From each start, move to the worst of the floats around it, and look again."""
    name = "hunt: neighbours"
    tally, rng = Tally(trial), trial.generator(name)
    steps, size = _effort(points // (6 * len(starts)))
    for centre in starts:
        highest = 0.0
        for _ in range(steps):
            batch = around(centre, any_mix(trial, rng), size, FORMATS[trial.dtype].bits, trial.dtype, rng)
            errors = tally.add(batch, sample=SAMPLE)
            if errors.max() >= highest:
                centre, highest = point_of(batch, int(errors.argmax())), errors.max()
    return [tally.check(name, "hunt")]


def zeros(trial: Trial, starts: list[Point], points: int) -> list[Check]:
    """The floats on both sides of the places where the exact function changes sign."""
    if trial.function in ("sigma", "transport_cost", "conditional_density", "marginal_density"):
        return []  # never negative

    def positive(batch: Batch) -> Any:
        return nearly_exact(trial.function, batch) > 0

    return _edges(trial, "hunt: zeros", positive, FORMATS[trial.dtype].bits + 2, starts, points)


def seams(trial: Trial, starts: list[Point], points: int) -> list[Check]:
    """The last inputs that each rung of `cfm_impl` still answers, where it is nearest to its bound."""
    if trial.subject.code is not cfm_impl:
        return []

    def rung(batch: Batch) -> Any:
        typed = {name: batch[name].astype(trial.dtype) for name in arrays_in(batch)}
        return rung_used(trial.function, **{**batch, **typed})

    return _edges(trial, "hunt: seams", rung, SEAM_HALVINGS, starts, points)


SEARCHES = (neighbours, zeros, seams)


def _effort(points: int) -> tuple[int, int]:
    """Split points into a number of calls and their size. Both grow, as each call has a fixed cost."""
    size = int(np.clip(6 * points**0.5, 16, 2**12))
    return max(2, points // size), size


def _edges(
    trial: Trial, name: str, side: Callable[[Batch], Any], halvings: int, starts: list[Point], points: int
) -> list[Check]:
    """Find pairs of points near the starts on which `side` differs, bisect, and try the floats there."""
    tally, rng, dtype = Tally(trial), trial.generator(name), trial.dtype
    bits = FORMATS[dtype].bits
    calls, size = _effort(points // 20)
    order = [starts[index] for index in rng.permutation(len(starts))]
    for centre in islice(cycle(order), max(calls, len(starts))):
        arrays = any_mix(trial, rng)
        scouts = around(centre, arrays, 8 * BRACKETS, bits + 4, dtype, rng)
        sides = side(scouts)
        lows, highs = np.flatnonzero(sides < sides.max()), np.flatnonzero(sides == sides.max())
        if not len(lows):
            continue
        lows, highs = rng.choice(lows, BRACKETS), rng.choice(highs, BRACKETS)
        low, high = (scouts | {n: scouts[n][chosen] for n in arrays} for chosen in (lows, highs))
        for _ in range(halvings):
            middle = in_domain(low | {n: low[n] / 2 + high[n] / 2 for n in arrays}, low, dtype)
            same = side(middle) <= sides[lows]
            low |= {n: np.where(same, middle[n], low[n]) for n in arrays}
            high |= {n: np.where(same, high[n], middle[n]) for n in arrays}
        edge = low | {n: np.resize(low[n], size) for n in arrays}
        tally.add(around(edge, arrays, size, max(2, bits - halvings), dtype, rng), sample=SAMPLE)
    return [tally.check(name, "hunt")] if tally.points else []
