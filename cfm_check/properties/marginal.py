"""The claims about the path to the two endpoints ±a. `clauses.py` says how a clause gets its arguments."""

from cfm_check.floats import Format
from cfm_check.properties.approx import (
    Approx,
    exp,
    log,
    require_above,
    require_apart,
    require_at_least,
    require_at_most,
    require_below,
    require_equal,
    tanh,
)
from cfm_check.properties.calculus import RESOLVED, integral, normal, require_continuity, width
from cfm_check.properties.clauses import QUADRATURES, claim
from cfm_check.properties.readings import Function, Step, spec
from cfm_check.properties.search import require_testable

exact_gap = spec("nonlinearity_gap")


def tanh_argument(t: Approx, x: Approx, a: Approx, s: Approx) -> Approx:
    """y = atx/σ²."""
    require_testable(width(t, s) > 0)
    return a * t * x / width(t, s) ** 2


def mixture(x: Approx, mean: Approx, deviation: Approx) -> Approx:
    """The density of ½N(mean, deviation²) + ½N(−mean, deviation²) at x."""
    return (normal(x, mean, deviation) + normal(x, -mean, deviation)) / 2


positive = claim("marginal-positive")


@positive
def density_is_positive(
    marginal_density: Function, t: Approx, x: Approx, a: Approx, s: Approx, exactly: Step
) -> None:
    """p > 0: it is at least half of the nearer endpoint's density."""
    got = marginal_density(t, x, a=a, sigma_min=s)
    require_at_least(exactly(got), 0)
    require_at_least(got, normal(abs(x), t * abs(a), width(t, s)) / 2)


@positive
def log_density_survives_underflow(
    marginal_log_density: Function, t: Approx, x: Approx, a: Approx, s: Approx
) -> None:
    """p > 0, so log p is finite, and right, where p underflows."""
    require_equal(marginal_log_density(t, x, a=a, sigma_min=s), log(mixture(x, t * a, width(t, s))))


normalized = claim("marginal-normalized", cases=QUADRATURES, regions=RESOLVED)


@normalized
def density_has_mass_one(marginal_density: Function, t: Approx, a: Approx, s: Approx, floats: Format) -> None:
    """∫p dx = 1."""
    mass = integral(lambda x: marginal_density(t, x, a=a, sigma_min=s), [t * a, -t * a], width(t, s), floats)
    require_equal(mass, 1)


@normalized
def log_density_has_mass_one(
    marginal_log_density: Function, t: Approx, a: Approx, s: Approx, floats: Format
) -> None:
    """∫exp(log p) dx = 1."""
    mass = integral(
        lambda x: exp(marginal_log_density(t, x, a=a, sigma_min=s)), [t * a, -t * a], width(t, s), floats
    )
    require_equal(mass, 1)


continuity = claim("marginal-continuity", regions=RESOLVED)


@continuity
def mass_is_conserved(
    marginal_density: Function,
    marginal_velocity: Function,
    t: Approx,
    x: Approx,
    a: Approx,
    s: Approx,
    floats: Format,
) -> None:
    """∂p/∂t + ∂(pu)/∂x = 0."""
    require_testable(abs(abs(x) - t * abs(a)) < 6 * width(t, s))  # farther out there is no mass to lose
    names = ("marginal_density", "marginal_velocity")
    require_continuity((marginal_density, marginal_velocity), names, t, x, floats, a=a, sigma_min=s)


endpoints = claim("marginal-endpoints")


@endpoints
def density_starts_as_noise(marginal_density: Function, x: Approx, a: Approx, s: Approx) -> None:
    """At t = 0, p is N(0, 1)."""
    require_equal(marginal_density(0, x, a=a, sigma_min=s), normal(x))


@endpoints
def log_density_starts_as_noise(marginal_log_density: Function, x: Approx, a: Approx, s: Approx) -> None:
    """At t = 0, log p is that of N(0, 1)."""
    require_equal(marginal_log_density(0, x, a=a, sigma_min=s), log(normal(x)))


@endpoints
def velocity_starts_linear(marginal_velocity: Function, x: Approx, a: Approx, s: Approx) -> None:
    """At t = 0, u = (s − 1)x."""
    require_equal(marginal_velocity(0, x, a=a, sigma_min=s), (s - 1) * x)


