"""A subject's functions as a claim sees them: each result comes with the error that it is allowed."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from mpmath import libmp

import cfm_spec
from cfm_check.floats import FORMATS
from cfm_check.properties.approx import Approx, Bounds, Call, exact
from cfm_check.properties.search import require_testable
from cfm_check.rounding import explained, in_box
from cfm_check.subject import FUNCTIONS, Subject, pasteable

Function = Callable[..., Approx]
Step = Callable[[Approx], Approx]  # `exactly` or `nearest`
SPEC_DIGITS = 25


def in_domain(arguments: dict[str, float]) -> bool:
    """Whether σ > 0, if the function that takes `arguments` divides by it."""
    return not ("x" in arguments and arguments["t"] == 1 and arguments["sigma_min"] == 0)


@lru_cache
def _as_float(bounds: Bounds) -> float:
    """A case that needs an argument which is no float, such as 2x at 1e308, is set aside."""
    value = libmp.to_float(bounds[0])
    require_testable(exact(value).bounds == bounds)
    return value


def _by_name(function: str, positional: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, float]:
    given = dict(zip(FUNCTIONS[function], positional, strict=False)) | keywords
    arguments = {name: _as_float(exact(value).bounds) for name, value in given.items()}
    require_testable(in_domain(arguments))
    return arguments


def spec(function: str) -> Function:
    """The exact `function`, by its definition."""

    def call(*positional: Any, **keywords: Any) -> Approx:
        arguments = _by_name(function, positional, keywords)
        value = exact(getattr(cfm_spec, function)(**arguments, digits=SPEC_DIGITS))
        return value.give_or_take(value * 10.0**-SPEC_DIGITS)

    return call


class Readings:
    """Calls `subject`. Our own packages are allowed their budget, and others what rounding explains."""

    def __init__(self, subject: Subject, dtype: str) -> None:
        self.subject, self.dtype, self.floats = subject, dtype, FORMATS[dtype]
        self.budget = subject.budget(dtype, None)

    def function(self, name: str) -> Function:
        return partial(self._read, name)

    def nearest(self, value: Approx | float) -> Approx:
        """The float that stands for `value` in a further call."""
        rounded = float(self.floats.round(float(value)))
        require_testable(math.isfinite(rounded))
        return exact(rounded)

    def exactly(self, result: Approx) -> Approx:
        """A result with no error allowed, for a fact that our own packages promise in floats."""
        [call] = result.calls
        return Approx(exact(call.value).bounds, result.calls) if self.subject.promises else result

    def _read(self, function: str, *positional: Any, **keywords: Any) -> Approx:
        arguments = _by_name(function, positional, keywords)
        require_testable(all(map(self.floats.holds, arguments.values())))
        require_testable(self.budget is not None or in_box(arguments, self.dtype))
        got = self.subject.at(function, arguments, self.dtype)
        call = Call(function, arguments, self.dtype, self.subject.framework, got)
        if math.isnan(got) or (math.isinf(got) and self.budget is None):
            raise AssertionError(f"{pasteable(*call[:-1])}\n  got  {got}\n  want a finite number")
        return Approx(self._bounds(function, arguments, got), (call,))

    def _bounds(self, function: str, arguments: dict[str, float], got: float) -> Bounds:
        if self.budget is None:
            allowed = float(explained(function, arguments, self.dtype))
            require_testable(allowed < 1 + abs(got))  # or no digit could be told right from wrong
        elif math.isinf(got):
            beyond = Approx((libmp.from_float(self.floats.largest), libmp.finf))
            return (beyond if got > 0 else -beyond).bounds
        else:
            # The budget counts the spacing at the exact value, which may lie just past a power of two.
            allowed = self.budget * self.floats.spacing(abs(got) + self.budget * self.floats.spacing(got))
        return exact(got).give_or_take(allowed).bounds
