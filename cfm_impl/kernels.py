"""The worked example's closed forms, each written once.

A kernel uses operators, integer literals and `ops`, and never branches on a value. So one body runs on
every rung of the ladder, on CrossHair's exact reals, and on z3's and sympy's symbols: what is proved is
what ships. Factors free of x are gathered first, since they cost nothing when they are scalars.

s is σ_min. A docstring's last paragraph is the contract that `cfm contracts` confirms: `_` is the result, and
a comment names the claim that the conditions below it serve. Each kernel has an equation that pins it.
"""

from cfm_impl.ops import Ops, Real


def sigma(ops: Ops, t: Real, *, s: Real) -> Real:
    """σ = 1 + t(s − 1), as a sum of two terms that are never negative, so that nothing cancels.

    pre: 0 <= t <= 1 and 0 <= s <= 1
    # sigma-affine
    post: _ == 1 + t * (s - 1)
    # sigma-positive
    post: s <= _ <= 1
    post: implies(t < 1 or s > 0, _ > 0)
    """
    return (1 - t) + t * s


def conditional_flow(ops: Ops, t: Real, z: Real, *, x1: Real, s: Real) -> Real:
    """X_t = σz + t·x1.

    pre: 0 <= t <= 1 and 0 <= s <= 1
    # flow-endpoints
    post: _ == sigma(ops, t, s=s) * z + t * x1
    post: implies(t == 0, _ == z)
    post: implies(t == 1, _ == transport_map(ops, z, x1=x1, s=s))
    """
    return sigma(ops, t, s=s) * z + t * x1


def particle_velocity(ops: Ops, z: Real, *, x1: Real, s: Real) -> Real:
    """dX_t/dt = x1 + (s − 1)z.

    pre: 0 <= s <= 1
    # particle-velocity
    post: _ == x1 + (s - 1) * z
    post: _ == conditional_flow(ops, 1, z, x1=x1, s=s) - conditional_flow(ops, 0, z, x1=x1, s=s)
    """
    return x1 + (s - 1) * z


def conditional_velocity(ops: Ops, t: Real, x: Real, *, x1: Real, s: Real) -> Real:
    """x1 + (s − 1)(x − t·x1)/σ. As σ − t(s − 1) = 1 it is (x1 + (s − 1)x)/σ, with one difference less.

    pre: 0 <= t <= 1 and 0 <= s <= 1 and (t < 1 or s > 0)
    post: _ == x1 + (s - 1) * (x - t * x1) / sigma(ops, t, s=s)
    # conditional-affine
    post: _ == (s - 1) / sigma(ops, t, s=s) * x + x1 / sigma(ops, t, s=s)
    # particle-velocity
    post: _ == particle_velocity(ops, (x - t * x1) / sigma(ops, t, s=s), x1=x1, s=s)
    """
    return particle_velocity(ops, x, x1=x1, s=s) / sigma(ops, t, s=s)


def log_peak(ops: Ops, t: Real, *, s: Real) -> Real:
    """log(1/(σ√(2π))): the conditional log density at its mean.

    pre: 0 <= t <= 1 and 0 <= s <= 1 and (t < 1 or s > 0)
    post: ops.exp(-2 * _) == 2 * ops.pi * sigma(ops, t, s=s) ** 2
    """
    return -(ops.log(sigma(ops, t, s=s)) + ops.log(2 * ops.pi) / 2)


def log_decay(ops: Ops, t: Real, x: Real, *, x1: Real, s: Real) -> Real:
    """−(x − t·x1)²/(2σ²): how far the conditional log density lies below its peak.

    pre: 0 <= t <= 1 and 0 <= s <= 1 and (t < 1 or s > 0)
    post: _ == -(((x - t * x1) / sigma(ops, t, s=s)) ** 2) / 2
    """
    width = sigma(ops, t, s=s)
    offset = x - t * x1
    return (offset * offset) / (-2 * (width * width))


def conditional_log_density(ops: Ops, t: Real, x: Real, *, x1: Real, s: Real) -> Real:
    """log ρ, never through ρ itself, which underflows.

    pre: 0 <= t <= 1 and 0 <= s <= 1 and (t < 1 or s > 0)
    # conditional-law
    post: ops.exp(-2 * _ - ((x - t * x1) / sigma(ops, t, s=s)) ** 2) == 2 * ops.pi * sigma(ops, t, s=s) ** 2
    """
    return log_peak(ops, t, s=s) + log_decay(ops, t, x, x1=x1, s=s)


def conditional_density(ops: Ops, t: Real, x: Real, *, x1: Real, s: Real) -> Real:
    """ρ as one exponential: the decay alone may underflow, and 1/σ overflow, where their product does not.

    pre: 0 <= t <= 1 and 0 <= s <= 1 and (t < 1 or s > 0)
    # conditional-law
    post: _ > 0
    post: 2 * ops.pi * (_ * sigma(ops, t, s=s)) ** 2 == ops.exp(-((x - t * x1) / sigma(ops, t, s=s)) ** 2)
    """
    return ops.exp(conditional_log_density(ops, t, x, x1=x1, s=s))


def transport_map(ops: Ops, z: Real, *, x1: Real, s: Real) -> Real:
    """T(z) = x1 + s·z.

    pre: 0 <= s <= 1
    # flow-endpoints
    post: _ == x1 + s * z
    """
    return x1 + s * z


