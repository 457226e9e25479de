"""How far a result is from the exact value, and whether that makes it imprecise or wrong."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from mpmath import libmp
from numpy.typing import NDArray

from cfm_check.floats import FORMATS
from cfm_check.rounding import explained, in_box


def ulp_error(got: float, want: Any, dtype: str) -> float:
    """|got − want| in units of `dtype`'s spacing at `want`, an `mpf`. It is never NaN.

    Past the largest float, the infinity of the right sign has no error. Any other infinity, and a NaN, are
    infinitely far off.

    >>> from mpmath import exp, mpf
    >>> ulp_error(1 + 2**-22, mpf(1), "float32"), ulp_error(0.0, exp(-mpf("1e600")), "float64")
    (2.0, 0.0)
    """
    floats = FORMATS[dtype]
    negative, mantissa, exponent, length = exact = want._mpf_
    if not math.isfinite(got):
        overflows = libmp.mpf_gt(libmp.mpf_abs(exact), libmp.from_float(floats.largest))
        return 0.0 if overflows and got == (-math.inf if negative else math.inf) else math.inf
    place = floats.last_place(exponent + length if mantissa else floats.lowest)
    error = libmp.mpf_sub(libmp.from_float(got), exact, 53, libmp.round_nearest)
    return abs(libmp.to_float(libmp.mpf_shift(error, -place)))


def is_wrong(
    function: str, arguments: Mapping[str, Any], got: Any, want: Any, dtype: str
) -> NDArray[np.bool]:
    """Where `got` is wrong, not merely imprecise: inside the box, and off by more than rounding can explain.

    The arguments, `got` and `want` are float64s, or arrays of them. A NaN inside the box is wrong.

    >>> at = {"t": 1.0, "sigma_min": 1e-3}
    >>> is_wrong("sigma", at, np.array([1 + (1e-3 - 1), 1e-3 + 1e-12]), 1e-3, "float64")
    array([False,  True])
    """
    with np.errstate(invalid="ignore", over="ignore"):
        close = np.isfinite(got) & (np.abs(got - want) <= explained(function, arguments, dtype))
    return in_box(arguments, dtype) & ~close
