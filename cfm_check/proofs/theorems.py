"""The claims as theorems over the reals. Adding one is adding a function.

A theorem holds for all values of its parameters: t and s in [0, 1], the others any real. `k` runs the
kernels of `cfm_impl` on them. The docstring's first paragraph is the statement that reports show.
"""

import sympy

from cfm_check.proofs.calculus import derivative, integral
from cfm_check.proofs.reals import Proof, k
from cfm_check.proofs.registry import Theorems
from cfm_check.symbolic.terms import Statement, Term

theorem = Theorems(Proof)

CHANGE_OF_VARIABLES = (
    "Change of variables: if f is increasing and onto, f(z) has the density q with q(f)·f′ = z's."
)
WEAK_DUALITY = "Weak duality: if φ(z) + ψ(w) ≤ (w − z)² everywhere, no coupling costs less than Eφ + Eψ."


def has_density(t: Term, s: Term) -> Statement:
    """Everywhere but at t = 1, s = 0, where the path has shrunk to a point."""
    return (t < 1) | (s > 0)


def normal(x: Term, mean: Term | int = 0, deviation: Term | int = 1) -> Term:
    """The density of N(mean, deviation²) at x."""
    z = (x - mean) / deviation
    return x.ops.exp(-(z**2) / 2) / deviation / x.ops.apply(sympy.sqrt, 2 * x.ops.pi)


def expectation(f: Term, z: Term) -> Term:
    """E f for z ~ N(0, 1)."""
    return integral(f * normal(z), z)


def posterior(t: Term, x: Term, a: Term, s: Term, *, at_plus: Term, at_minus: Term) -> Term:
    """The mean, given X_t = x, of a quantity with these values at x1 = a and at x1 = −a."""
    plus, minus = (k.conditional_density(t, x, x1=x1, s=s) for x1 in (a, -a))
    return (at_plus * plus + at_minus * minus) / (plus + minus)


def smooth_marginal_density(proof: Proof, t: Term, x: Term, a: Term, s: Term) -> Term:
    """The kernel's p, proved equal to (ρ₊ + ρ₋)/2: a form without the |x| that calculus cannot pass."""
    plus, minus = (k.conditional_density(t, x, x1=x1, s=s) for x1 in (a, -a))
    return proof.rewrite(k.marginal_density(t, x, a=a, s=s), to=(plus + minus) / 2)


@theorem("sigma-positive")
def sigma_positive(proof: Proof, t: Term, s: Term) -> None:
    """s ≤ σ ≤ 1, and σ > 0 unless t = 1 and s = 0."""
    sigma = k.sigma(t, s=s)
    proof.show(s <= sigma, sigma <= 1)
    proof.show(sigma > 0, given=has_density(t, s))


@theorem("sigma-affine")
def sigma_affine(proof: Proof, t: Term, s: Term) -> None:
    """σ is affine in t, from 1 to s."""
    start, end = k.sigma(0, s=s), k.sigma(1, s=s)
    proof.show(k.sigma(t, s=s) == start + t * (end - start), start == 1, end == s)


@theorem("flow-endpoints")
def flow_endpoints(proof: Proof, t: Term, z: Term, x1: Term, s: Term) -> None:
    """X_t = σz + t·x1 runs from z to T(z) = x1 + s·z."""
    target = k.transport_map(z, x1=x1, s=s)
    proof.show(k.conditional_flow(t, z, x1=x1, s=s) == k.sigma(t, s=s) * z + t * x1)
    proof.show(k.conditional_flow(0, z, x1=x1, s=s) == z)
    proof.show(k.conditional_flow(1, z, x1=x1, s=s) == target, target == x1 + s * z)


@theorem("conditional-law", trusting=[CHANGE_OF_VARIABLES])
def conditional_law(proof: Proof, t: Term, z: Term, x: Term, x1: Term, s: Term) -> None:
    """X_t has the law N(t·x1, σ²), with density ρ = exp(log ρ)."""
    proof.assume(has_density(t, s))
    sigma, flow = k.sigma(t, s=s), k.conditional_flow(t, z, x1=x1, s=s)
    rho = k.conditional_density(t, x, x1=x1, s=s)
    # z ↦ X_t is increasing, reaches every x, and carries z's density to ρ.
    proof.show(derivative(flow, z) > 0, k.conditional_flow(t, (x - t * x1) / sigma, x1=x1, s=s) == x)
    proof.show(k.conditional_density(t, flow, x1=x1, s=s) * derivative(flow, z) == normal(z))
    proof.show(rho == normal(x, t * x1, sigma), rho == proof.exp(k.conditional_log_density(t, x, x1=x1, s=s)))


@theorem("particle-velocity")
def particle_velocity(proof: Proof, t: Term, z: Term, x1: Term, s: Term) -> None:
    """u(X_t | x1) = dX_t/dt = x1 + (s − 1)z."""
    flow, velocity = k.conditional_flow(t, z, x1=x1, s=s), k.particle_velocity(z, x1=x1, s=s)
    proof.show(derivative(flow, t) == velocity, velocity == x1 + (s - 1) * z)
    proof.assume(has_density(t, s))
    proof.show(k.conditional_velocity(t, flow, x1=x1, s=s) == velocity)


