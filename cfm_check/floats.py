"""The binary floating-point formats that a subject may run in. float64 holds the numbers of them all."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Format:
    """Numbers of `bits` significant bits, which are normal from 2^`lowest` to just under 2^(`highest` + 1).

    >>> half = FORMATS["float16"]
    >>> half.largest, half.spacing(1.0), float(half.round(0.1))
    (65504.0, 0.0009765625, 0.0999755859375)
    """

    bits: int
    lowest: int
    highest: int

    @cached_property
    def eps(self) -> float:
        return 2.0 ** (1 - self.bits)

    @cached_property
    def smallest(self) -> float:
        return 2.0**self.lowest * self.eps

    @cached_property
    def largest(self) -> float:
        return 2.0**self.highest * (2 - self.eps)

    def last_place(self, exponent: int) -> int:
        """log2 of the spacing in [2^(exponent − 1), 2^exponent). Past the largest float it stops growing."""
        return min(max(exponent - 1, self.lowest), self.highest) + 1 - self.bits

    def spacing(self, value: float) -> float:
        """One unit in the last place (ULP) at `value`."""
        magnitude = min(max(abs(value), self.smallest), self.largest)
        return 2.0 ** self.last_place(math.frexp(magnitude)[1])

    def holds(self, value: float) -> bool:
        """Whether `value` is a finite number of this format."""
        return abs(value) <= self.largest and value % self.spacing(value) == 0

    def round(self, values: ArrayLike) -> Floats:
        """The nearest numbers of this format to some float64s: ties go to even, overflow to infinity."""
        values = np.asarray(values, np.float64)
        if self.bits == 53:
            return values
        with np.errstate(all="ignore"):
            if self.bits == 24:
                return values.astype(np.float32).astype(np.float64)
            place = np.maximum(np.frexp(values)[1] - 1, self.lowest) + 1 - self.bits
            rounded = np.ldexp(np.rint(np.ldexp(values, -place)), place)
        return np.where(abs(rounded) > self.largest, np.copysign(np.inf, values), rounded)

    def nearest(self, exact: Any) -> float:
        """The nearest number of this format to an `mpf`. `float(exact)` would round twice."""
        from mpmath import libmp  # here, since the checks of paths and samplers have no use for it

        negative, mantissa, exponent, length = exact._mpf_
        size = exponent + length
        if not mantissa or not self.lowest - self.bits <= size <= self.highest + 1:
            value = libmp.to_float(exact._mpf_) if not mantissa else math.inf if size > 0 else 0.0
        else:
            place = self.last_place(size)
            value = libmp.to_int(libmp.mpf_shift(exact._mpf_, -place), libmp.round_nearest) * 2.0**place
        return math.copysign(math.inf if abs(value) > self.largest else value, -1 if negative else 1)


FORMATS = {
    "float64": Format(53, -1022, 1023),
    "float32": Format(24, -126, 127),
    "float16": Format(11, -14, 15),
    "bfloat16": Format(8, -126, 127),
}
