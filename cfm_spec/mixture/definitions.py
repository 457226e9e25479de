"""A mixture's fields by their definitions. Vectors and matrices are numpy arrays of exact numbers."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cfm_spec.enclosure import Real
from cfm_spec.mixture.arithmetic import MixtureContext, invert
from cfm_spec.mixture.schedules import Moment


class Gaussian(NamedTuple):
    """One component of the data. The covariance of a round one is 1×1, and stands for that multiple of I."""

    weight: Fraction
    mean: np.ndarray
    covariance: np.ndarray


def _times(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return (matrix @ vector.reshape(len(matrix), len(vector) // len(matrix))).ravel()


class Conditional:
    """What holds at x, given that the data is from one component: x_t is then N(α·mean, α²·cov + σ²I)."""

    def __init__(self, ctx: MixtureContext, data: Gaussian, now: Moment, x: np.ndarray) -> None:
        identity = np.eye(len(data.covariance), dtype=object)
        copies = len(x) // len(identity)
        precision, pivots = invert(data.covariance * now.alpha * now.alpha + identity * now.variance)
        offset = x - data.mean * now.alpha
        whitened = _times(precision, offset)

        self.mass = data.weight * ctx.exp(offset @ whitened / -2)
        for pivot in pivots * copies:
            self.mass /= ctx.sqrt(2 * ctx.pi * pivot)
        self.score = 0 - whitened

        # Gaussian conditioning: E[y | x] = E[y] + Cov(y, x)·Cov(x)⁻¹·(x − E[x]), for y the data or dx_t/dt.
        self.posterior_mean = data.mean + _times(data.covariance * now.alpha, whitened)
        with_velocity = data.covariance * now.alpha * now.alpha_rate + identity * now.variance_rate / 2
        self.velocity = data.mean * now.alpha_rate + _times(with_velocity, whitened)
        self.divergence = copies * np.trace(with_velocity @ precision)


def _density(parts: list[Conditional]) -> Real:
    return np.array([part.mass for part in parts]).sum()


def log_density(ctx: MixtureContext, parts: list[Conditional]) -> list[Real]:
    """log p, where p is the weighted sum of the components' densities."""
    return [ctx.log(_density(parts))]


def score(ctx: MixtureContext, parts: list[Conditional]) -> np.ndarray:
    """∇p/p."""
    return np.sum([part.score * part.mass for part in parts], axis=0) / _density(parts)


def posterior_mean(ctx: MixtureContext, parts: list[Conditional]) -> np.ndarray:
    """E[data | x_t = x]."""
    return np.sum([part.posterior_mean * part.mass for part in parts], axis=0) / _density(parts)


def velocity(ctx: MixtureContext, parts: list[Conditional]) -> np.ndarray:
    """u = E[dx_t/dt | x_t = x]: the flux over the density."""
    return np.sum([part.velocity * part.mass for part in parts], axis=0) / _density(parts)


def divergence(ctx: MixtureContext, parts: list[Conditional]) -> list[Real]:
    """div(flux/p) = div(flux)/p − u·∇p/p, where each component's flux goes by the product rule."""
    of_flux = sum(part.mass * (part.divergence + part.velocity @ part.score) for part in parts)
    return [of_flux / _density(parts) - velocity(ctx, parts) @ score(ctx, parts)]