@theorem("transport-cost")
def transport_cost(proof: Proof, z: Term, x1: Term, s: Term) -> None:
    """E(T(z) − z)² = x1² + (1 − s)²."""
    cost = k.transport_cost(x1=x1, s=s)
    proof.show(
        expectation((k.transport_map(z, x1=x1, s=s) - z) ** 2, z) == cost, cost == x1**2 + (1 - s) ** 2
    )


@theorem("transport-optimal", trusting=[CHANGE_OF_VARIABLES, WEAK_DUALITY])
def transport_optimal(proof: Proof, z: Term, w: Term, x1: Term, s: Term) -> None:
    """T couples N(0, 1) to N(x1, s²), and no coupling costs less: Kantorovich potentials certify it."""
    target = k.transport_map(z, x1=x1, s=s)
    proof.show(target == x1, given=s == 0)  # the only coupling with a point
    proof.assume(s > 0)
    proof.show(derivative(target, z) > 0, k.transport_map((w - x1) / s, x1=x1, s=s) == w)
    proof.show(normal(target, x1, s) * derivative(target, z) == normal(z))

    phi = (1 - s) * z**2 - 2 * x1 * z
    psi = w**2 - (w - x1) ** 2 / s
    lower_bound = expectation(phi, z) + integral(psi * normal(w, x1, s), w)
    proof.show(phi + psi <= (w - z) ** 2)
    proof.show(expectation((target - z) ** 2, z) == lower_bound, k.transport_cost(x1=x1, s=s) == lower_bound)


@theorem("conditional-normalized")
def conditional_normalized(proof: Proof, t: Term, x: Term, x1: Term, s: Term) -> None:
    """∫ρ dx = 1."""
    proof.assume(has_density(t, s))
    proof.show(integral(k.conditional_density(t, x, x1=x1, s=s), x) == 1)


@theorem("conditional-continuity")
def conditional_continuity(proof: Proof, t: Term, x: Term, x1: Term, s: Term) -> None:
    """∂ρ/∂t + ∂(ρu)/∂x = 0."""
    proof.assume(has_density(t, s))
    rho, u = k.conditional_density(t, x, x1=x1, s=s), k.conditional_velocity(t, x, x1=x1, s=s)
    proof.show(derivative(rho, t) + derivative(rho * u, x) == 0)


@theorem("marginal-positive")
def marginal_positive(proof: Proof, t: Term, x: Term, a: Term, s: Term) -> None:
    """p > 0, and log p is its logarithm."""
    proof.assume(has_density(t, s))
    p = k.marginal_density(t, x, a=a, s=s)
    proof.show(p > 0, p == proof.exp(k.marginal_log_density(t, x, a=a, s=s)))


@theorem("marginal-normalized")
def marginal_normalized(proof: Proof, t: Term, x: Term, a: Term, s: Term) -> None:
    """∫p dx = 1."""
    proof.assume(has_density(t, s))
    proof.show(integral(smooth_marginal_density(proof, t, x, a, s), x) == 1)


@theorem("marginal-continuity")
def marginal_continuity(proof: Proof, t: Term, x: Term, a: Term, s: Term) -> None:
    """∂p/∂t + ∂(pu)/∂x = 0."""
    proof.assume(has_density(t, s))
    p, u = smooth_marginal_density(proof, t, x, a, s), k.marginal_velocity(t, x, a=a, s=s)
    proof.show(derivative(p, t) + derivative(p * u, x) == 0)


@theorem("marginal-endpoints")
def marginal_endpoints(proof: Proof, x: Term, a: Term, s: Term) -> None:
    """At t = 0, p is N(0, 1) and u = (s − 1)x; at t = 1 and for s > 0, p = ½N(a, s²) + ½N(−a, s²)."""
    proof.show(k.marginal_density(0, x, a=a, s=s) == normal(x))
    proof.show(k.marginal_velocity(0, x, a=a, s=s) == (s - 1) * x)
    proof.assume(s > 0)
    proof.show(k.marginal_density(1, x, a=a, s=s) == normal(x, a, s) / 2 + normal(x, -a, s) / 2)


@theorem("posterior-tanh")
def posterior_tanh(proof: Proof, t: Term, x: Term, a: Term, s: Term) -> None:
    """m = a(ρ₊ − ρ₋)/(ρ₊ + ρ₋) = a(A₊ − A₋)/(A₊ + A₋) = a·tanh(atx/σ²), with A± = exp(−(x ∓ ta)²/2σ²)."""
    proof.assume(has_density(t, s))
    sigma, m = k.sigma(t, s=s), k.posterior_mean(t, x, a=a, s=s)
    plus, minus = (proof.exp(-((x - t * x1) ** 2) / (2 * sigma**2)) for x1 in (a, -a))
    proof.show(m == posterior(t, x, a, s, at_plus=a, at_minus=-a))
    proof.show(m == a * (plus - minus) / (plus + minus), m == a * proof.tanh(a * t * x / sigma**2))


