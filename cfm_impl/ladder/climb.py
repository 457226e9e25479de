"""Take each element up the ladder, only as far as it needs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfm_impl.ladder import exact
from cfm_impl.ladder.bounded import Range
from cfm_impl.ladder.chunks import for_each_chunk
from cfm_impl.ladder.pairs import DOUBLE, PLAIN, SPLIT, U
from cfm_impl.ladder.recorder import Recorder
from cfm_impl.ladder.rung import Rung

BUDGET_ULP = {"float64": 4, "float32": 1, "float16": 1}

# The relative error allowed before the last rounding, by the result's size in bytes. Derived: a relative
# error of k·2^−p is at most k ULP at p bits. The last rounding adds half a ULP, or a whole one if it falls
# just above a power of two; under half a ULP it cannot fall there.
TOLERANCE = {8: (BUDGET_ULP["float64"] - 1) * U, 4: 2.0**-26, 2: 2.0**-26}

# Each rung's arithmetic; whether its functions are series or tables; and how few elements are quicker
# on the exact rung, which stands above them all (observed).
RUNGS = ((PLAIN, False, 3), (SPLIT, False, 4), (DOUBLE, False, 10), (DOUBLE, True, 14))
EXACT = len(RUNGS)

Formula = Callable[..., Any]
Spans = tuple[tuple[str, Range], ...]


def evaluate(
    formula: Formula, arguments: Mapping[str, Any], spans: Spans, dtype: np.dtype[Any], *, rungs: bool = False
) -> Any:
    """`formula(ops, **arguments)` within `BUDGET_ULP`, or with `rungs` the index of the rung that gives it.

    Arguments are floats, or arrays that broadcast. `spans` names those known to lie in a range.
    """
    arrays = {name: value for name, value in arguments.items() if not isinstance(value, float)}
    if not arrays:
        value = exact.evaluate(formula, arguments)
        if dtype.type is np.float64 and not rungs:
            return np.float64(value)
        with np.errstate(all="ignore"):
            return np.int8(EXACT) if rungs else dtype.type(value)
    scalars = {name: value for name, value in arguments.items() if name not in arrays}
    climb = _Climb(formula, scalars, tuple(arrays), spans, TOLERANCE[dtype.itemsize], rungs)
    return for_each_chunk(climb.start, list(arrays.values()), np.dtype(np.int8) if rungs else dtype)


@cache
def _rung(
    level: int,
    formula: Formula,
    scalars: tuple[str, ...],
    columns: tuple[str, ...],
    spans: Spans,
    tolerance: float,
) -> Rung:
    arithmetic, fine, _ = RUNGS[level]
    return Rung(formula, scalars, columns, Recorder(arithmetic, fine, tolerance, dict(spans)))


@dataclass(frozen=True)
class _Climb:
    formula: Formula
    scalars: dict[str, float]
    names: tuple[str, ...]
    spans: Spans
    tolerance: float
    tell_rungs: bool

    def start(self, columns: Sequence[NDArray[Any]], out: NDArray[Any], whole: bool) -> None:
        with np.errstate(all="ignore"):
            self._fill(0, columns, out, whole)

    def _fill(self, level: int, columns: Sequence[NDArray[Any]], out: NDArray[Any], whole: bool) -> None:
        # Only a whole call takes the short cut. Otherwise x and −x might be answered by different rungs.
        if (
            level == EXACT
            or (whole and len(out) <= RUNGS[level][2])
            or not all(map(math.isfinite, self.scalars.values()))
        ):
            out[:] = EXACT if self.tell_rungs else self._exactly(columns)
            return
        rung = _rung(level, self.formula, tuple(self.scalars), self.names, self.spans, self.tolerance)
        if level == 0 and rung.needs_test and self.tolerance < 2**10 * U:
            return self._fill(level + 1, columns, out, whole)
        unsure = rung.answer(self.scalars, columns, out)
        if self.tell_rungs:
            out[:] = level
        if len(unsure):
            columns = [column[unsure] for column in columns]
            finite = np.logical_and.reduce([np.isfinite(column) for column in columns])
            if not finite.all():
                out[unsure[~finite]] = level if self.tell_rungs else np.nan
                unsure, columns = unsure[finite], [column[finite] for column in columns]
            rest = np.empty(len(unsure), out.dtype)
            self._fill(level + 1, columns, rest, whole)
            out[unsure] = rest

    def _exactly(self, columns: Sequence[NDArray[Any]]) -> list[float]:
        points = zip(*(column.astype(np.float64).tolist() for column in columns), strict=True)
        return [
            exact.evaluate(self.formula, self.scalars | dict(zip(self.names, point, strict=True)))
            for point in points
        ]
