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
from cfm_impl.ladder.climb import evaluate

# The ladder gives any formula to a few ULP, and so it gives f − near to a few of that difference's far
# smaller ULP. With `near` this close to f, it must climb past the rung that answered for f itself.
GAP = 2.0**-26
_OURS = Subject(cfm_impl)
_SPANS = (("t", (0.0, 1.0)), ("s", (0.0, 1.0)))


def nearly_exact(function: str, batch: Batch) -> Floats:
    """`cfm_impl`'s values in float64. Should it raise they are NaN, which makes every point a suspect."""
    return Trial(_OURS, function, "float64").values(spread(batch))


@np.errstate(all="ignore")
def estimate(function: str, batch: Batch, got: Floats, want: Floats, dtype: str) -> Floats:
    """The errors of `got` in ULP, where `want` is `nearly_exact`."""
    floats, error = FORMATS[dtype], got - want
    # The few ULP by which `want` is off matter only to a float64 that is about as close.
    close = np.flatnonzero(np.isfinite(want) & (abs(error) <= GAP * abs(want)))
    if dtype == "float64" and len(close):
        near = want[close] * (1 - GAP)
        arguments = {"s" if name == "sigma_min" else name: v[close] for name, v in spread(batch).items()}
        rest = evaluate(_remainder(function), arguments | {"near": near}, _SPANS, np.dtype(np.float64))
        error[close] = (got[close] - near) - rest
    size = np.clip(abs(want), 2.0**floats.lowest, floats.largest)
    ulps = abs(error) / np.ldexp(floats.eps, np.frexp(size)[1] - 1)
    overflowed = np.isinf(got) & (got == floats.round(want))
    return np.where(overflowed, 0, np.where(np.isnan(ulps), np.inf, ulps))


@cache
def _remainder(function: str) -> Callable[..., Any]:
    kernel = getattr(kernels, function)
    return lambda ops, near, **arguments: kernel(ops, **arguments) - near
