"""What mixtures need beyond the worked example: functions of enclosures, and the inverse of a matrix."""

from fractions import Fraction

import numpy as np
from mpmath import libmp

from cfm_spec.enclosure import Context, Enclosure, Real, bounds_of


class TooCoarse(ArithmeticError):
    """The working precision cannot tell a pivot's sign."""


class NotPositive(ArithmeticError):
    """A matrix is not positive definite."""


class MixtureContext(Context):
    """Both functions are increasing, so each bound of the argument gives a bound of the result."""

    def sin_pi(self, value: Fraction) -> Real:
        """sin(π·value), for a value in [0, ½]. Both ends stay exact."""
        if value in (0, Fraction(1, 2)):
            return 2 * value
        return self._around(*(libmp.mpf_sin_pi(bound, self.bits) for bound in bounds_of(value, self.bits)))

    def exp(self, value: Real) -> Real:
        if isinstance(value, Fraction):
            return super().exp(value)
        ends = [bounds_of(self.exp(Fraction(*libmp.to_rational(end))), self.bits) for end in value.bounds]
        return Enclosure((ends[0][0], ends[1][1]), self.bits)


def invert(matrix: np.ndarray) -> tuple[np.ndarray, list[Real]]:
    """The inverse of a positive definite matrix, and the pivots, whose product is its determinant."""
    size = len(matrix)
    rows, pivots = np.hstack([matrix, np.eye(size, dtype=object)]), []
    for i in range(size):
        low, high = map(libmp.mpf_sign, bounds_of(rows[i, i], libmp.dps_to_prec(1)))
        if low <= 0:
            raise NotPositive if high <= 0 else TooCoarse
        pivots.append(rows[i, i])
        row = rows[i] / rows[i, i]
        rows = rows - np.outer(rows[:, i], row)
        rows[i] = row
    return rows[:, size:], pivots
