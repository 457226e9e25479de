"""`MixturePath`: exact arguments in, and `mpf`s out that are right to their digits."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from typing import Any

import numpy as np
from mpmath import libmp, mp, mpf

from cfm_spec.arguments import bits_for, exact
from cfm_spec.enclosure import Context, Enclosure, Real, bounds_of
from cfm_spec.evaluation import DEFAULT_DIGITS, settle
from cfm_spec.mixture import definitions
from cfm_spec.mixture.arithmetic import MixtureContext, NotPositive, TooCoarse, invert
from cfm_spec.mixture.schedules import Linear, Schedule, within

# Bounds cannot prove that irrational terms cancel exactly. Bounds this close around zero count as zero.
ZERO = libmp.from_man_exp(1, -2000)
# Rounding leaves A·Aᵀ this far from symmetric and semi-definite, relative to its largest entry.
SLACK = Fraction(1, 10**11)
_STRAIGHT = Linear()


class MixturePath:
    """The path to a mixture of Gaussians, with the arguments of `cfm_impl.MixturePath`.

    Each field takes one time and one point, a sequence of d numbers, at their exact values. It returns an
    `mpf` or a list of d of them, each right to `digits` significant digits. A value that cancels to within
    2^−2000 of zero is given as 0.

    >>> path = MixturePath([[2, 1], [-1, 0]], scales=0.25, weights=[3, 1])
    >>> [float(u) for u in path.velocity(0, [0, 0])]
    [1.25, 0.75]
    """

    def __init__(
        self,
        means: Any,
        scales: Any = None,
        weights: Any = None,
        schedule: Schedule = _STRAIGHT,
        *,
        covariances: Any = None,
    ) -> None:
        if not isinstance(schedule, Schedule):
            raise TypeError(f"schedule must be one of cfm_spec's schedules, got {schedule!r}")
        if scales is not None and covariances is not None:
            raise ValueError("give scales or covariances, not both")
        means = _finite("means", means)
        if means.ndim not in (1, 2) or not means.size:
            raise ValueError(f"means must have shape (K, d) or (K,), and not be empty, got {means.shape}")
        count = len(means)
        means = means.reshape(count, -1)
        self.schedule, self.dim = schedule, means.shape[1]

        weights = _not_negative("weights", [1] * count if weights is None else weights, (count,))
        if not weights.any():
            raise ValueError("weights must not all be zero")
        if covariances is None:
            scales = np.array(0 if scales is None else scales, dtype=object)
            scales = _not_negative("scales", scales.repeat(count) if scales.size == 1 else scales, (count,))
            matrices = list(scales.reshape(count, 1, 1) ** 2)
        else:
            given = _shaped("covariances", _finite("covariances", covariances), (count, self.dim, self.dim))
            matrices = [_covariance(f"covariances[{k}]", matrix) for k, matrix in enumerate(given)]
        parts = map(definitions.Gaussian, weights / weights.sum(), means, matrices)
        self._components = [part for part in parts if part.weight]

    def velocity(self, t: Any, x: Any, *, digits: int = DEFAULT_DIGITS) -> list[mpf]:
        """E[dx_t/dt | x_t = x].

        >>> float(MixturePath([2]).velocity(0.5, [0])[0])
        4.0
        """
        return self._evaluate(definitions.velocity, self.dim, t, x, digits)

    def score(self, t: Any, x: Any, *, digits: int = DEFAULT_DIGITS) -> list[mpf]:
        """The gradient of the log density in x.

        >>> float(MixturePath([2]).score(0.5, [3])[0])
        -8.0
        """
        return self._evaluate(definitions.score, self.dim, t, x, digits)

    def posterior_mean(self, t: Any, x: Any, *, digits: int = DEFAULT_DIGITS) -> list[mpf]:
        """E[data | x_t = x].

        >>> float(MixturePath([0], scales=1).posterior_mean(0.5, [3])[0])
        3.0
        """
        return self._evaluate(definitions.posterior_mean, self.dim, t, x, digits)

    def log_density(self, t: Any, x: Any, *, digits: int = DEFAULT_DIGITS) -> mpf:
        """The log density of x_t at x.

        >>> float(MixturePath([2]).log_density(0, [0]))
        -0.9189385332046728
        """
        return self._evaluate(definitions.log_density, 1, t, x, digits)[0]

    def divergence(self, t: Any, x: Any, *, digits: int = DEFAULT_DIGITS) -> mpf:
        """The divergence of the velocity in x.

        >>> float(MixturePath([[2, 1]]).divergence(0.5, [0, 0]))
        -4.0
        """
        return self._evaluate(definitions.divergence, 1, t, x, digits)[0]

    def _evaluate(self, field: Callable[..., Any], size: int, t: Any, x: Any, digits: int) -> list[mpf]:
        bits, time = bits_for(digits), within("t", t, "in [0, 1]", 0, 1)
        point = _shaped("x", np.atleast_1d(_exact("x", x)), (self.dim,))
        if None in point:
            return [mp.make_mpf(libmp.fnan)] * size

        @cache
        def values(working_bits: int) -> Any:
            ctx = MixtureContext(working_bits)
            now = self.schedule.at(ctx, time)
            try:
                return field(ctx, [definitions.Conditional(ctx, c, now, point) for c in self._components])
            except TooCoarse:
                return [Enclosure((libmp.fninf, libmp.finf), working_bits)] * size
            except NotPositive:
                raise ValueError(f"the law has no density at t = {t}") from None

        def entry(index: int, ctx: Context) -> Real:
            value = values(ctx.bits)[index]
            low, high = bounds_of(value, ctx.bits)
            straddles = libmp.mpf_sign(low) != libmp.mpf_sign(high)
            return Fraction(0) if straddles and libmp.mpf_lt(libmp.mpf_sub(high, low, bits), ZERO) else value

        return [settle(partial(entry, index), bits) for index in range(size)]


def _exact(name: str, values: Any) -> np.ndarray:
    return np.vectorize(partial(exact, name), otypes=[object])(np.array(values, dtype=object))


def _finite(name: str, values: Any) -> np.ndarray:
    array = _exact(name, values)
    if None in array:
        raise ValueError(f"{name} must be finite")
    return array


def _shaped(name: str, array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
    return array


def _not_negative(name: str, values: Any, shape: tuple[int, ...]) -> np.ndarray:
    array = _shaped(name, _finite(name, values), shape)
    if array.min() < 0:
        raise ValueError(f"{name} must not be negative")
    return array


def _covariance(name: str, matrix: np.ndarray) -> np.ndarray:
    slack, symmetric = SLACK * (abs(matrix).max() or 1), (matrix + matrix.T) / 2
    if abs(matrix - symmetric).max() > slack:
        raise ValueError(f"{name} must be symmetric")
    try:
        invert(symmetric + np.eye(len(matrix), dtype=object) * slack)
    except NotPositive:
        raise ValueError(f"{name} must be positive semi-definite") from None
    return symmetric
