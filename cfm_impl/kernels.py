"""The worked example's closed forms, each written once.

A kernel uses operators, integer literals and `ops`, and never branches on a value. So one body runs on
every rung of the ladder, on CrossHair's exact reals, and on z3's and sympy's symbols: what is proved is
what ships. Factors free of x are gathered first, since they cost nothing when they are scalars.

s is σ_min. The `pre:` and `post:` lines are the contracts that `cfm contracts` confirms.
"""

from cfm_impl.ops import Ops, Real


def sigma(ops: Ops, t: Real, *, s: Real) -> Real:
    """σ = 1 + t(s − 1), as a sum of two terms that are never negative, so that nothing cancels."""
    return (1 - t) + t * s


def conditional_flow(ops: Ops, t: Real, z: Real, *, x1: Real, s: Real) -> Real:
    """X_t = σz + t·x1."""
    return sigma(ops, t, s=s) * z + t * x1


def particle_velocity(ops: Ops, z: Real, *, x1: Real, s: Real) -> Real:
    """dX_t/dt = x1 + (s − 1)z."""
    return x1 + (s - 1) * z


def conditional_velocity(ops: Ops, t: Real, x: Real, *, x1: Real, s: Real) -> Real:
    """x1 + (s − 1)(x − t·x1)/σ. As σ − t(s − 1) = 1 it is (x1 + (s − 1)x)/σ, with one difference less."""
    return particle_velocity(ops, x, x1=x1, s=s) / sigma(ops, t, s=s)


def log_peak(ops: Ops, t: Real, *, s: Real) -> Real:
    """log(1/(σ√(2π))): the conditional log density at its mean."""
    return -(ops.log(sigma(ops, t, s=s)) + ops.log(2 * ops.pi) / 2)


def log_decay(ops: Ops, t: Real, x: Real, *, x1: Real, s: Real) -> Real:
    """−(x − t·x1)²/(2σ²): how far the conditional log density lies below its peak."""
    width = sigma(ops, t, s=s)
    offset = x - t * x1
    return (offset * offset) / (-2 * (width * width))


def conditional_log_density(ops: Ops, t: Real, x: Real, *, x1: Real, s: Real) -> Real:
    """log ρ, never through ρ itself, which underflows."""
    return log_peak(ops, t, s=s) + log_decay(ops, t, x, x1=x1, s=s)


def conditional_density(ops: Ops, t: Real, x: Real, *, x1: Real, s: Real) -> Real:
    """ρ as one exponential: the decay alone may underflow, and 1/σ overflow, where their product does not."""
    return ops.exp(conditional_log_density(ops, t, x, x1=x1, s=s))


def transport_map(ops: Ops, z: Real, *, x1: Real, s: Real) -> Real:
    """T(z) = x1 + s·z."""
    return x1 + s * z


def transport_cost(ops: Ops, *, x1: Real, s: Real) -> Real:
    """E(T(z) − z)² = x1² + (1 − s)²."""
    shrink = 1 - s
    return x1 * x1 + shrink * shrink


def steepness(ops: Ops, t: Real, *, a: Real, s: Real) -> Real:
    """k = at/σ². The densities of x given +a and given −a stand in the ratio exp(2kx)."""
    width = sigma(ops, t, s=s)
    return a * t / (width * width)


def marginal_log_density(ops: Ops, t: Real, x: Real, *, a: Real, s: Real) -> Real:
    """log p, from the nearer endpoint's density ρ: p = ρ·(1 + exp(−2|kx|))/2, where nothing overflows."""
    x, a = abs(x), abs(a)
    nearer = (log_peak(ops, t, s=s) - ops.log(2)) + log_decay(ops, t, x, x1=a, s=s)
    return nearer + ops.softplus(-2 * steepness(ops, t, a=a, s=s) * x)


def marginal_density(ops: Ops, t: Real, x: Real, *, a: Real, s: Real) -> Real:
    """p = (ρ₊ + ρ₋)/2, as one exponential for the reason that ρ is."""
    return ops.exp(marginal_log_density(ops, t, x, a=a, s=s))


def posterior_mean(ops: Ops, t: Real, x: Real, *, a: Real, s: Real) -> Real:
    """m = a(ρ₊ − ρ₋)/(ρ₊ + ρ₋) = a·tanh(kx). The ratio is 0/0 in floats once both densities underflow."""
    return a * ops.tanh(steepness(ops, t, a=a, s=s) * x)


def marginal_velocity(ops: Ops, t: Real, x: Real, *, a: Real, s: Real) -> Real:
    """u = ((s − 1)x + m)/σ: the conditional velocity is affine in x1, so its mean is its value at x1 = m."""
    return conditional_velocity(ops, t, x, x1=posterior_mean(ops, t, x, a=a, s=s), s=s)


def nonlinearity_gap(ops: Ops, t: Real, x: Real, *, a: Real, s: Real) -> Real:
    """u(2x) − 2u(x) = (a/σ)(tanh 2kx − 2h), with h = tanh kx.

    That difference cancels for small kx. The doubling formula turns it into −2h³/(1 + h²), which cannot.
    """
    h = ops.tanh(steepness(ops, t, a=a, s=s) * x)
    square = h * h
    return (-2 * a / sigma(ops, t, s=s)) * (h * square / (1 + square))
