"""How large an error rounding can explain, in any sensible way of typing a formula.

A float sum errs by about eps times the size of its terms, however small the sum. So each allowance here is
a few eps times the largest terms that a usual form of that formula holds, carried through the rest of it.
Three facts give them all (derived):

- σ = 1 + t(s − 1) has terms of size 1, so it is off by eps, and whatever it divides by eps/σ of itself.
- The exponent (x − t·x1)²/2σ² may be multiplied out, into terms of size (x² + t²x1²)/σ².
- tanh's argument y = atx/σ² may be taken as the difference of two such exponents, as a softmax does.

This holds inside a box, where no such form overflows. Outside it, a formula can only be imprecise.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cfm_check.floats import FORMATS, Floats

# A formula makes about a dozen roundings of eps/2, and a library's exp or tanh may be 4 ULP off. In half
# precision libraries compute in float32 and round once, and 16 eps would excuse any formula at all.
ROUNDINGS = {"float64": 16, "float32": 16, "float16": 4, "bfloat16": 4}


@dataclass(frozen=True)
class Limits:
    """The part of the domain with σ ≥ `narrowest`, and no position beyond ±`farthest`."""

    narrowest: float
    farthest: float


BOX = {
    "float64": Limits(1e-4, 100),
    "float32": Limits(1e-4, 100),
    # In half precision, a narrower σ would drown in its own error, or (x/σ)² would overflow.
    "float16": Limits(1 / 8, 8),
    "bfloat16": Limits(1 / 4, 8),
}


def _unpack(arguments: Mapping[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
    """t, |x|, |a|, σ and x − ta, whichever of their names the function uses."""
    t, s = np.float64(arguments.get("t", 0.0)), arguments["sigma_min"]
    x, a = arguments.get("x", arguments.get("z", 0.0)), arguments.get("a", arguments.get("x1", 0.0))
    offset = abs(x) - t * abs(a) if "a" in arguments else x - t * a  # from the nearer mean
    return t, np.abs(x), np.abs(a), (1 - t) + t * s, offset


@np.errstate(all="ignore")
def in_box(arguments: Mapping[str, Any], dtype: str) -> Any:
    """Whether formulas are judged right or wrong at these arguments, which may be arrays.

    >>> bool(in_box({"t": 1.0, "sigma_min": 1e-5}, "float64"))
    False
    """
    _, x, a, width, _ = _unpack(arguments)
    return (width >= BOX[dtype].narrowest) & (np.maximum(x, a) <= BOX[dtype].farthest)


@np.errstate(all="ignore")
def explained(function: str, arguments: Mapping[str, Any], dtype: str) -> Floats:
    """The largest absolute error of `function` that rounding explains. The arguments may be arrays.

    >>> float(explained("transport_map", {"z": 1.0, "x1": 2.0, "sigma_min": 0.5}, "float64"))
    1.4210854715202004e-14
    """
    t, x, a, width, offset = _unpack(arguments)
    eps = ROUNDINGS[dtype] * FORMATS[dtype].eps

    def exponent_error(x: Any) -> Any:
        return eps * (x**2 + (t * a) ** 2) / width**2

    def log_density_error() -> Any:
        return exponent_error(x) + eps * (2 + (offset / width) ** 2) / width

    def density_error() -> Any:
        error, log_peak = log_density_error(), -np.log(width * np.sqrt(2 * np.pi))
        underflow = 2.0 ** FORMATS[dtype].lowest / width  # some libraries flush subnormals to zero
        return np.exp(log_peak - (offset / width) ** 2 / 2 + error) * -np.expm1(-error) + 4 * underflow

    def weight_error(x: Any) -> Any:
        """Of tanh y, and so of the posterior weights: tanh has slope 1 at most, and is within 2e^−2y of 1."""
        y = a * t * x / width**2
        slip = exponent_error(x) + eps * y / width
        return eps + np.minimum(slip, 2 * np.exp(-2 * np.maximum(y - slip, 0)))

    def velocity_error(x: Any, pull: Any) -> Any:
        """Of ((s − 1)x + pull)/σ, where `pull` is exact."""
        speed = np.abs(pull - (1 - arguments["sigma_min"]) * x) / width
        return eps * (1 + np.abs(x) + a + speed) / width

    def marginal_velocity_error(x: Any) -> Any:
        return velocity_error(x, a * np.tanh(a * t * x / width**2)) + weight_error(x) * (x + a) / width

    match function:
        case "sigma" | "conditional_flow" | "particle_velocity" | "transport_map":
            return eps * (1 + x + a)
        case "transport_cost":
            return eps * (2 + a**2)
        case "conditional_velocity":
            return velocity_error(arguments["x"], arguments["x1"])
        case "conditional_log_density" | "marginal_log_density":
            return log_density_error()
        case "conditional_density" | "marginal_density":
            return density_error()
        case "posterior_mean":
            return eps + weight_error(x) * a
        case "marginal_velocity":
            return marginal_velocity_error(x)
        case "nonlinearity_gap":
            return marginal_velocity_error(2 * x) + 2 * marginal_velocity_error(x)
    raise KeyError(function)
