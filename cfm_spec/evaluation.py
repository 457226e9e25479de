"""From a bare definition to a public function: exact arguments in, an `mpf` right to its digits out."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from typing import Any

from mpmath import libmp, mp, mpf

from cfm_spec.arguments import bits_for, in_domain
from cfm_spec.enclosure import Context, Real, bounds_of

DEFAULT_DIGITS = 50
# Enough for most points at the first try.
GUARD_BITS = 40
# How many bits may cancel. Float64 arguments reach 12,000: the gap is cubic in atx, which can be 2^−3222.
MAX_LOST_BITS = 2**18


def settle(compute: Callable[[Context], Real], bits: int) -> mpf:
    """Raise the working precision until the bounds on `compute`'s result agree to `bits` bits."""
    guard = GUARD_BITS
    while guard <= MAX_LOST_BITS:
        low, high = bounds_of(compute(Context(bits + guard)), bits + guard)
        width = libmp.mpf_sub(high, low, GUARD_BITS, libmp.round_ceiling)
        if low != libmp.fninf and libmp.mpf_le(libmp.mpf_shift(width, bits), libmp.mpf_abs(low)):
            # Rounded, so that a value with few bits, such as 2, comes out as itself.
            return mp.make_mpf(libmp.mpf_pos(low, bits, libmp.round_nearest))
        guard *= 3
    raise ArithmeticError(f"no digit is certain: more than {guard // 3} bits cancel")


def public(definition: Callable[..., Real]) -> Callable[..., mpf]:
    """`definition` without its `ctx`, and with `digits=`."""
    _, *parameters = (
        p.replace(annotation=p.empty) for p in inspect.signature(definition).parameters.values()
    )
    digits = inspect.Parameter("digits", inspect.Parameter.KEYWORD_ONLY, default=DEFAULT_DIGITS)
    signature = inspect.Signature([*parameters, digits])

    def function(*args: Any, **kwargs: Any) -> mpf:
        given = signature.bind(*args, **kwargs).arguments
        bits = bits_for(given.pop("digits", DEFAULT_DIGITS))
        values = in_domain(given)
        if any(value is None for value in values.values()):
            return mp.make_mpf(libmp.fnan)
        return settle(lambda ctx: definition(ctx, **values), bits)

    update_wrapper(function, definition, assigned=("__name__", "__qualname__", "__doc__"))
    vars(function)["__signature__"] = signature
    function.__module__ = "cfm_spec"
    return function
