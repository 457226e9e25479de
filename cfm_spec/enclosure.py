"""Real numbers for the definitions: exact while they are rational, and between two bounds after that.

Two precisions that agree prove nothing, since both can round a small term away. Bounds that agree do.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from mpmath import libmp

# mpmath's own form of a binary float, (sign, mantissa, exponent, bits). Its exponent has no limit.
Raw = tuple[int, int, int, int]
Bounds = tuple[Raw, Raw]


class Enclosure:
    """A real number known to lie within `bounds`. Arithmetic rounds them outward, to `bits` bits."""

    def __init__(self, bounds: Bounds, bits: int) -> None:
        self.bounds = bounds
        self.bits = bits

    def __add__(self, other: Real | int) -> Enclosure:
        return self._combine(libmp.mpi_add, self, other)

    def __sub__(self, other: Real | int) -> Enclosure:
        return self._combine(libmp.mpi_sub, self, other)

    def __rsub__(self, other: Fraction | int) -> Enclosure:
        return self._combine(libmp.mpi_sub, other, self)

    def __mul__(self, other: Real | int) -> Enclosure:
        return self._combine(libmp.mpi_mul, self, other)

    def __truediv__(self, other: Real | int) -> Enclosure:
        return self._combine(libmp.mpi_div, self, other)

    def __rtruediv__(self, other: Fraction | int) -> Enclosure:
        return self._combine(libmp.mpi_div, other, self)

    __radd__ = __add__
    __rmul__ = __mul__

    def _combine(self, operation: Callable[..., Bounds], a: Real | int, b: Real | int) -> Enclosure:
        return Enclosure(operation(bounds_of(a, self.bits), bounds_of(b, self.bits), self.bits), self.bits)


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
