"""Correct formulas, in the many ways that people write them. None may be called wrong."""

import math
from fractions import Fraction

import mpmath
import numpy as np
from scipy import special, stats

from cfm_check import textbook

LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)


class Scalar:
    """`math` and `if`: raises on arrays."""

    def sigma(self, t, sigma_min):
        return 1.0 if t == 0 else 1 - (1 - sigma_min) * t

    def conditional_velocity(self, t, x, x1, sigma_min):
        return (x1 - (1 - sigma_min) * x) / self.sigma(t, sigma_min)

    def conditional_density(self, t, x, x1, sigma_min):
        variance = self.sigma(t, sigma_min) ** 2
        return math.exp(-((x - t * x1) ** 2) / (2 * variance)) / math.sqrt(2 * math.pi * variance)

    def posterior_mean(self, t, x, a, sigma_min):
        y = a * t * x / self.sigma(t, sigma_min) ** 2
        if abs(y) > 300:
            return math.copysign(a, x)
        return a * (math.exp(2 * y) - 1) / (math.exp(2 * y) + 1)

    def marginal_log_density(self, t, x, a, sigma_min):
        width = self.sigma(t, sigma_min)
        exponents = [-0.5 * ((x - t * end) / width) ** 2 for end in (a, -a)]
        return special.logsumexp(exponents, b=0.5) - math.log(width) - LOG_SQRT_2PI


class Softmax:
    """Posterior weights from the two log densities, which cancel where σ is small."""

    def weights(self, t, x, a, sigma_min):
        logs = np.stack(
            [textbook.conditional_log_density(t, x, x1=end, sigma_min=sigma_min) for end in (a, -a)]
        )
        return np.exp(logs - np.logaddexp(*logs))

    def posterior_mean(self, t, x, *, a, sigma_min):
        plus, minus = self.weights(t, x, a, sigma_min)
        return a * (plus - minus)

    def marginal_velocity(self, t, x, *, a, sigma_min):
        plus, minus = self.weights(t, x, a, sigma_min)
        toward = [textbook.conditional_velocity(t, x, x1=end, sigma_min=sigma_min) for end in (a, -a)]
        return plus * toward[0] + minus * toward[1]

    def nonlinearity_gap(self, t, x, *, a, sigma_min):
        near, far = (self.marginal_velocity(t, at, a=a, sigma_min=sigma_min) for at in (x, 2 * x))
        return far - 2 * near


class Rearranged:
    """Squares multiplied out, interpolations, sigmoids."""

    def conditional_flow(self, t, z, *, x1, sigma_min):
        return z + t * (x1 + sigma_min * z - z)

    def particle_velocity(self, z, *, x1, sigma_min):
        return (x1 + sigma_min * z) - z

    def transport_cost(self, *, x1, sigma_min):
        return x1 * x1 + 1 - 2 * sigma_min + sigma_min * sigma_min

    def conditional_velocity(self, t, x, *, x1, sigma_min):
        c = (sigma_min - 1) / textbook.sigma(t, sigma_min=sigma_min)
        return c * x + (1 - t * c) * x1

    def conditional_log_density(self, t, x, *, x1, sigma_min):
        variance = textbook.sigma(t, sigma_min=sigma_min) ** 2
        return -(x * x - 2 * t * x * x1 + (t * x1) ** 2) / (2 * variance) - 0.5 * np.log(2 * np.pi * variance)

    def marginal_log_density(self, t, x, *, a, sigma_min):
        width = textbook.sigma(t, sigma_min=sigma_min)
        y = a * t * x / width**2
        log_cosh = np.logaddexp(y, -y) - math.log(2)
        return -(x * x + (t * a) ** 2) / (2 * width**2) + log_cosh - np.log(width) - LOG_SQRT_2PI

    def posterior_mean(self, t, x, *, a, sigma_min):
        return a * (2 / (1 + np.exp(-2 * a * t * x / textbook.sigma(t, sigma_min=sigma_min) ** 2)) - 1)


class Scipy:
    def conditional_density(self, t, x, *, x1, sigma_min):
        return stats.norm.pdf(x, t * x1, textbook.sigma(t, sigma_min=sigma_min))

    def transport_cost(self, *, x1, sigma_min):
        z, weights = special.roots_hermitenorm(8)
        return np.sum(weights * (x1 + sigma_min * z - z) ** 2) / math.sqrt(2 * math.pi)


class InPlace:
    """Wants real arrays, overwrites them, and prints."""

    def transport_map(self, z, *, x1, sigma_min):
        print(len(z))
        z *= sigma_min
        z += x1
        return z

    def sigma(self, t, *, sigma_min):
        return np.atleast_1d(1 - t + t * sigma_min)


class Exact:
    """Results that are not floats."""

    def sigma(self, t, *, sigma_min):
        return 1 + Fraction(t) * (Fraction(sigma_min) - 1)

    def posterior_mean(self, t, x, *, a, sigma_min):
        with mpmath.workdps(40):
            t, x, a, s = map(mpmath.mpf, (t, x, a, sigma_min))
            return a * mpmath.tanh(a * t * x / (1 - t + t * s) ** 2)


STYLES = [Scalar(), Softmax(), Rearranged(), Scipy(), InPlace(), Exact()]