@endpoints
def density_ends_as_data(marginal_density: Function, x: Approx, a: Approx, s: Approx) -> None:
    """At t = 1, p = ½N(a, s²) + ½N(−a, s²)."""
    require_equal(marginal_density(1, x, a=a, sigma_min=s), mixture(x, a, s))


@endpoints
def log_density_ends_as_data(marginal_log_density: Function, x: Approx, a: Approx, s: Approx) -> None:
    """At t = 1, log p is that of ½N(a, s²) + ½N(−a, s²)."""
    require_equal(marginal_log_density(1, x, a=a, sigma_min=s), log(mixture(x, a, s)))


posterior = claim("posterior-tanh")


@posterior
def mean_is_the_ratio_and_the_tanh(
    posterior_mean: Function, t: Approx, x: Approx, a: Approx, s: Approx
) -> None:
    """m = a(ρ₊ − ρ₋)/(ρ₊ + ρ₋) = a·tanh(atx/σ²)."""
    got = posterior_mean(t, x, a=a, sigma_min=s)
    require_equal(got, spec("posterior_mean")(t, x, a=a, sigma_min=s))
    require_equal(got, a * tanh(tanh_argument(t, x, a, s)))


bounds = claim("tanh-bounds")


@bounds
def mean_stays_between_the_endpoints(
    posterior_mean: Function, t: Approx, x: Approx, a: Approx, s: Approx, exactly: Step
) -> None:
    """|m| < |a|, by at least |a|·exp(−2|y|) with y = atx/σ². In floats, |m| ≤ |a|."""
    got = posterior_mean(t, x, a=a, sigma_min=s)
    require_at_most(abs(exactly(got)), abs(a))
    require_at_most(abs(got), abs(a) * (1 - exp(-2 * abs(tanh_argument(t, x, a, s)))))


@bounds
def mean_stays_under_its_tangent(
    posterior_mean: Function, t: Approx, x: Approx, a: Approx, s: Approx
) -> None:
    """|m| ≤ a²t|x|/σ²."""
    require_at_most(abs(posterior_mean(t, x, a=a, sigma_min=s)), a**2 * t * abs(x) / width(t, s) ** 2)


@bounds
def mean_has_the_sign_of_x(posterior_mean: Function, t: Approx, x: Approx, a: Approx, s: Approx) -> None:
    """m has the sign of tx, and is at least |ay|/(1 + |y|) from 0."""
    got, y = posterior_mean(t, x, a=a, sigma_min=s), abs(tanh_argument(t, x, a, s))
    require_at_least(got if x > 0 else -got, abs(a) * y / (1 + y))


velocity = claim("marginal-velocity")


@velocity
def velocity_is_the_posterior_mean(
    marginal_velocity: Function, t: Approx, x: Approx, a: Approx, s: Approx
) -> None:
    """u is the posterior mean of u(x | ±a)."""
    require_equal(
        marginal_velocity(t, x, a=a, sigma_min=s), spec("marginal_velocity")(t, x, a=a, sigma_min=s)
    )


@velocity
def velocity_weighs_the_two_fields(
    marginal_velocity: Function, conditional_velocity: Function, t: Approx, x: Approx, a: Approx, s: Approx
) -> None:
    """u is the mean of u(x | ±a) under the posterior weights (1 ± tanh y)/2."""
    got, h = marginal_velocity(t, x, a=a, sigma_min=s), tanh(tanh_argument(t, x, a, s))
    plus, minus = (conditional_velocity(t, x, x1=end, sigma_min=s) for end in (a, -a))
    require_equal(got, ((1 + h) * plus + (1 - h) * minus) / 2)


@velocity
def velocity_follows_from_the_mean(
    marginal_velocity: Function, posterior_mean: Function, t: Approx, x: Approx, a: Approx, s: Approx
) -> None:
    """u = cx + m/σ, with c = (s − 1)/σ."""
    got, m = marginal_velocity(t, x, a=a, sigma_min=s), posterior_mean(t, x, a=a, sigma_min=s)
    require_equal(got, ((s - 1) * x + m) / width(t, s))


odd = claim("odd")


@odd
def velocity_is_odd(
    marginal_velocity: Function, t: Approx, x: Approx, a: Approx, s: Approx, exactly: Step
) -> None:
    """u(−x) = −u(x)."""
    left, right = (exactly(marginal_velocity(t, at, a=a, sigma_min=s)) for at in (-x, x))
    require_equal(left, -right)