def transport_cost(ops: Ops, *, x1: Real, s: Real) -> Real:
    """E(T(z) − z)² = x1² + (1 − s)².

    The square is quadratic in z, so its mean over z = ±1 is its mean over N(0, 1).

    pre: 0 <= s <= 1
    # transport-cost
    post: _ == x1**2 + (1 - s) ** 2
    post: _ == sum((transport_map(ops, z, x1=x1, s=s) - z) ** 2 for z in (-1, 1)) / 2
    """
    shrink = 1 - s
    return x1 * x1 + shrink * shrink


def steepness(ops: Ops, t: Real, *, a: Real, s: Real) -> Real:
    """k = at/σ². The densities of x given +a and given −a stand in the ratio exp(2kx).

    pre: 0 <= t <= 1 and 0 <= s <= 1 and (t < 1 or s > 0)
    post: _ == a * t / sigma(ops, t, s=s) ** 2
    """
    width = sigma(ops, t, s=s)
    return a * t / (width * width)


def marginal_log_density(ops: Ops, t: Real, x: Real, *, a: Real, s: Real) -> Real:
    """log p, from the nearer endpoint's density ρ: p = ρ·(1 + exp(−2|kx|))/2, where nothing overflows.

    pre: 0 <= t <= 1 and 0 <= s <= 1 and (t < 1 or s > 0)
    post: ops.exp(_) == sum(conditional_density(ops, t, x, x1=x1, s=s) for x1 in (a, -a)) / 2
    """
    x, a = abs(x), abs(a)
    nearer = (log_peak(ops, t, s=s) - ops.log(2)) + log_decay(ops, t, x, x1=a, s=s)
    return nearer + ops.softplus(-2 * steepness(ops, t, a=a, s=s) * x)


def marginal_density(ops: Ops, t: Real, x: Real, *, a: Real, s: Real) -> Real:
    """p = (ρ₊ + ρ₋)/2, as one exponential for the reason that ρ is.

    pre: 0 <= t <= 1 and 0 <= s <= 1 and (t < 1 or s > 0)
    post: _ == sum(conditional_density(ops, t, x, x1=x1, s=s) for x1 in (a, -a)) / 2
    # marginal-positive
    post: _ > 0
    # odd
    post: marginal_density(ops, t, -x, a=a, s=s) == _
    """
    return ops.exp(marginal_log_density(ops, t, x, a=a, s=s))


def posterior_mean(ops: Ops, t: Real, x: Real, *, a: Real, s: Real) -> Real:
    """m = a(ρ₊ − ρ₋)/(ρ₊ + ρ₋) = a·tanh(kx). The ratio is 0/0 in floats once both densities underflow.

    pre: 0 <= t <= 1 and 0 <= s <= 1 and (t < 1 or s > 0)
    # posterior-tanh
    post: _ == a * ops.tanh(a * t * x / sigma(ops, t, s=s) ** 2)
    post: sum((x1 - _) * conditional_density(ops, t, x, x1=x1, s=s) for x1 in (a, -a)) == 0
    # tanh-bounds
    post: implies(a != 0, abs(_) < abs(a))
    post: abs(_) <= a**2 * t * abs(x) / sigma(ops, t, s=s) ** 2
    post: implies(a * t * x != 0, _ * t * x > 0)
    # tanh-doubling
    post: implies(a != 0, posterior_mean(ops, t, 2 * x, a=a, s=s) == 2 * _ / (1 + (_ / a) ** 2))
    # odd
    post: posterior_mean(ops, t, -x, a=a, s=s) == -_
    """
    return a * ops.tanh(steepness(ops, t, a=a, s=s) * x)


def marginal_velocity(ops: Ops, t: Real, x: Real, *, a: Real, s: Real) -> Real:
    """u = ((s − 1)x + m)/σ: the conditional velocity is affine in x1, so its mean is its value at x1 = m.

    pre: 0 <= t <= 1 and 0 <= s <= 1 and (t < 1 or s > 0)
    # marginal-velocity
    post: _ == ((s - 1) * x + posterior_mean(ops, t, x, a=a, s=s)) / sigma(ops, t, s=s)
    # marginal-endpoints
    post: implies(t == 0, _ == (s - 1) * x)
    # odd
    post: marginal_velocity(ops, t, -x, a=a, s=s) == -_
    # not-affine
    post: implies(a * t * x != 0, marginal_velocity(ops, t, 2 * x, a=a, s=s) != 2 * _)
    """
    return conditional_velocity(ops, t, x, x1=posterior_mean(ops, t, x, a=a, s=s), s=s)


def nonlinearity_gap(ops: Ops, t: Real, x: Real, *, a: Real, s: Real) -> Real:
    """u(2x) − 2u(x) = (a/σ)(tanh 2kx − 2h), with h = tanh kx.

    That difference cancels for small kx. The doubling formula turns it into −2h³/(1 + h²), which cannot.

    pre: 0 <= t <= 1 and 0 <= s <= 1 and (t < 1 or s > 0)
    # strict-nonlinearity
    post: _ == marginal_velocity(ops, t, 2 * x, a=a, s=s) - 2 * marginal_velocity(ops, t, x, a=a, s=s)
    post: implies(t > 0 and x > 0 and a != 0, _ < 0)
    """
    h = ops.tanh(steepness(ops, t, a=a, s=s) * x)
    square = h * h
    return (-2 * a / sigma(ops, t, s=s)) * (h * square / (1 + square))
