"""A quick estimate of the error at many points, to pick the few that are worth a call to the spec.

No estimate is ever reported.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

import cfm_impl
from cfm_check.floats import FORMATS, Floats
from cfm_check.precision.trial import Batch, Trial, spread
from cfm_check.subject import Subject
from cfm_impl import kernels
from cfm_impl.functions import KERNEL_SPANS
from cfm_impl.ladder.climb import evaluate

# The ladder gives any formula to a few ULP, and so it gives f − near to a few of that difference's far
# smaller ULP. With `near` this close to f, it is held to a tolerance 4,096 times tighter than for f.
GAP = 2.0**-12
# On the fast rungs nothing can follow an exp, so a density is compared through its logarithm.
_LOGARITHMS = {"conditional_density": "conditional_log_density", "marginal_density": "marginal_log_density"}
_OURS = Subject(cfm_impl)


def nearly_exact(function: str, batch: Batch) -> Floats:
    """`cfm_impl`'s values in float64. Should it raise they are NaN, which makes every point a suspect."""
    return Trial(_OURS, function, "float64").values(spread(batch))


@np.errstate(all="ignore")
def estimate(function: str, batch: Batch, got: Floats, want: Floats, dtype: str) -> Floats:
    """The errors of `got` in ULP, where `want` is `nearly_exact`."""
    floats, error = FORMATS[dtype], got - want
    # The few ULP by which `want` is off matter only to a float64 that is about as close.
    close = np.isfinite(want) & (abs(error) <= GAP * abs(want)) & ((want > 0) | (function not in _LOGARITHMS))
    if dtype == "float64" and close.any():
        near = want[close] * (1 - GAP)
        arguments = {"s" if name == "sigma_min" else name: v[close] for name, v in spread(batch).items()}
        rest = evaluate(_remainder(function), arguments | {"near": near}, KERNEL_SPANS, np.dtype(np.float64))
        error[close] = (got[close] - near) - (near * np.expm1(rest) if function in _LOGARITHMS else rest)
    size = np.clip(abs(want), 2.0**floats.lowest, floats.largest)
    ulps = abs(error) / np.ldexp(floats.eps, np.frexp(size)[1] - 1)
    overflowed = np.isinf(got) & (got == floats.round(want))
    return np.where(overflowed, 0, np.where(np.isnan(ulps), np.inf, ulps))


@cache
def _remainder(function: str) -> Callable[..., Any]:
    """f − near, or for a density log f − log near."""
    kernel = getattr(kernels, _LOGARITHMS.get(function, function))
    if function in _LOGARITHMS:
        return lambda ops, near, **arguments: kernel(ops, **arguments) - ops.log(near)
    return lambda ops, near, **arguments: kernel(ops, **arguments) - near
