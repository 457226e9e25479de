"""The thirteen formulas as people type them: correct over the reals, with no care for rounding.

Reports and benchmarks set this one baseline beside a subject. It runs on numpy arrays and torch tensors.

>>> sigma(1.0, sigma_min=1e-8)
1.0000000050247593e-08
"""

import math
import sys
from typing import Any

import numpy as np

Array = Any  # a float, a numpy array or a torch tensor


def _xp(v: Array) -> Any:
    return sys.modules["torch"] if type(v).__module__ == "torch" else np


def sigma(t: Array, *, sigma_min: Array) -> Array:
    return 1 + t * (sigma_min - 1)


def conditional_flow(t: Array, z: Array, *, x1: Array, sigma_min: Array) -> Array:
    return sigma(t, sigma_min=sigma_min) * z + t * x1


def particle_velocity(z: Array, *, x1: Array, sigma_min: Array) -> Array:
    return x1 + (sigma_min - 1) * z


def conditional_velocity(t: Array, x: Array, *, x1: Array, sigma_min: Array) -> Array:
    return x1 + (sigma_min - 1) * (x - t * x1) / sigma(t, sigma_min=sigma_min)


def conditional_density(t: Array, x: Array, *, x1: Array, sigma_min: Array) -> Array:
    width = sigma(t, sigma_min=sigma_min)
    z = (x - t * x1) / width
    return _xp(z).exp(-0.5 * z**2) / (width * math.sqrt(2 * math.pi))


def conditional_log_density(t: Array, x: Array, *, x1: Array, sigma_min: Array) -> Array:
    width = sigma(t, sigma_min=sigma_min)
    z = (x - t * x1) / width
    # numpy's log of a Python float is a float64, which would drag float32 arrays up with it.
    log = math.log if type(width) is float else _xp(width).log
    return -0.5 * z**2 - log(width * math.sqrt(2 * math.pi))


def transport_map(z: Array, *, x1: Array, sigma_min: Array) -> Array:
    return x1 + sigma_min * z


def transport_cost(*, x1: Array, sigma_min: Array) -> Array:
    return x1**2 + (1 - sigma_min) ** 2


def marginal_density(t: Array, x: Array, *, a: Array, sigma_min: Array) -> Array:
    plus = conditional_density(t, x, x1=a, sigma_min=sigma_min)
    minus = conditional_density(t, x, x1=-a, sigma_min=sigma_min)
    return 0.5 * (plus + minus)


def marginal_log_density(t: Array, x: Array, *, a: Array, sigma_min: Array) -> Array:
    plus = conditional_log_density(t, x, x1=a, sigma_min=sigma_min)
    minus = conditional_log_density(t, x, x1=-a, sigma_min=sigma_min)
    return _xp(plus).logaddexp(plus, minus) - math.log(2)


def posterior_mean(t: Array, x: Array, *, a: Array, sigma_min: Array) -> Array:
    y = a * t * x / sigma(t, sigma_min=sigma_min) ** 2
    return a * _xp(y).tanh(y)


def marginal_velocity(t: Array, x: Array, *, a: Array, sigma_min: Array) -> Array:
    mean = posterior_mean(t, x, a=a, sigma_min=sigma_min)
    return ((sigma_min - 1) * x + mean) / sigma(t, sigma_min=sigma_min)


def nonlinearity_gap(t: Array, x: Array, *, a: Array, sigma_min: Array) -> Array:
    far = marginal_velocity(t, 2 * x, a=a, sigma_min=sigma_min)
    return far - 2 * marginal_velocity(t, x, a=a, sigma_min=sigma_min)
