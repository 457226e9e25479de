"""Arguments at their exact values, or an error that names the one at fault."""

import numbers
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from mpmath import libmp

MAX_DIGITS = 100_000
# An mpf can hold 2^(10^100), which no Fraction can. This is far past float64, and past binary128 too.
MAX_EXPONENT = 20_000


def exact(name: str, value: Any) -> Fraction | None:
    """The rational that `value` stands for, or None if it is a NaN or an infinity."""
    if hasattr(value, "_mpf_"):
        _, _, exponent, bits = value._mpf_
        if value._mpf_ in (libmp.fnan, libmp.finf, libmp.fninf):
            return None
        _limit_exponent(name, exponent + bits)
        return Fraction(*map(int, libmp.to_rational(value._mpf_)))
    if isinstance(value, numbers.Rational):
        top, bottom = int(value.numerator), int(value.denominator)
        _limit_exponent(name, top.bit_length() - bottom.bit_length())
        return Fraction(top, bottom)
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be one real number, got {value!r}")
    try:
        return Fraction(*value.as_integer_ratio())  # type: ignore[attr-defined]  # every float type has it
    except (ValueError, OverflowError):
        return None


def _limit_exponent(name: str, exponent: int) -> None:
    if abs(exponent) > MAX_EXPONENT:
        raise ValueError(f"{name} must have a binary exponent within ±{MAX_EXPONENT}, got {exponent}")


def in_domain(given: Mapping[str, Any]) -> dict[str, Fraction | None]:
    """The worked example's arguments by name, made exact. Only x and z may fail to be finite."""
    values = {name: exact(name, value) for name, value in given.items()}
    for name, value in values.items():
        if name in ("t", "sigma_min") and (value is None or not 0 <= value <= 1):
            raise ValueError(f"{name} must be in [0, 1], got {given[name]}")
        if name in ("a", "x1") and value is None:
            raise ValueError(f"{name} must be finite, got {given[name]}")
    # The functions of x are those that divide by σ.
    if "x" in values and values["t"] == 1 and values["sigma_min"] == 0:
        raise ValueError("t=1 with sigma_min=0 leaves the path no width to divide by")
    return values


def bits_for(digits: int) -> int:
    """The bits that carry `digits` decimal digits, with one digit to spare."""
    if not isinstance(digits, numbers.Integral):
        raise TypeError(f"digits must be an integer, got {digits!r}")
    if not 1 <= digits <= MAX_DIGITS:
        raise ValueError(f"digits must be from 1 to {MAX_DIGITS}, got {digits}")
    return libmp.dps_to_prec(digits + 1)
