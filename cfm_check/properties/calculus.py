"""Integrals and derivatives of a subject's functions, each with the error of its rule included."""

import math
from collections.abc import Callable, Iterable
from functools import partial

from cfm_check.floats import Format
from cfm_check.properties.approx import SQRT_2PI, Approx, exact, exp, require_equal
from cfm_check.properties.readings import Function, spec
from cfm_check.properties.search import require_testable

Field = Callable[[Approx, Approx], Approx]  # of t and x
# Where a density's peak is neither too narrow for floats nor out of sight. The ends are two places, and
# count twice so that 50 quadratures reach both.
RESOLVED = ("ordinary", "early", "late", "ends", "ends", "sigma_min=0", "large")


def width(t: Approx | float, s: Approx) -> Approx:
    """σ."""
    return (1 - t) + t * s


def normal(x: Approx, mean: Approx | float = 0, deviation: Approx | float = 1) -> Approx:
    """The density of N(mean, deviation²) at x."""
    return exp(-(((x - mean) / deviation) ** 2) / 2) / (deviation * SQRT_2PI)


def integral(
    f: Callable[[Approx], Approx], peaks: Iterable[Approx], deviation: Approx, floats: Format
) -> Approx:
    """∫f, for a sum of Gaussians of `deviation` about `peaks`, perhaps times a quadratic.

    The trapezoid rule runs on the multiples of a power of two h, so that the nodes are floats. Derived: on
    a Gaussian its relative error is 2·exp(−r²/2), with r = 2πσ/h, and the tails past rσ hold less than that.
    A quadratic factor multiplies both by about r², which is under 100.
    """
    error = floats.eps / 8
    reach = math.sqrt(-2 * math.log(error / 400))
    require_testable(deviation > 2.0**floats.lowest)
    step = 2.0 ** math.floor(math.log2(2 * math.pi * float(deviation) / reach))
    nodes: set[int] = set()
    for peak in peaks:
        require_testable(step >= 2 * floats.spacing(float(peak)))
        middle, half = round(float(peak) / step), math.ceil(reach * float(deviation) / step)
        nodes.update(range(middle - half, middle + half + 1))
    total = step * sum((f(exact(node * step)) for node in sorted(nodes)), exact(0))
    return total.give_or_take(total * error)


def continuity_residual(
    density: Field, velocity: Field, t: Approx, x: Approx, dt: float, dx: float, floats: Format
) -> Approx:
    """∂ρ/∂t + ∂(ρu)/∂x by central differences, or one-sided ones at the ends of time."""
    before, after = (exact(float(floats.round(min(max(float(t) + step, 0), 1)))) for step in (-dt, dt))
    left, right = (exact(float(floats.round(float(x) + step))) for step in (-dx, dx))
    require_testable(before < after and left < right)
    growth = (density(after, x) - density(before, x)) / (after - before)
    outflow = (density(t, right) * velocity(t, right) - density(t, left) * velocity(t, left)) / (right - left)
    return growth + outflow


def require_continuity(
    fields: tuple[Function, Function],
    names: tuple[str, str],
    t: Approx,
    x: Approx,
    floats: Format,
    **path: Approx,
) -> None:
    """The subject's density and velocity leave no residual, beyond their errors and the differences' own.

    The spec's functions `names` satisfy the equation, so their residual is the differences' own error. Steps
    of ∛eps times the scale on which the density changes balance that error against rounding.
    """
    endpoint, s = path.values()
    dx = float(width(t, s)) * floats.eps ** (1 / 3)
    dt = dx / (1 + abs(float(endpoint)))

    def residual(density: Function, velocity: Function) -> Approx:
        return continuity_residual(partial(density, **path), partial(velocity, **path), t, x, dt, dx, floats)

    got = residual(*fields)
    require_equal(got, exact(0).give_or_take(2 * residual(*map(spec, names))))
