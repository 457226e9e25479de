"""The thirteen functions of the worked example.

Every argument may be a scalar, a list or an array, and they broadcast. `t` and `sigma_min` lie in [0, 1];
`a` and `x1` are finite. A function of `x` refuses `t=1` with `sigma_min=0`. The result has numpy's
promoted dtype, and is within `BUDGET_ULP` of the exact value.
"""

import inspect
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from cfm_impl import kernels
from cfm_impl.arguments import UNIT, in_domain
from cfm_impl.ladder.climb import evaluate

# Knowing these, the ladder can see that σ's two terms never cancel.
KERNEL_SPANS = (("t", UNIT), ("s", UNIT))


def _run(kernel: Callable[..., Any], *, tell_rungs: bool = False, **given: ArrayLike) -> Any:
    values, dtype = in_domain(given)
    values["s"] = values.pop("sigma_min")
    return evaluate(kernel, values, KERNEL_SPANS, dtype, tell_rungs=tell_rungs)


def rung_used(name: str, *args: ArrayLike, **kwargs: ArrayLike) -> Any:
    """For each element of a call to the function `name`, the rung that answers. A higher one is finer.

    >>> rung_used("particle_velocity", [1, 2, 3, 4, 1e300], x1=2.0, sigma_min=0.25)
    array([1, 1, 1, 1, 4], dtype=int8)
    """
    given = inspect.signature(globals()[name]).bind(*args, **kwargs).arguments
    return _run(getattr(kernels, name), tell_rungs=True, **given)


def sigma(t: ArrayLike, *, sigma_min: ArrayLike) -> Any:
    """The path's width σ = 1 + t(σ_min − 1).

    >>> sigma(1.0, sigma_min=1e-30)
    np.float64(1e-30)
    """
    return _run(kernels.sigma, t=t, sigma_min=sigma_min)


def conditional_flow(t: ArrayLike, z: ArrayLike, *, x1: ArrayLike, sigma_min: ArrayLike) -> Any:
    """X_t = σz + t·x1: where the particle that starts at z is at time t.

    >>> conditional_flow(0.5, [-1, 1], x1=2.0, sigma_min=0.25)
    array([0.375, 1.625])
    """
    return _run(kernels.conditional_flow, t=t, z=z, x1=x1, sigma_min=sigma_min)


def particle_velocity(z: ArrayLike, *, x1: ArrayLike, sigma_min: ArrayLike) -> Any:
    """dX_t/dt = x1 + (σ_min − 1)z: the training target.

    >>> particle_velocity(1.0, x1=2.0, sigma_min=0.25)
    np.float64(1.25)
    """
    return _run(kernels.particle_velocity, z=z, x1=x1, sigma_min=sigma_min)


def conditional_velocity(t: ArrayLike, x: ArrayLike, *, x1: ArrayLike, sigma_min: ArrayLike) -> Any:
    """u(x | x1) = x1 + (σ_min − 1)(x − t·x1)/σ: the velocity of the particle that is at x.

    >>> conditional_velocity(0.5, 1.625, x1=2.0, sigma_min=0.25)
    np.float64(1.25)
    """
    return _run(kernels.conditional_velocity, t=t, x=x, x1=x1, sigma_min=sigma_min)


def conditional_density(t: ArrayLike, x: ArrayLike, *, x1: ArrayLike, sigma_min: ArrayLike) -> Any:
    """ρ(x | x1): the density of N(t·x1, σ²) at x.

    >>> conditional_density(0.0, 0.0, x1=2.0, sigma_min=0.25)
    np.float64(0.3989422804014327)
    """
    return _run(kernels.conditional_density, t=t, x=x, x1=x1, sigma_min=sigma_min)


def conditional_log_density(t: ArrayLike, x: ArrayLike, *, x1: ArrayLike, sigma_min: ArrayLike) -> Any:
    """log ρ(x | x1), which stays right where ρ underflows.

    >>> conditional_log_density(0.0, 1e100, x1=2.0, sigma_min=0.25)
    np.float64(-5e+199)
    """
    return _run(kernels.conditional_log_density, t=t, x=x, x1=x1, sigma_min=sigma_min)


def transport_map(z: ArrayLike, *, x1: ArrayLike, sigma_min: ArrayLike) -> Any:
    """T(z) = x1 + σ_min·z: where the particle that starts at z ends.

    >>> transport_map(1.0, x1=2.0, sigma_min=0.25)
    np.float64(2.25)
    """
    return _run(kernels.transport_map, z=z, x1=x1, sigma_min=sigma_min)


def transport_cost(*, x1: ArrayLike, sigma_min: ArrayLike) -> Any:
    """E(T(z) − z)² = x1² + (1 − σ_min)².

    >>> transport_cost(x1=2.0, sigma_min=0.25)
    np.float64(4.5625)
    """
    return _run(kernels.transport_cost, x1=x1, sigma_min=sigma_min)


def marginal_density(t: ArrayLike, x: ArrayLike, *, a: ArrayLike, sigma_min: ArrayLike) -> Any:
    """p(x): the mean of the conditional densities for x1 = ±a.

    >>> marginal_density(0.0, 0.0, a=2.0, sigma_min=0.25)
    np.float64(0.3989422804014327)
    """
    return _run(kernels.marginal_density, t=t, x=x, a=a, sigma_min=sigma_min)


def marginal_log_density(t: ArrayLike, x: ArrayLike, *, a: ArrayLike, sigma_min: ArrayLike) -> Any:
    """log p(x), which stays right where p underflows.

    >>> marginal_log_density(0.0, 1e100, a=2.0, sigma_min=0.25)
    np.float64(-5e+199)
    """
    return _run(kernels.marginal_log_density, t=t, x=x, a=a, sigma_min=sigma_min)


def posterior_mean(t: ArrayLike, x: ArrayLike, *, a: ArrayLike, sigma_min: ArrayLike) -> Any:
    """m(x) = E[x1 | X_t = x] = a·tanh(atx/σ²).

    >>> posterior_mean(0.999, [-2.0, 0.0, 2.0], a=2.0, sigma_min=0.0)
    array([-2.,  0.,  2.])
    """
    return _run(kernels.posterior_mean, t=t, x=x, a=a, sigma_min=sigma_min)


def marginal_velocity(t: ArrayLike, x: ArrayLike, *, a: ArrayLike, sigma_min: ArrayLike) -> Any:
    """u(x) = ((σ_min − 1)x + m(x))/σ: the field that training on the conditional target converges to.

    >>> marginal_velocity(1.0, 1.0, a=1.0, sigma_min=1e-300)
    np.float64(1.0)
    """
    return _run(kernels.marginal_velocity, t=t, x=x, a=a, sigma_min=sigma_min)


def nonlinearity_gap(t: ArrayLike, x: ArrayLike, *, a: ArrayLike, sigma_min: ArrayLike) -> Any:
    """u(2x) − 2u(x), which is zero for a linear field.

    >>> nonlinearity_gap(1.0, 1e-10, a=1.0, sigma_min=1.0)
    np.float64(-2e-30)
    """
    return _run(kernels.nonlinearity_gap, t=t, x=x, a=a, sigma_min=sigma_min)
