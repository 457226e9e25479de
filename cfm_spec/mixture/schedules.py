"""The schedules of x_t = α(t)·data + σ(t)·noise, with noise at t = 0."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from cfm_spec import definitions
from cfm_spec.arguments import exact
from cfm_spec.enclosure import Real
from cfm_spec.mixture.arithmetic import MixtureContext


class Moment(NamedTuple):
    """α and σ², and their derivatives in t. σ′ itself may be infinite."""

    alpha: Real
    variance: Real
    alpha_rate: Real
    variance_rate: Real


def within(name: str, value: Any, rule: str, low: Fraction | int, high: int | None = None) -> Fraction:
    """The exact value of a number, which must be finite and lie between the limits."""
    number = exact(name, value)
    if number is None or number < low or (high is not None and number > high):
        raise ValueError(f"{name} must be {rule}, got {value}")
    return number


@dataclass(frozen=True)
class Linear:
    """α = t and σ = 1 + t(σ_min − 1).

    >>> from cfm_spec.mixture import MixturePath
    >>> float(MixturePath([2], schedule=Linear(sigma_min=0.5)).velocity(0, [1])[0])
    1.5
    """

    sigma_min: Any = 0.0

    def __post_init__(self) -> None:
        self._exact()

    def _exact(self) -> Fraction:
        return within("sigma_min", self.sigma_min, "in [0, 1]", 0, 1)

    def at(self, ctx: MixtureContext, t: Fraction) -> Moment:
        sigma_min = self._exact()
        sigma = definitions.sigma(ctx, t, sigma_min=sigma_min)
        return Moment(t, sigma * sigma, Fraction(1), 2 * sigma * (sigma_min - 1))


@dataclass(frozen=True)
class Cosine:
    """α = sin(πt/2) and σ = cos(πt/2).

    >>> from cfm_spec.mixture import MixturePath
    >>> float(MixturePath([2], schedule=Cosine()).velocity(0, [1])[0])
    3.141592653589793
    """

    def at(self, ctx: MixtureContext, t: Fraction) -> Moment:
        sin, cos = ctx.sin_pi(t / 2), ctx.sin_pi((1 - t) / 2)
        return Moment(sin, cos * cos, ctx.pi / 2 * cos, 0 - ctx.pi * cos * sin)


@dataclass(frozen=True)
class VariancePreserving:
    """log α = −(1 − t)²(β_max − β_min)/4 − (1 − t)β_min/2, and σ² = 1 − α².

    >>> from cfm_spec.mixture import MixturePath
    >>> float(MixturePath([0], scales=0.5, schedule=VariancePreserving()).velocity(1, [1])[0])
    -0.15000000000000002
    """

    beta_min: Any = 0.1
    beta_max: Any = 20.0

    def __post_init__(self) -> None:
        if not self._exact()[1]:
            raise ValueError("beta_max must be positive, got 0")

    def _exact(self) -> tuple[Fraction, Fraction]:
        low = within("beta_min", self.beta_min, "finite and at least 0", 0)
        return low, within("beta_max", self.beta_max, "finite and at least beta_min", low)

    def at(self, ctx: MixtureContext, t: Fraction) -> Moment:
        low, high = self._exact()
        alpha = ctx.exp(-((1 - t) ** 2) * (high - low) / 4 - (1 - t) * low / 2)
        alpha_rate = alpha * ((1 - t) * (high - low) / 2 + low / 2)
        return Moment(alpha, 1 - alpha * alpha, alpha_rate, -2 * alpha * alpha_rate)


Schedule = Linear | Cosine | VariancePreserving
