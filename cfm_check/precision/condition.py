"""The condition number, which tells a hard problem from a bad formula."""

import math
from fractions import Fraction

from mpmath import fdiv, fsub

from cfm_check.precision.trial import Point, Trial

# The relative steps to try, as powers of 1/2. The second is below every scale that float64 arguments can set.
_STEP_BITS = (80, 2400)
_LINEAR = 2.0**-20  # a step that changes the value by less than this share of it was small enough


def condition_number(trial: Trial, point: Point) -> float:
    """Σ|v·∂f/∂v|/|f| over the arguments v, by differences of the spec. It is infinite at a simple zero.

    >>> from cfm_check.subject import Subject
    >>> trial = Trial(Subject("cfm_impl"), "transport_map", "float64")
    >>> round(condition_number(trial, {"z": -1.0, "x1": 1.5, "sigma_min": 1.0}), 6)
    7.0
    """
    for bits in _STEP_BITS:
        digits = bits // 3 + 10
        value = trial.exact(point, digits)
        # Toward zero, so that a step never leaves the domain.
        shrink = 1 - Fraction(1, 2**bits)
        moved = [trial.exact(point | {name: Fraction(v) * shrink}, digits) for name, v in point.items() if v]
        if value == 0:
            return math.inf if any(moved) else 0.0
        changes = [fdiv(fsub(other, value, prec=53), value, prec=53) for other in moved]
        if all(abs(change) < _LINEAR for change in changes):
            return sum((abs(float(change * 2**bits)) for change in changes), 0.0)
    return math.inf
