"""Schedules: how much data, α(t), and how much noise, σ(t), make x_t. Noise is at t = 0."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol, runtime_checkable

from cfm_impl import kernels
from cfm_impl.mixture.frameworks import Array, namespace


@runtime_checkable
class Schedule(Protocol):
    """x_t = α(t)·data + σ(t)·noise. Subclass it, and write α, σ and their rates.

    Each method takes a float or an array (numpy, torch or JAX), and works element by element. The last
    three follow from the first four: override one where its default cancels, or is 0·∞.

    >>> class Quadratic(Schedule):
    ...     def alpha(self, t): return t * t
    ...     def sigma(self, t): return 1 - t * t
    ...     def alpha_rate(self, t): return 2 * t
    ...     def sigma_rate(self, t): return -2 * t
    >>> Quadratic().variance_rate(0.5)
    -1.5
    """

    @abstractmethod
    def alpha(self, t: Array) -> Array:
        """α, the factor of the data."""

    @abstractmethod
    def sigma(self, t: Array) -> Array:
        """σ, the factor of the noise."""

    @abstractmethod
    def alpha_rate(self, t: Array) -> Array:
        """dα/dt."""

    @abstractmethod
    def sigma_rate(self, t: Array) -> Array:
        """dσ/dt."""

    def shortfall(self, t: Array) -> Array:
        """1 − α. Its digits count near t = 1, when the data lies far from the origin."""
        return 1 - self.alpha(t)

    def variance(self, t: Array) -> Array:
        """σ²."""
        return self.sigma(t) ** 2

    def variance_rate(self, t: Array) -> Array:
        """d(σ²)/dt = 2σσ′, which can be finite where σ′ is not."""
        return 2 * self.sigma(t) * self.sigma_rate(t)


@dataclass(frozen=True)
class Linear(Schedule):
    """Straight paths: α = t and σ = 1 + t(σ_min − 1).

    >>> Linear(sigma_min=0.5).sigma(0.5)
    0.75
    """

    sigma_min: float = 0.0

    def __post_init__(self) -> None:
        _store_float(self, "sigma_min", "in [0, 1]", 0, 1)

    def alpha(self, t: Array) -> Array:
        return t

    def sigma(self, t: Array) -> Array:
        kernel: Any = kernels.sigma  # it needs operators alone, so any array serves, with no `ops`
        return kernel(None, t, s=self.sigma_min)

    def alpha_rate(self, t: Array) -> Array:
        return 0 * t + 1

    def sigma_rate(self, t: Array) -> Array:
        return 0 * t + (self.sigma_min - 1)


@dataclass(frozen=True)
class Cosine(Schedule):
    """A quarter circle: α = sin(πt/2) and σ = cos(πt/2).

    >>> float(Cosine().sigma(1.0))
    0.0
    """

    def alpha(self, t: Array) -> Array:
        return namespace(t).sin(math.pi / 2 * t)

    def sigma(self, t: Array) -> Array:
        return self.alpha(1 - t)  # cos(π/2) is 6e-17 in floats

    def alpha_rate(self, t: Array) -> Array:
        return math.pi / 2 * self.sigma(t)

    def sigma_rate(self, t: Array) -> Array:
        return -math.pi / 2 * self.alpha(t)

    def shortfall(self, t: Array) -> Array:
        return 2 * self.alpha((1 - t) / 2) ** 2


@dataclass(frozen=True)
class VariancePreserving(Schedule):
    """The diffusion whose rate β grows from β_min at the data to β_max at the noise: σ² = 1 − α².

    α(0) is not 0, so the path does not start from pure noise. σ′(1) is −∞.

    >>> round(float(VariancePreserving().alpha(0.0)), 4)
    0.0066
    """

    beta_min: float = 0.1
    beta_max: float = 20.0

    def __post_init__(self) -> None:
        _store_float(self, "beta_min", "finite and at least 0", 0, math.inf)
        _store_float(self, "beta_max", "finite and at least beta_min", self.beta_min, math.inf)
        if not self.beta_max:
            raise ValueError("beta_max must be positive, got 0")

    def _log_alpha(self, t: Array) -> Array:
        return (t - 1) * (self._beta(t) + self.beta_min) / 4

    def _beta(self, t: Array) -> Array:
        return self.beta_min + (1 - t) * (self.beta_max - self.beta_min)

    def alpha(self, t: Array) -> Array:
        return namespace(t).exp(self._log_alpha(t))

    def sigma(self, t: Array) -> Array:
        return namespace(t).sqrt(self.variance(t))

    def alpha_rate(self, t: Array) -> Array:
        return self.alpha(t) * self._beta(t) / 2

    def sigma_rate(self, t: Array) -> Array:
        xp, sigma = namespace(t), self.sigma(t)
        limit = -math.inf if self.beta_min else -math.sqrt(self.beta_max / 2)
        return xp.where(sigma == 0, limit, self.variance_rate(t) / (2 * xp.where(sigma == 0, 1, sigma)))[()]

    def shortfall(self, t: Array) -> Array:
        return -namespace(t).expm1(self._log_alpha(t))

    def variance(self, t: Array) -> Array:
        return 0 - namespace(t).expm1(2 * self._log_alpha(t))  # a bare minus would give −0 at t = 1

    def variance_rate(self, t: Array) -> Array:
        return -self._beta(t) * self.alpha(t) ** 2


def _store_float(schedule: Schedule, name: str, rule: str, low: float, high: float) -> None:
    """Check a parameter, and keep it as a Python float, which takes on the dtype of any array."""
    value = getattr(schedule, name)
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a real number, got {value!r}")
    if not (low <= float(value) <= high and math.isfinite(value)):
        raise ValueError(f"{name} must be {rule}, got {value}")
    object.__setattr__(schedule, name, float(value))
