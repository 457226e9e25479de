"""The claims about the path to one endpoint x1. `clauses.py` says how a clause gets its arguments."""

from statistics import NormalDist

import numpy as np

from cfm_check.floats import Format
from cfm_check.properties.approx import (
    Approx,
    exact,
    exp,
    log,
    require_above,
    require_at_least,
    require_at_most,
    require_equal,
)
from cfm_check.properties.calculus import RESOLVED, integral, normal, require_continuity, width
from cfm_check.properties.clauses import QUADRATURES, claim
from cfm_check.properties.readings import Function, Step
from cfm_check.properties.search import require_testable

QUANTILES = [NormalDist().inv_cdf(level) for level in (1e-5, 0.02, 0.35, 0.6, 0.9, 0.999)]

positive = claim("sigma-positive")


@positive
def sigma_is_bounded(sigma: Function, t: Approx, s: Approx, exactly: Step) -> None:
    """s ≤ σ ≤ 1, so σ > 0."""
    got = exactly(sigma(t, sigma_min=s))
    require_at_least(got, s)
    require_at_most(got, 1)
    if s > 0 or t < 1:
        require_above(got, 0)


affine = claim("sigma-affine")


@affine
def sigma_has_its_ends(sigma: Function, s: Approx, exactly: Step) -> None:
    """σ runs from 1 to s."""
    require_equal(exactly(sigma(0, sigma_min=s)), 1)
    require_equal(exactly(sigma(1, sigma_min=s)), s)


@affine
def sigma_is_affine(sigma: Function, t: Approx, s: Approx) -> None:
    """σ is affine in t."""
    require_equal(sigma(t, sigma_min=s), (1 - t) * 1 + t * s)


endpoints = claim("flow-endpoints")


@endpoints
def flow_starts_at_z(conditional_flow: Function, z: Approx, x1: Approx, s: Approx, exactly: Step) -> None:
    """X_0 = z."""
    require_equal(exactly(conditional_flow(0, z, x1=x1, sigma_min=s)), z)


@endpoints
def flow_ends_at_the_map(conditional_flow: Function, z: Approx, x1: Approx, s: Approx) -> None:
    """X_1 = x1 + s·z."""
    require_equal(conditional_flow(1, z, x1=x1, sigma_min=s), x1 + s * z)


@endpoints
def flow_runs_between(conditional_flow: Function, t: Approx, z: Approx, x1: Approx, s: Approx) -> None:
    """X_t = σz + t·x1."""
    require_equal(conditional_flow(t, z, x1=x1, sigma_min=s), width(t, s) * z + t * x1)


@endpoints
def map_is_the_end(transport_map: Function, z: Approx, x1: Approx, s: Approx) -> None:
    """T(z) = x1 + s·z."""
    require_equal(transport_map(z, x1=x1, sigma_min=s), x1 + s * z)


law = claim("conditional-law")


@law
def flow_carries_noise_to_the_density(
    conditional_flow: Function,
    conditional_density: Function,
    t: Approx,
    z: Approx,
    x1: Approx,
    s: Approx,
    nearest: Step,
) -> None:
    """σ·ρ(X_t) is the density of N(0, 1) at z, by the change of variables."""
    x = conditional_flow(t, z, x1=x1, sigma_min=s)
    got = width(t, s) * conditional_density(t, nearest(x), x1=x1, sigma_min=s)
    # The rounded X_t belongs to a particle that started a little off z.
    require_equal(got, normal(z + (nearest(x) - x) / width(t, s)))


@law
def density_is_normal(conditional_density: Function, t: Approx, x: Approx, x1: Approx, s: Approx) -> None:
    """ρ is the density of N(t·x1, σ²)."""
    require_equal(conditional_density(t, x, x1=x1, sigma_min=s), normal(x, t * x1, width(t, s)))


@law
def log_density_is_normal(
    conditional_log_density: Function, t: Approx, x: Approx, x1: Approx, s: Approx
) -> None:
    """log ρ is the log density of N(t·x1, σ²)."""
    require_equal(conditional_log_density(t, x, x1=x1, sigma_min=s), log(normal(x, t * x1, width(t, s))))


particle = claim("particle-velocity")


@particle
def field_moves_each_particle(
    conditional_velocity: Function,
    conditional_flow: Function,
    t: Approx,
    z: Approx,
    x1: Approx,
    s: Approx,
    nearest: Step,
) -> None:
    """u(X_t | x1) = x1 + (s − 1)z."""
    x = conditional_flow(t, z, x1=x1, sigma_min=s)
    got = conditional_velocity(t, nearest(x), x1=x1, sigma_min=s)
    # The rounded X_t belongs to a particle that started a little off z.
    require_equal(got, x1 + (s - 1) * (z + (nearest(x) - x) / width(t, s)))


