"""A schedule's values at one time, or at one time for each point."""

from typing import NamedTuple

from cfm_impl.mixture.frameworks import Array
from cfm_impl.mixture.schedules import Schedule

# The error that the fields promise in float64, relative to 1 + ‖exact‖: up to t = LATE, and after it.
TOLERANCE, LATE, LATE_TOLERANCE = 1e-12, 0.9, 1e-9


class Moment(NamedTuple):
    """Each entry is a scalar or has shape (B,). A component is then N(α·mean, α²·covariance + σ²I)."""

    alpha: Array
    shortfall: Array
    variance: Array
    alpha_rate: Array
    variance_rate: Array
    tolerance: Array = TOLERANCE

    @classmethod
    def of(cls, schedule: Schedule, t: Array) -> "Moment":
        values = [getattr(schedule, name)(t) for name in cls._fields[:-1]]
        if isinstance(t, float):  # Python's own floats are the quickest, and suit any dtype
            t, values = float(t), list(map(float, values))
        return cls._make([*values, TOLERANCE + (LATE_TOLERANCE - TOLERANCE) * (t > LATE)])

    def at(self, points: slice | Array) -> "Moment":
        """The same, for some of the points."""
        return Moment(*[value[points] if getattr(value, "ndim", 0) else value for value in self])

    def blur(self, variances: Array) -> Array:
        """The variances of x_t, from those of the data."""
        return self.alpha**2 * variances + self.variance

    def offset(self, x: Array, mean: Array) -> Array:
        """x − α·mean. Late on it is taken as (x − mean) + (1 − α)·mean, whose large terms cancel exactly."""
        late = (self.alpha > 0.5) * 1.0
        return (x - late * mean) + (late * self.shortfall + (late - 1) * self.alpha) * mean
