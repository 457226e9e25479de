"""Real numbers for the definitions: exact while they are rational, and between two bounds after that.

Two precisions that agree prove nothing, since both can round a small term away. Bounds that agree do.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from mpmath import libmp

# mpmath's own form of a binary float, (sign, mantissa, exponent, bits). Its exponent has no limit.
Raw = tuple[int, int, int, int]
Bounds = tuple[Raw, Raw]


def _operator(combine: Callable[[Bounds, Bounds, int], Bounds], *, swapped: bool = False) -> Any:
    def method(self: Enclosure, other: Real | int) -> Enclosure:
        operands = self.bounds, bounds_of(other, self.bits)
        return Enclosure(combine(*(operands[::-1] if swapped else operands), self.bits), self.bits)

    return method


class Enclosure:
    """A real number known to lie within `bounds`. Arithmetic rounds them outward, to `bits` bits."""

    def __init__(self, bounds: Bounds, bits: int) -> None:
        self.bounds = bounds
        self.bits = bits

    __add__ = __radd__ = _operator(libmp.mpi_add)
    __mul__ = __rmul__ = _operator(libmp.mpi_mul)
    __sub__ = _operator(libmp.mpi_sub)
    __rsub__ = _operator(libmp.mpi_sub, swapped=True)
    __truediv__ = _operator(libmp.mpi_div)
    __rtruediv__ = _operator(libmp.mpi_div, swapped=True)


Real = Fraction | Enclosure


def bounds_of(value: Real | int, bits: int) -> Bounds:
    """The nearest floats of `bits` bits on either side of a rational, or an enclosure's own bounds."""
    if isinstance(value, Enclosure):
        return value.bounds
    top, bottom = libmp.from_int(value.numerator), libmp.from_int(value.denominator)
    return libmp.mpf_div(top, bottom, bits, libmp.round_floor), libmp.mpf_div(
        top, bottom, bits, libmp.round_ceiling
    )


class Context:
    """The functions that leave the rationals, at a working precision of `bits` bits."""

    def __init__(self, bits: int) -> None:
        self.bits = bits

    @property
    def pi(self) -> Enclosure:
        return self._around(libmp.mpf_pi(self.bits))

    def sqrt(self, value: Real) -> Enclosure:
        return Enclosure(libmp.mpi_sqrt(bounds_of(value, self.bits), self.bits), self.bits)

    def log(self, value: Real) -> Enclosure:
        return self._around(*(libmp.mpf_log(bound, self.bits) for bound in bounds_of(value, self.bits)))

    def exp(self, value: Fraction) -> Real:
        """exp 0 stays rational, so that what is zero by symmetry comes out as exactly zero."""
        if value == 0:
            return Fraction(1)
        # exp turns an absolute error into a relative one, so its argument is rounded in fixed point.
        # The last bit is set because mpmath takes a far slower road for whole numbers.
        fixed = (value.numerator << self.bits) // value.denominator | 1
        return self._around(libmp.mpf_exp(libmp.from_man_exp(fixed, -self.bits), self.bits))

    def _around(self, *results: Raw) -> Enclosure:
        """Enclose mpmath's increasing `results`. It does not prove its last bits, so eight are doubted."""
        margin = libmp.from_man_exp(1, 8 - self.bits)
        about_one = libmp.mpf_sub(libmp.fone, margin), libmp.mpf_add(libmp.fone, margin)
        return Enclosure(libmp.mpi_mul((results[0], results[-1]), about_one, self.bits), self.bits)
