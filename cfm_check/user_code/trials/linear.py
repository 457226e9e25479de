"""Compare an answer that should be p(t)·u + q(t)·v with what a convention makes of it.

A path's x_t and target have that form, in the data and the noise. So has a conversion, in x and its value.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cfm_check.user_code.convention import Coefficients, Convention, Factors
from cfm_check.user_code.subject import Subject
from cfm_check.user_code.trials.fitting import regress, rms
from cfm_impl.mixture import Linear, Schedule, VariancePreserving

TOLERANCE = 1e-4  # of 1 + |want|: room for guards such as "+ 1e-8", and for differenced derivatives
SINGLE_EPS = 2.0**-23  # float64 code may keep its clock or its schedule in float32
LEAST_SIGMA_MIN = 5e-6  # a smaller difference in σ_min is within float32's reach of none
VANISHED = 1e-6  # an α or σ below this is 0 but for the nudge
BETTER = 4  # a refitted schedule counts if it leaves this many times less misfit


def spread_times(subject: Subject, *extra: float) -> np.ndarray:
    """Progress, in no order: one draw from each of 40 strata of [0.02, 0.98], and `extra`."""
    strata = (np.arange(40) + subject.rng.random(40)) / 40
    return subject.rng.permutation(np.append(0.02 + 0.96 * strata, extra))


def repeats_for(subject: Subject) -> int:
    """Rows for each time, so that two factors can be told from a dozen numbers or more."""
    return -(-24 // subject.size)


@dataclass(frozen=True)
class Comparison:
    """`got`, `u` and `v` have one row for each time in the column `t`.

    An `indirect` answer may have been reached by way of a division by α or σ, and lose digits there. With a
    `nudge`, the factors at an end are limits, taken that far inside.
    """

    t: np.ndarray
    got: np.ndarray
    u: np.ndarray
    v: np.ndarray
    factors: Callable[[Coefficients], Factors]
    convention: Convention
    eps: float
    indirect: bool = False
    nudge: float = 0.0

    def under(self, convention: Convention) -> "Comparison":
        return replace(self, convention=convention)

    @cached_property
    def progress(self) -> np.ndarray:
        return np.clip(self.convention.progress(self.t), 0, 1)

    @cached_property
    def coefficients(self) -> Coefficients:
        return self._at(self.progress)

    @cached_property
    def want(self) -> np.ndarray:
        return self._combine(self.coefficients)

    @cached_property
    def allowed(self) -> np.ndarray:
        """The tolerance, and what rounding can explain: of the terms, of the time, and of σ."""
        eps, exact = max(self.eps, SINGLE_EPS), self.coefficients
        p, q = self.factors(exact)
        allowed = TOLERANCE * (1 + abs(self.want)) + 4 * eps * (abs(p * self.u) + abs(q * self.v))

        # Where σ² = 1 − α² it is often computed so, and is then off by eps itself.
        circular = (abs(exact.alpha**2 + exact.sigma**2 - 1) < 1e-9) & (exact.sigma > VANISHED)
        widening = np.where(circular, np.sqrt(1 + 2 * eps / exact.sigma**2), 1)
        nearby = [self._at(self.progress + shift) for shift in (-eps, eps)]
        nearby.append(exact._replace(sigma=exact.sigma * widening, sigma_rate=exact.sigma_rate / widening))
        allowed += np.fmax.reduce([abs(self._combine(other) - self.want) for other in nearby])

        if self.indirect:
            gain = sum(np.where(divisor > VANISHED, 1 / divisor, 0) for divisor in (exact.alpha, exact.sigma))
            allowed += eps * gain * (abs(self.u) + abs(self.v))
        return allowed

    @cached_property
    def finite(self) -> np.ndarray:
        """The times at which `got` is finite. The rest of this class looks at those alone."""
        return np.isfinite(self.got).all(axis=1)

    @cached_property
    def at_end(self) -> np.ndarray:
        return np.isin(self.progress[:, 0], (0, 1))

    def matches(self, values: np.ndarray, *, slack: float | np.ndarray = 1) -> np.ndarray:
        """For each time, whether `got` is `values`, as nearly as it has to be `want`."""
        return (abs(self.got - values) <= slack * self.allowed).all(axis=1) | ~self.finite

    def equals(self, values: np.ndarray, *, slack: float | np.ndarray = 1) -> bool:
        """Whether `got` is `values`, and clearly nearer to them than to `want`.

        The ends do not count: another formula may well be singular there.
        """
        inner = self.finite & ~self.at_end
        nearer = inner.any() and 2 * rms((self.got - values)[inner]) < rms((self.got - self.want)[inner])
        return bool(nearer and self.matches(values, slack=slack)[inner].all())

    @cached_property
    def holds(self) -> bool:
        """Within the tolerance, and with no other σ_min standing out from below it."""
        if not (self.finite.any() and self.matches(self.want).all()):
            return False
        return not isinstance(self.convention.schedule, Linear) or self.refitted is self

    @cached_property
    def errors(self) -> np.ndarray:
        return np.where(self.finite[:, None], abs(self.got - self.want) / (1 + abs(self.want)), 0)

    @cached_property
    def worst(self) -> tuple[int, int]:
        """The element that exceeds its allowance most."""
        excess = np.where(self.finite[:, None], abs(self.got - self.want) / self.allowed, 0)
        return divmod(int(excess.argmax()), excess.shape[1])

    @cached_property
    def seen(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The factors p and q that fit `got` best at each time, as columns, and what they leave over."""
        (p, q), rest = regress(self.got, self.u, self.v)
        return p[:, None], q[:, None], rest

    @cached_property
    def refitted(self) -> "Comparison":
        """Under a schedule of the same family that fits far better, in the fewest digits; or itself."""
        schedule = self.convention.schedule
        rows = self.finite & ~self.at_end & np.isfinite(self.want + self.allowed).all(axis=1)
        if not rows.any() or self.errors[rows].max() < LEAST_SIGMA_MIN / 5:
            return self
        build: Callable[..., Schedule]
        if isinstance(schedule, Linear):
            build, start, bounds = Linear, [schedule.sigma_min], (0.0, 1.0)
        elif isinstance(schedule, VariancePreserving):
            start, bounds = [schedule.beta_min, schedule.beta_max], (1e-9, 1e3)
            build = lambda *betas: VariancePreserving(*sorted(betas))  # noqa: E731
        else:
            return self

        def changed(values: np.ndarray | list[float]) -> Comparison:
            return self.under(replace(self.convention, schedule=build(*values)))

        def misfit(values: np.ndarray | list[float]) -> np.ndarray:
            scaled = ((self.got - changed(values).want) / self.allowed)[rows, :24]
            return np.nan_to_num(scaled, posinf=0, neginf=0).ravel()

        from scipy.optimize import least_squares

        best = least_squares(misfit, np.clip(start, *bounds), bounds=bounds, method="dogbox").x
        if abs(best - start).max() < LEAST_SIGMA_MIN or BETTER * rms(misfit(best)) > rms(misfit(start)):
            return self
        shortened = ([float(f"{value:.{digits}g}") for value in best.round(7)] for digits in range(1, 18))
        enough = 1.5 * rms(misfit(best)) + SINGLE_EPS / TOLERANCE
        return changed(next((values for values in shortened if rms(misfit(values)) <= enough), best))

    @property
    def other_sigma_min(self) -> float | None:
        """The σ_min under which the answer holds, if it is not the convention's."""
        schedule = self.refitted.convention.schedule
        if self.refitted is self or not isinstance(schedule, Linear) or not self.refitted.holds:
            return None
        return schedule.sigma_min if schedule.sigma_min < 1 else None  # at 1, σ is simply left out

    def _at(self, progress: np.ndarray) -> Coefficients:
        return self.convention.coefficients(np.clip(progress, self.nudge, 1 - self.nudge))

    def _combine(self, coefficients: Coefficients) -> np.ndarray:
        p, q = self.factors(coefficients)
        return p * self.u + q * self.v