@odd
def mean_is_odd(posterior_mean: Function, t: Approx, x: Approx, a: Approx, s: Approx, exactly: Step) -> None:
    """m(−x) = −m(x)."""
    left, right = (exactly(posterior_mean(t, at, a=a, sigma_min=s)) for at in (-x, x))
    require_equal(left, -right)


@odd
def density_is_even(
    marginal_density: Function, t: Approx, x: Approx, a: Approx, s: Approx, exactly: Step
) -> None:
    """p(−x) = p(x)."""
    left, right = (exactly(marginal_density(t, at, a=a, sigma_min=s)) for at in (-x, x))
    require_equal(left, right)


@odd
def log_density_is_even(
    marginal_log_density: Function, t: Approx, x: Approx, a: Approx, s: Approx, exactly: Step
) -> None:
    """log p(−x) = log p(x)."""
    left, right = (exactly(marginal_log_density(t, at, a=a, sigma_min=s)) for at in (-x, x))
    require_equal(left, right)


doubling = claim("tanh-doubling")


@doubling
def mean_doubles_as_tanh_does(posterior_mean: Function, t: Approx, x: Approx, a: Approx, s: Approx) -> None:
    """With h = m(x)/a = tanh y and y > 0: 0 < h < 1, and m(2x)/a = 2h/(1 + h²) < 2h."""
    x, a = abs(x), abs(a)
    y = tanh_argument(t, x, a, s)
    require_testable(y > 0)
    h, doubled = (posterior_mean(t, at, a=a, sigma_min=s) / a for at in (x, 2 * x))
    require_above(h, 0)
    require_below(h, 1)
    require_equal(doubled, 2 * h / (1 + h**2))
    require_below(doubled, 2 * h)
    require_equal(h, tanh(y))  # within their errors, h = 0 and h = 1 would meet all of the above


nonlinear = claim("strict-nonlinearity")


@nonlinear
def gap_is_negative(
    nonlinearity_gap: Function, t: Approx, x: Approx, a: Approx, s: Approx, exactly: Step, floats: Format
) -> None:
    """u(2x) − 2u(x) = (a/σ)(tanh 2y − 2 tanh y) < 0 for t, x > 0, unless it underflows."""
    x, y = abs(x), tanh_argument(t, abs(x), a, s)
    require_testable(abs(y) > 0)
    got = nonlinearity_gap(t, x, a=a, sigma_min=s)
    if exact_gap(t, x, a=a, sigma_min=s) < -floats.smallest:
        require_below(exactly(got), 0)
    require_equal(got, a / width(t, s) * (tanh(2 * y) - 2 * tanh(y)))


@nonlinear
def velocity_has_that_gap(marginal_velocity: Function, t: Approx, x: Approx, a: Approx, s: Approx) -> None:
    """u(2x) − 2u(x) = (a/σ)(tanh 2y − 2 tanh y) < 0 for t, x > 0."""
    x, y = abs(x), tanh_argument(t, abs(x), a, s)
    require_testable(abs(y) > 0)
    got = marginal_velocity(t, 2 * x, a=a, sigma_min=s) - 2 * marginal_velocity(t, x, a=a, sigma_min=s)
    require_below(got, 0)
    require_equal(got, a / width(t, s) * (tanh(2 * y) - 2 * tanh(y)))


not_affine = claim("not-affine")


@not_affine
def velocity_bends(marginal_velocity: Function, t: Approx, x: Approx, a: Approx, s: Approx) -> None:
    """For t > 0, u at 0, x and 2x is off one line, wherever the exact bend exceeds rounding."""
    origin, near, far = (marginal_velocity(t, at, a=a, sigma_min=s) for at in (0, x, 2 * x))
    bend, gap = far - 2 * near + origin, exact_gap(t, x, a=a, sigma_min=s)
    if abs(gap) > 2 * bend.radius:  # an interval that holds the gap is then too short to hold 0
        require_apart(bend, 0)
    else:  # rounding may hide the bend, so the case counts only if it shows all the same
        require_testable(abs(float(bend) - gap) < abs(gap) / 2)


@not_affine
def velocity_is_linear_at_first(marginal_velocity: Function, x: Approx, a: Approx, s: Approx) -> None:
    """At t = 0, u is linear."""
    require_equal(marginal_velocity(0, x, a=a, sigma_min=s), x * marginal_velocity(0, 1, a=a, sigma_min=s))