@particle
def particle_keeps_its_velocity(
    conditional_flow: Function, particle_velocity: Function, t: Approx, z: Approx, x1: Approx, s: Approx
) -> None:
    """dX_t/dt is the particle velocity at all times, so X_t − X_0 is t times it."""
    moved = conditional_flow(t, z, x1=x1, sigma_min=s) - conditional_flow(0, z, x1=x1, sigma_min=s)
    require_equal(moved, t * particle_velocity(z, x1=x1, sigma_min=s))


@particle
def particle_velocity_is_the_target(particle_velocity: Function, z: Approx, x1: Approx, s: Approx) -> None:
    """dX_t/dt = x1 + (s − 1)z."""
    require_equal(particle_velocity(z, x1=x1, sigma_min=s), x1 + (s - 1) * z)


cost = claim("transport-cost", cases=QUADRATURES)


@cost
def map_has_that_cost(transport_map: Function, x1: Approx, s: Approx, floats: Format) -> None:
    """E(T(z) − z)² = x1² + (1 − s)², by quadrature."""
    got = integral(
        lambda z: (transport_map(z, x1=x1, sigma_min=s) - z) ** 2 * normal(z), [exact(0)], exact(1), floats
    )
    require_equal(got, x1**2 + (1 - s) ** 2)


@cost
def cost_is_that_cost(transport_cost: Function, x1: Approx, s: Approx) -> None:
    """The transport cost is x1² + (1 − s)²."""
    require_equal(transport_cost(x1=x1, sigma_min=s), x1**2 + (1 - s) ** 2)


optimal = claim("transport-optimal", regions=RESOLVED)


@optimal
def no_assignment_costs_less(transport_map: Function, x1: Approx, s: Approx, nearest: Step) -> None:
    """T pairs the quantiles of N(0, 1) with those of N(x1, s²), as cheaply as an assignment solver does."""
    from scipy.optimize import linear_sum_assignment

    noise = [nearest(exact(z)) for z in QUANTILES]
    data = [x1 + s * z for z in noise]
    images = [transport_map(z, x1=x1, sigma_min=s) for z in noise]
    # Every pairing pays the same for the shift by x1. Leaving it out keeps the solver's floats exact enough.
    costs = np.subtract.outer([float(z) for z in noise], [float(s * z) for z in noise]) ** 2
    best = exact(sum((data[j] - noise[i]) ** 2 for i, j in zip(*linear_sum_assignment(costs), strict=True)))
    solver_rounding = len(noise) * np.spacing(costs.sum())
    got = exact(sum((image - z) ** 2 for image, z in zip(images, noise, strict=True)))
    require_equal(got, best.give_or_take(solver_rounding))
    for image, quantile in zip(sorted(images, key=float), data, strict=True):
        require_equal(image, quantile)


normalized = claim("conditional-normalized", cases=QUADRATURES, regions=RESOLVED)


@normalized
def density_has_mass_one(
    conditional_density: Function, t: Approx, x1: Approx, s: Approx, floats: Format
) -> None:
    """∫ρ dx = 1."""
    mass = integral(lambda x: conditional_density(t, x, x1=x1, sigma_min=s), [t * x1], width(t, s), floats)
    require_equal(mass, 1)


@normalized
def log_density_has_mass_one(
    conditional_log_density: Function, t: Approx, x1: Approx, s: Approx, floats: Format
) -> None:
    """∫exp(log ρ) dx = 1."""
    mass = integral(
        lambda x: exp(conditional_log_density(t, x, x1=x1, sigma_min=s)), [t * x1], width(t, s), floats
    )
    require_equal(mass, 1)


continuity = claim("conditional-continuity", regions=RESOLVED)


@continuity
def mass_is_conserved(
    conditional_density: Function,
    conditional_velocity: Function,
    t: Approx,
    x: Approx,
    x1: Approx,
    s: Approx,
    floats: Format,
) -> None:
    """∂ρ/∂t + ∂(ρu)/∂x = 0."""
    require_testable(abs(x - t * x1) < 6 * width(t, s))  # farther out there is no mass to lose
    names = ("conditional_density", "conditional_velocity")
    require_continuity((conditional_density, conditional_velocity), names, t, x, floats, x1=x1, sigma_min=s)


affine_field = claim("conditional-affine")


@affine_field
def velocity_is_affine(conditional_velocity: Function, t: Approx, x: Approx, x1: Approx, s: Approx) -> None:
    """u(x | x1) = cx + (1 − tc)x1, with c = (s − 1)/σ."""
    got = conditional_velocity(t, x, x1=x1, sigma_min=s)
    c = (s - 1) / width(t, s)
    require_equal(got, c * x + (1 - t * c) * x1)


@affine_field
def intercept_is_x1_over_sigma(conditional_velocity: Function, t: Approx, x1: Approx, s: Approx) -> None:
    """1 − tc = 1/σ, so u(0 | x1) = x1/σ."""
    require_equal(conditional_velocity(t, 0, x1=x1, sigma_min=s), x1 / width(t, s))
