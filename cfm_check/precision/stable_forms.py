"""What to type instead: `cfm_impl`'s kernels as plain numpy, without the ladder."""

import inspect
import re
from functools import cache
from types import SimpleNamespace

import numpy as np

from cfm_check.precision.trial import Point
from cfm_impl import kernels

_TO_NUMPY = (
    (r'\n +""".*?"""', ""),
    (r"ops: Ops, |ops, |: Real| -> Real", ""),
    (r"ops\.softplus\(", "np.logaddexp(0, "),
    (r"ops\.", "np."),
)


@cache
def source(function: str) -> tuple[str, ...]:
    """The definitions that `function` needs, its own last.

    >>> print(*source("sigma"))
    def sigma(t, *, s):
        return (1 - t) + t * s
    """
    code = inspect.getsource(getattr(kernels, function)).strip()
    for pattern, replacement in _TO_NUMPY:
        code = re.sub(pattern, replacement, code, flags=re.DOTALL)
    callees = [name for name in re.findall(r"(?<![.\w])(\w+)\(", code)[1:] if hasattr(kernels, name)]
    return tuple(dict.fromkeys([*(line for name in callees for line in source(name)), code]))


@np.errstate(all="ignore")
def value(function: str, point: Point, dtype: str) -> float:
    """What that code gives when every step is rounded to `dtype`."""
    number = np.dtype(dtype).type
    ops = SimpleNamespace(
        pi=np.pi,
        exp=np.exp,
        tanh=np.tanh,
        log=lambda v: np.log(number(v)),
        softplus=lambda v: np.logaddexp(0, v),
    )
    arguments = {"s" if name == "sigma_min" else name: number(v) for name, v in point.items()}
    return float(getattr(kernels, function)(ops, **arguments))
