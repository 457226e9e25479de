"""The worked example, by its definitions. No closed form of `cfm_impl` stands here, and no care for rounding.

Every argument is an exact `Fraction`, and `ctx` supplies what is irrational. Noise z ~ N(0, 1) at t = 0
flows to the endpoint x1 at t = 1. The marginal quantities draw x1 from ±a, each with probability ½.
"""

from collections.abc import Callable
from fractions import Fraction

from cfm_spec.enclosure import Context, Real


def sigma(ctx: Context, t: Fraction, *, sigma_min: Fraction) -> Fraction:
    """The path's width, which shrinks evenly from 1 to σ_min.

    >>> from cfm_spec import sigma
    >>> float(sigma(0.5, sigma_min=0.25))
    0.625
    """
    return 1 + t * (sigma_min - 1)


def conditional_flow(
    ctx: Context, t: Fraction, z: Fraction, *, x1: Fraction, sigma_min: Fraction
) -> Fraction:
    """X_t: where the particle that starts at z is at time t.

    >>> from cfm_spec import conditional_flow
    >>> float(conditional_flow(0.5, 1, x1=2, sigma_min=0.25))
    1.625
    """
    return sigma(ctx, t, sigma_min=sigma_min) * z + t * x1


def transport_map(ctx: Context, z: Fraction, *, x1: Fraction, sigma_min: Fraction) -> Fraction:
    """T(z) = X_1: where that particle ends.

    >>> from cfm_spec import transport_map
    >>> float(transport_map(1, x1=2, sigma_min=0.25))
    2.25
    """
    return conditional_flow(ctx, Fraction(1), z, x1=x1, sigma_min=sigma_min)


def particle_velocity(ctx: Context, z: Fraction, *, x1: Fraction, sigma_min: Fraction) -> Fraction:
    """dX_t/dt. X_t is affine in t, so this is the whole way travelled in one unit of time.

    >>> from cfm_spec import particle_velocity
    >>> float(particle_velocity(1, x1=2, sigma_min=0.25))
    1.25
    """
    return transport_map(ctx, z, x1=x1, sigma_min=sigma_min) - z


def transport_cost(ctx: Context, *, x1: Fraction, sigma_min: Fraction) -> Fraction:
    """E(T(z) − z)². The square is quadratic in z, and z = ±1 has the first two moments of N(0, 1).

    >>> from cfm_spec import transport_cost
    >>> float(transport_cost(x1=2, sigma_min=0.25))
    4.5625
    """
    right, left = (transport_map(ctx, z, x1=x1, sigma_min=sigma_min) - z for z in map(Fraction, (1, -1)))
    return (right**2 + left**2) / 2


def _start(ctx: Context, t: Fraction, x: Fraction, x1: Fraction, sigma_min: Fraction) -> Fraction:
    """The z of the particle that is at x at time t."""
    return (x - t * x1) / sigma(ctx, t, sigma_min=sigma_min)


def conditional_velocity(
    ctx: Context, t: Fraction, x: Fraction, *, x1: Fraction, sigma_min: Fraction
) -> Fraction:
    """u(x | x1): the velocity of the particle that is at x.

    >>> from cfm_spec import conditional_velocity
    >>> float(conditional_velocity(0.5, 1.625, x1=2, sigma_min=0.25))
    1.25
    """
    return particle_velocity(ctx, _start(ctx, t, x, x1, sigma_min), x1=x1, sigma_min=sigma_min)


def conditional_density(ctx: Context, t: Fraction, x: Fraction, *, x1: Fraction, sigma_min: Fraction) -> Real:
    """ρ(x | x1): the density of N(t·x1, σ²).

    >>> from cfm_spec import conditional_density
    >>> float(conditional_density(0, 0, x1=2, sigma_min=0.25))
    0.3989422804014327
    """
    z = _start(ctx, t, x, x1, sigma_min)
    return ctx.exp(-(z**2) / 2) / (sigma(ctx, t, sigma_min=sigma_min) * ctx.sqrt(2 * ctx.pi))


def conditional_log_density(
    ctx: Context, t: Fraction, x: Fraction, *, x1: Fraction, sigma_min: Fraction
) -> Real:
    """log ρ(x | x1).

    >>> from cfm_spec import conditional_log_density
    >>> float(conditional_log_density(0, 1e100, x1=2, sigma_min=0.25))
    -5e+199
    """
    return ctx.log(conditional_density(ctx, t, x, x1=x1, sigma_min=sigma_min))


def marginal_density(ctx: Context, t: Fraction, x: Fraction, *, a: Fraction, sigma_min: Fraction) -> Real:
    """p(x): the mean of ρ(x | x1) over x1 = ±a.

    >>> from cfm_spec import marginal_density
    >>> float(marginal_density(0, 0, a=2, sigma_min=0.25))
    0.3989422804014327
    """
    plus, minus = (conditional_density(ctx, t, x, x1=x1, sigma_min=sigma_min) for x1 in (a, -a))
    return (plus + minus) / 2


def marginal_log_density(ctx: Context, t: Fraction, x: Fraction, *, a: Fraction, sigma_min: Fraction) -> Real:
    """log p(x).

    >>> from cfm_spec import marginal_log_density
    >>> float(marginal_log_density(0, 1e100, a=2, sigma_min=0.25))
    -5e+199
    """
    return ctx.log(marginal_density(ctx, t, x, a=a, sigma_min=sigma_min))


def _expectation(
    ctx: Context,
    of: Callable[[Fraction], Fraction],
    t: Fraction,
    x: Fraction,
    a: Fraction,
    sigma_min: Fraction,
) -> Real:
    """E[of(x1) | X_t = x] by Bayes' rule: each endpoint counts in proportion to the density it gives x."""
    z_plus, z_minus = (_start(ctx, t, x, x1, sigma_min) for x1 in (a, -a))
    odds = ctx.exp((z_minus**2 - z_plus**2) / 2)  # ρ(x | a) / ρ(x | −a)
    return (odds * of(a) + of(-a)) / (odds + 1)


def posterior_mean(ctx: Context, t: Fraction, x: Fraction, *, a: Fraction, sigma_min: Fraction) -> Real:
    """m(x) = E[x1 | X_t = x].

    >>> from cfm_spec import posterior_mean
    >>> float(posterior_mean(1, 1e-250, a=1, sigma_min=1))
    1e-250
    """
    return _expectation(ctx, lambda x1: x1, t, x, a, sigma_min)


def marginal_velocity(ctx: Context, t: Fraction, x: Fraction, *, a: Fraction, sigma_min: Fraction) -> Real:
    """u(x) = E[u(x | x1) | X_t = x].

    >>> from cfm_spec import marginal_velocity
    >>> float(marginal_velocity(1, 1, a=1, sigma_min=1e-300))
    1.0
    """
    return _expectation(
        ctx, lambda x1: conditional_velocity(ctx, t, x, x1=x1, sigma_min=sigma_min), t, x, a, sigma_min
    )


def nonlinearity_gap(ctx: Context, t: Fraction, x: Fraction, *, a: Fraction, sigma_min: Fraction) -> Real:
    """u(2x) − 2u(x), which is zero for a linear field.

    >>> from cfm_spec import nonlinearity_gap
    >>> float(nonlinearity_gap(0, 3, a=2, sigma_min=0.25))
    0.0
    """
    far, near = (marginal_velocity(ctx, t, at, a=a, sigma_min=sigma_min) for at in (2 * x, x))
    return far - 2 * near
