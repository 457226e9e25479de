"""Real numbers known to within an error, so that a claim's tolerance follows from the claim itself.

Each result of the subject enters as an interval: its value, give or take the error that it is allowed. A
claim's arithmetic carries those errors along, rounding outward. The claim fails only if no exact values
within the allowances could satisfy it, so every tolerance is derived.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from mpmath import libmp
from mpmath.libmp import libmpi

from cfm_check.properties.search import require_testable
from cfm_check.subject import pasteable

# Far more than float64 has, so that our own rounding adds nothing that matters.
BITS = 160
CALLS_SHOWN = 4

Bounds = tuple[Any, Any]  # the lowest and highest value, as mpmath's raw floats


class Call(NamedTuple):
    function: str
    arguments: Mapping[str, float]
    dtype: str
    framework: str
    value: float


def _operator(
    operation: Callable[..., Bounds], *, swap: bool = False
) -> Callable[[Approx, Approx | float], Approx]:
    def apply(self: Approx, other: Approx | float) -> Approx:
        left, right = (exact(other), self) if swap else (self, exact(other))
        return Approx(operation(left.bounds, right.bounds, BITS), left.calls + right.calls)

    return apply


class Approx:
    """An interval that holds a real number, and the calls of the subject that it came from.

    >>> float((exact(0.1) + 1e20) - 1e20)
    0.1
    """

    __slots__ = ("bounds", "calls")

    def __init__(self, bounds: Bounds, calls: tuple[Call, ...] = ()) -> None:
        self.bounds, self.calls = bounds, calls

    __add__ = __radd__ = _operator(libmpi.mpi_add)
    __mul__ = __rmul__ = _operator(libmpi.mpi_mul)
    __sub__, __rsub__ = _operator(libmpi.mpi_sub), _operator(libmpi.mpi_sub, swap=True)
    __truediv__, __rtruediv__ = _operator(libmpi.mpi_div), _operator(libmpi.mpi_div, swap=True)

    def __neg__(self) -> Approx:
        return Approx(libmpi.mpi_neg(self.bounds), self.calls)

    def __abs__(self) -> Approx:
        return Approx(libmpi.mpi_abs(self.bounds), self.calls)

    def __pow__(self, power: int) -> Approx:
        return Approx(libmpi.mpi_pow_int(self.bounds, power, BITS), self.calls)

    def __gt__(self, other: Approx | float) -> bool:
        """Whether it is greater for certain."""
        return libmp.mpf_gt(self.bounds[0], exact(other).bounds[1])

    def __lt__(self, other: Approx | float) -> bool:
        return exact(other) > self

    def __float__(self) -> float:
        """The middle. An overflowed result has none, and gives its infinity."""
        return libmp.to_float(libmpi.mpi_mid(self.bounds, BITS), rnd=libmp.round_nearest)

    @property
    def radius(self) -> Approx:
        half = libmp.mpf_shift(libmpi.mpi_delta(self.bounds, BITS), -1)
        return Approx((half, half))

    def give_or_take(self, error: Approx | float) -> Approx:
        most = abs(exact(error)).bounds[1]
        return self + Approx((libmp.mpf_neg(most), most))


def exact(value: Any) -> Approx:
    """An int, a float or an `mpf`, with no error."""
    if isinstance(value, Approx):
        return value
    raw = value._mpf_ if hasattr(value, "_mpf_") else libmp.from_float(value)
    return Approx((raw, raw))


def exp(v: Approx) -> Approx:
    return Approx(libmpi.mpi_exp(v.bounds, BITS), v.calls)


def log(v: Approx) -> Approx:
    return Approx(libmpi.mpi_log(v.bounds, BITS), v.calls)


def tanh(v: Approx) -> Approx:
    low, high = (libmp.mpf_tanh(end, BITS + 16) for end in v.bounds)
    rising = Approx((low, high), v.calls)
    return rising.give_or_take(rising * 2.0**-BITS)  # mpmath's tanh may be off in its last few bits


SQRT_2PI = Approx(libmpi.mpi_sqrt((2 * Approx(libmpi.mpi_pi(BITS))).bounds, BITS))


def require_equal(got: Approx, want: Approx | float) -> None:
    _require(not (got > want or got < want), got, "", exact(want))


def require_at_most(got: Approx, bound: Approx | float) -> None:
    _require(not got > bound, got, "at most ", exact(bound))


def require_at_least(got: Approx, bound: Approx | float) -> None:
    _require(not got < bound, got, "at least ", exact(bound))


def require_below(got: Approx, bound: Approx | float) -> None:
    _require(libmp.mpf_lt(got.bounds[0], exact(bound).bounds[1]), got, "below ", exact(bound))


def require_above(got: Approx, bound: Approx | float) -> None:
    _require(libmp.mpf_gt(got.bounds[1], exact(bound).bounds[0]), got, "above ", exact(bound))


def require_apart(got: Approx, other: Approx | float) -> None:
    """They differ by more than their errors can explain."""
    _require(got > other or got < other, got, "well apart from ", exact(other))


def _require(holds: bool, got: Approx, relation: str, want: Approx) -> None:
    # Overflows that cancel leave the whole line, which would satisfy anything.
    require_testable((libmp.fninf, libmp.finf) not in (got.bounds, want.bounds))
    if holds:
        return
    calls = {pasteable(*call[:-1]): call.value for call in got.calls + want.calls}
    lines = [f"{call}  # {value!r}" if len(calls) > 1 else call for call, value in calls.items()]
    if len(lines) > CALLS_SHOWN:
        lines[CALLS_SHOWN - 1 :] = [f"# and {len(lines) - CALLS_SHOWN + 1} more calls"]
    # An infinite result must not seem to excuse itself.
    allowed = sum(radius for side in (got, want) if math.isfinite(radius := float(side.radius)))
    error = f"off by {abs(float(got - want)):.2g}, allowed {allowed:.2g}"
    raise AssertionError(
        "\n".join([*lines, f"  got  {float(got)!r}", f"  want {relation}{float(want)!r}", f"  {error}"])
    )
