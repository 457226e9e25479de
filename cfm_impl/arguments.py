"""The worked example's domain: arguments as floats and arrays, or an error that names the one at fault."""

import reprlib
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfm_impl.ranges import within

Value = float | NDArray[Any]

UNIT = (0.0, 1.0)
FINITE = (-sys.float_info.max, sys.float_info.max)
# x and z are free: a NaN there spoils its own element alone.
RANGES = {"t": UNIT, "sigma_min": UNIT, "a": FINITE, "x1": FINITE}
FLOAT64 = np.dtype(np.float64)


def in_domain(given: Mapping[str, Any]) -> tuple[dict[str, Value], np.dtype[Any]]:
    """Each argument as a Python float or an array with at least one axis, and the dtype of the result."""
    values: dict[str, Value] = {}
    dtypes = []
    for name, value in given.items():
        if type(value) in (float, int, bool):  # counts at its own value, and has no say in the dtype
            values[name] = _as_float(name, value)
        else:
            array = _as_array(name, value)
            values[name] = array if array.ndim else float(array)
            dtypes.append(array.dtype)
        if name in RANGES:
            _require_within(name, values[name], *RANGES[name])
    if dtypes:
        _require_one_shape(values)
    # The functions of x are those that divide by σ.
    if "x" in values and _collapses(values["t"], values["sigma_min"]):
        raise ValueError("t=1 with sigma_min=0 leaves the path no width to divide by")
    promoted = np.result_type(*dtypes) if dtypes else FLOAT64
    return values, promoted if promoted.kind == "f" else FLOAT64


def _as_float(name: str, value: float) -> float:
    try:
        return float(value)
    except OverflowError:
        raise ValueError(
            f"{name} must fit in a float, got an integer of {int(value).bit_length()} bits"
        ) from None


def _as_array(name: str, value: Any) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must be a rectangular array, got {reprlib.repr(value)}") from None
    if array.dtype.kind not in ("b", "i", "u", "f") or array.dtype.type is np.longdouble:
        got = f"{reprlib.repr(value)} ({array.dtype})"
        raise TypeError(f"{name} must hold integers or floats of at most 64 bits, got {got}")
    return array


def _require_within(name: str, value: Value, low: float, high: float) -> None:
    for extreme in _extremes(value):
        if not within(extreme, low, high):
            allowed = "in [0, 1]" if (low, high) == UNIT else "finite"
            raise ValueError(f"{name} must be {allowed}, got {extreme}")


def _extremes(value: Value) -> tuple[float, ...]:
    """The least and the greatest element. numpy passes a NaN on to both."""
    if isinstance(value, float):
        return (value,)
    return (float(value.min()), float(value.max())) if value.size else ()


def _require_one_shape(values: Mapping[str, Value]) -> None:
    try:
        np.broadcast(*values.values())
    except ValueError:
        shapes = ", ".join(f"{name} has shape {np.shape(value)}" for name, value in values.items())
        raise ValueError(f"the arguments do not broadcast: {shapes}") from None


def _collapses(t: Value, sigma_min: Value) -> bool:
    """Whether σ = 0 at any element."""
    if not (0 in _extremes(sigma_min) and 1 in _extremes(t)):
        return False
    # Buffered, so that no mask as large as the result is made.
    pieces = np.nditer([t, sigma_min], ["external_loop", "buffered"])
    return any(((times == 1) & (widths == 0)).any() for times, widths in pieces)
