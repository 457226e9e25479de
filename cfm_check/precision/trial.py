"""One function of a subject in one dtype, and the calls that measure it."""

import math
import zlib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import cfm_impl
import cfm_spec
from cfm_check.floats import Floats
from cfm_check.report import Check
from cfm_check.subject import FUNCTIONS, PROBE, Fault, Subject, pasteable

# Arguments by name, as numbers of the dtype held in float64.
Point = dict[str, float]
# The same for one call: each is a float, or an array of the one length that they share.
Batch = Mapping[str, Any]

# Long enough that `cfm_impl` treats a pasted array as it does a large one.
PASTED_LENGTH = 64


def arrays_in(batch: Batch) -> list[str]:
    return [name for name, values in batch.items() if np.ndim(values)]


def spread(batch: Batch) -> dict[str, Floats]:
    """The batch with every argument as an array."""
    return dict(zip(batch, np.broadcast_arrays(*map(np.atleast_1d, batch.values())), strict=True))


def point_of(batch: Batch, index: int) -> Point:
    return {name: float(values[index] if np.ndim(values) else values) for name, values in batch.items()}


@dataclass(frozen=True)
class Trial:
    """`budget` is the error in ULP that the function must keep to on the whole domain, if there is one."""

    subject: Subject
    function: str
    dtype: str
    seed: int = 0
    budget: float | None = None

    @property
    def probe(self) -> Point:
        return {name: PROBE[name] for name in FUNCTIONS[self.function]}

    @cached_property
    def is_broken(self) -> bool:
        """Whether the function gives no number even at a harmless point."""
        arrays = {name: np.full(PASTED_LENGTH, value) for name, value in self.probe.items()}
        return not all(np.isfinite(self.values(batch)).all() for batch in (self.probe, arrays))

    def generator(self, region: str) -> np.random.Generator:
        """A stream of its own for each check, so that none depends on which others run, or where."""
        return np.random.default_rng(
            [zlib.crc32(f"{self.function} {self.dtype} {region}".encode()), self.seed]
        )

    def exact(self, point: Mapping[str, Any], digits: int = 25) -> Any:
        """The spec's value. 25 digits give an error to a billionth of a ULP."""
        return getattr(cfm_spec, self.function)(**point, digits=digits)

    def values(self, batch: Batch) -> Floats:
        """The subject's answers, from a call with this very mix of scalars and arrays if it takes that."""
        arrays = arrays_in(batch)
        if not arrays:
            with suppress(Fault):
                return np.array([self.subject.at(self.function, batch, self.dtype)])
            return np.array([math.nan])
        ours = self.subject.code is cfm_impl
        if ours or self.subject.takes_arrays(self.function, arrays, self.dtype):
            try:
                return self.subject.on_arrays(self.function, batch, self.dtype)
            except Fault:
                if ours:  # it promises every mix, and a second try, point by point, would hide the fault
                    return np.full(len(batch[arrays[0]]), math.nan)
        return self.subject.batch(self.function, spread(batch), self.dtype)

    def call(self, point: Point, arrays: Collection[str], got: float) -> str:
        """The plainest call that gives `got` again. Scalars and arrays may take different paths."""

        def repeats(method: Any, batch: Batch) -> bool:
            with suppress(Fault):
                again = np.ravel(method(self.function, batch, self.dtype))[:1]
                return np.array_equal(again, [got], equal_nan=True)
            return False

        # A float64 is pasted as a Python float, which may raise where numpy's gives NaN.
        scalar = self.subject.on_arrays if self.dtype == "float64" else self.subject.at
        for names in () if repeats(scalar, point) else filter(None, (arrays, point)):
            long = point | {name: np.full(PASTED_LENGTH, point[name]) for name in names}
            if repeats(self.subject.on_arrays, long):
                return pasteable(self.function, long, self.dtype, self.subject.framework) + "[0]"
        return pasteable(self.function, point, self.dtype, self.subject.framework)

    def worst_inputs(self, checks: Iterable[Check]) -> list[Point]:
        """The worst inputs that these checks found for this function and dtype."""
        return [
            {name: float.fromhex(check.figures["worst_input"][name]) for name in FUNCTIONS[self.function]}
            for check in checks
            if (check.figures["function"], check.figures["dtype"]) == (self.function, self.dtype)
        ]
