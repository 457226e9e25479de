"""Take each element up the ladder, only as far as it needs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfm_impl.ladder import exact
from cfm_impl.ladder.bounded import Span
from cfm_impl.ladder.chunks import for_each_chunk
from cfm_impl.ladder.pairs import DOUBLE, PLAIN, SPLIT, Arithmetic, U
from cfm_impl.ladder.recorder import Recorder
from cfm_impl.ladder.rung import Rung

BUDGET_ULP = {"float64": 4, "float32": 1, "float16": 1}

# The relative error allowed before the last rounding. Derived: at p bits, a relative error of k·2^−p is at
# most k ULP. The last rounding adds half a ULP, or up to a whole one if it starts half a ULP or more past a
# power of two, where the floats are twice as far apart.
TOLERANCE_FLOAT64 = (BUDGET_ULP["float64"] - 1) * U
TOLERANCE_NARROWER = 0.49 * 2.0**-24


class Level(NamedTuple):
    arithmetic: Arithmetic
    fine: bool  # functions by series, not by tables
    few: int  # observed: this many elements are quicker on the exact rung


LEVELS = (Level(PLAIN, False, 2), Level(SPLIT, False, 4), Level(DOUBLE, False, 4), Level(DOUBLE, True, 10))
EXACT = len(LEVELS)

Columns = Mapping[str, NDArray[Any]]


class Problem(NamedTuple):
    """All that a recording depends on."""

    formula: Callable[..., Any]
    scalars: tuple[str, ...]
    columns: tuple[str, ...]
    spans: tuple[tuple[str, Span], ...]
    tolerance: float


def evaluate(
    formula: Callable[..., Any],
    arguments: Mapping[str, Any],
    spans: tuple[tuple[str, Span], ...],
    dtype: np.dtype[Any],
    *,
    tell_rungs: bool = False,
) -> Any:
    """`formula(ops, **arguments)` within `BUDGET_ULP`; or, with `tell_rungs`, the level that gives it.

    Arguments are floats, or arrays that broadcast. `spans` names those known to lie in a range. An element
    with an argument that is not finite is NaN.
    """
    scalars = {name: value for name, value in arguments.items() if isinstance(value, float)}
    if len(scalars) == len(arguments):
        return np.int8(EXACT) if tell_rungs else _rounded(exact.evaluate(formula, scalars), dtype)
    arrays = {name: value for name, value in arguments.items() if name not in scalars}
    tolerance = TOLERANCE_FLOAT64 if dtype == np.float64 else TOLERANCE_NARROWER
    climb = _Climb(Problem(formula, tuple(scalars), tuple(arrays), spans, tolerance), scalars, tell_rungs)
    return for_each_chunk(climb.start, list(arrays.values()), np.dtype(np.int8) if tell_rungs else dtype)


def _rounded(value: float, dtype: np.dtype[Any]) -> Any:
    if dtype == np.float64:
        return np.float64(value)
    with np.errstate(all="ignore"):
        return dtype.type(value)


@cache
def _rung(problem: Problem, level: int) -> Rung:
    ops = Recorder(LEVELS[level].arithmetic, LEVELS[level].fine, problem.tolerance, dict(problem.spans))
    return Rung(problem.formula, problem.scalars, problem.columns, ops)


@dataclass(frozen=True)
class _Climb:
    problem: Problem
    scalars: dict[str, float]
    tell_rungs: bool

    def start(self, columns: Sequence[NDArray[Any]], out: NDArray[Any], whole: bool) -> None:
        if not all(map(math.isfinite, self.scalars.values())):
            out[:] = 0 if self.tell_rungs else np.nan
            return
        with np.errstate(all="ignore"):
            # Plain floats leave a float64 result no room to cancel, so their test would fail too often.
            plain = self.problem.tolerance > TOLERANCE_FLOAT64 or _rung(self.problem, 0).always_sure
            self._fill(0 if plain else 1, dict(zip(self.problem.columns, columns, strict=True)), out, whole)

    def _fill(self, level: int, columns: Columns, out: NDArray[Any], whole: bool) -> None:
        # Only a whole call may skip rungs. Otherwise x and −x, in two chunks, might be answered by two rungs.
        if level == EXACT or (whole and len(out) <= LEVELS[level].few):
            out[:] = EXACT if self.tell_rungs else self._exactly(columns)
            return
        sure = _rung(self.problem, level).answer(self.scalars, columns, out)
        if self.tell_rungs:
            out[:] = level
        if sure.all():
            return
        finite = np.logical_and.reduce([np.isfinite(column) for column in columns.values()])
        out[~finite] = level if self.tell_rungs else np.nan
        unsure = np.flatnonzero(finite & ~sure)
        if len(unsure) == len(out):
            self._fill(level + 1, columns, out, whole)
        elif len(unsure):
            rest = np.empty(len(unsure), out.dtype)
            self._fill(level + 1, {name: column[unsure] for name, column in columns.items()}, rest, whole)
            out[unsure] = rest

    def _exactly(self, columns: Columns) -> list[float]:
        points = zip(*(column.astype(float).tolist() for column in columns.values()), strict=True)
        return [
            exact.evaluate(self.problem.formula, self.scalars | dict(zip(columns, point, strict=True)))
            for point in points
        ]