@theorem("tanh-bounds")
def tanh_bounds(proof: Proof, t: Term, x: Term, a: Term, s: Term) -> None:
    """|m| ≤ a²t|x|/σ². For a ≠ 0, |m| < |a| and m has the sign of tx."""
    proof.assume(has_density(t, s))
    m = k.posterior_mean(t, x, a=a, s=s)
    proof.show(abs(m) <= a**2 * t * abs(x) / k.sigma(t, s=s) ** 2)
    proof.assume(a != 0)
    proof.show(abs(m) < abs(a))
    proof.show(m > 0, given=t * x > 0)
    proof.show(m == 0, given=t * x == 0)
    proof.show(m < 0, given=t * x < 0)


@theorem("conditional-affine")
def conditional_affine(proof: Proof, t: Term, x: Term, x1: Term, s: Term) -> None:
    """u(x | x1) = cx + (1 − tc)x1 with c = (s − 1)/σ, and 1 − tc = 1/σ."""
    proof.assume(has_density(t, s))
    sigma = k.sigma(t, s=s)
    c = (s - 1) / sigma
    proof.show(k.conditional_velocity(t, x, x1=x1, s=s) == c * x + (1 - t * c) * x1, 1 - t * c == 1 / sigma)


@theorem("marginal-velocity")
def marginal_velocity(proof: Proof, t: Term, x: Term, a: Term, s: Term) -> None:
    """u is the posterior mean of u(x | ±a), and that is cx + m/σ with c = (s − 1)/σ."""
    proof.assume(has_density(t, s))
    sigma, m, u = k.sigma(t, s=s), k.posterior_mean(t, x, a=a, s=s), k.marginal_velocity(t, x, a=a, s=s)
    plus, minus = (k.conditional_velocity(t, x, x1=x1, s=s) for x1 in (a, -a))
    proof.show(u == posterior(t, x, a, s, at_plus=plus, at_minus=minus), u == (s - 1) / sigma * x + m / sigma)


@theorem("odd")
def odd(proof: Proof, t: Term, x: Term, a: Term, s: Term) -> None:
    """u(−x) = −u(x), m(−x) = −m(x), p(−x) = p(x)."""
    proof.assume(has_density(t, s))
    proof.show(k.marginal_velocity(t, -x, a=a, s=s) == -k.marginal_velocity(t, x, a=a, s=s))
    proof.show(k.posterior_mean(t, -x, a=a, s=s) == -k.posterior_mean(t, x, a=a, s=s))
    proof.show(k.marginal_density(t, -x, a=a, s=s) == k.marginal_density(t, x, a=a, s=s))


@theorem("tanh-doubling")
def tanh_doubling(proof: Proof, y: Term, t: Term, x: Term, a: Term, s: Term) -> None:
    """For y > 0 and h = tanh y: 0 < h < 1, and tanh 2y = 2h/(1 + h²) < 2h. So too for h = m(x)/a."""
    proof.assume(y > 0, has_density(t, s), a * t * x > 0)
    for h, doubled in [
        (proof.tanh(y), proof.tanh(2 * y)),
        (k.posterior_mean(t, x, a=a, s=s) / a, k.posterior_mean(t, 2 * x, a=a, s=s) / a),
    ]:
        proof.show(h > 0, h < 1, doubled == 2 * h / (1 + h**2), doubled < 2 * h)


@theorem("strict-nonlinearity")
def strict_nonlinearity(proof: Proof, t: Term, x: Term, a: Term, s: Term) -> None:
    """u(2x) − 2u(x) = (a/σ)(tanh 2y − 2 tanh y) with y = atx/σ². It is negative for t > 0, x > 0, a ≠ 0."""
    proof.assume(has_density(t, s))
    sigma, gap = k.sigma(t, s=s), k.nonlinearity_gap(t, x, a=a, s=s)
    y = a * t * x / sigma**2
    proof.show(gap == k.marginal_velocity(t, 2 * x, a=a, s=s) - 2 * k.marginal_velocity(t, x, a=a, s=s))
    proof.show(gap == a / sigma * (proof.tanh(2 * y) - 2 * proof.tanh(y)))
    proof.assume(t > 0, x > 0, a != 0)
    proof.show(gap < 0)


@theorem("not-affine")
def not_affine(proof: Proof, t: Term, x: Term, a: Term, s: Term, slope: Term, intercept: Term) -> None:
    """At t = 0, u is linear. For t > 0 and a ≠ 0, every affine function differs from u at 0, 1 or 2."""
    proof.show(k.marginal_velocity(0, x, a=a, s=s) == x * k.marginal_velocity(0, 1, a=a, s=s))
    proof.assume(has_density(t, s), t > 0, a != 0)
    at_0, at_1, at_2 = (k.marginal_velocity(t, n, a=a, s=s) != slope * n + intercept for n in (0, 1, 2))
    proof.show(at_0 | at_1 | at_2)
