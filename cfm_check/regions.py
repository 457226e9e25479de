"""The named regions of the domain that inputs are drawn from: where formulas break, and where they are used.

A region turns uniform numbers into points. The sweep feeds it whole arrays of them, and the properties
one number at a time.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from cfm_check.floats import FORMATS, Floats
from cfm_check.rounding import Limits
from cfm_check.subject import FUNCTIONS

Values = Any  # one float64, or an array of them
COORDINATES = {"t": "t", "x": "x", "z": "x", "a": "a", "x1": "a", "s": "s", "sigma_min": "s"}


class Point(NamedTuple):
    """A point of the domain, or arrays of points. `x` also serves as z, `a` as x1, and `s` is σ_min."""

    t: Values
    x: Values
    a: Values
    s: Values

    @classmethod
    def of(cls, arguments: Mapping[str, float]) -> "Point":
        """A point with these arguments of a function, and 0 for the coordinates that it does not take."""
        return cls(
            **dict.fromkeys(cls._fields, 0.0) | {COORDINATES[name]: v for name, v in arguments.items()}
        )

    def arguments(self, function: str) -> dict[str, Values]:
        """The coordinates that `function` takes, under its names for them."""
        return {name: getattr(self, COORDINATES[name]) for name in FUNCTIONS[function]}


class Draw:
    """Numbers of `dtype`, made from those that `uniform` gives in [0, 1), for a point within `limits`."""

    def __init__(self, uniform: Callable[[], Values], dtype: str, limits: Limits | None = None) -> None:
        self.uniform = uniform
        self.floats = FORMATS[dtype]
        self.limits = limits or Limits(self.floats.smallest, self.floats.largest)

    def point(self, region: str, function: str) -> Point:
        """A point of `region`. Only where its zeros lie does `function` matter."""
        with np.errstate(all="ignore"):
            t, x, a, s = REGIONS[region](self, function)
            return Point(t, self.position(x), self.position(a), s)

    def one_of(self, *options: Values) -> Values:
        index = self.uniform() * len(options)
        return options[int(index)] if np.ndim(index) == 0 else np.choose(index.astype(int), options)

    def signed(self, magnitude: Values) -> Values:
        return self.one_of(magnitude, -magnitude)

    def scale(self, first: Values, last: Values) -> Values:
        """A number from about `first` to about `last`, with each power of two as likely as any other."""
        start, stop = np.log2(first), np.log2(last)
        return (1 + self.uniform()) * np.exp2(np.rint(start + (stop - start) * self.uniform()) - 1)

    def nudge(self) -> Values:
        """A factor that is 1, or differs from 1 in some digit."""
        step = self.scale(1 / 8, self.floats.eps)
        return 1 + self.one_of(0, step, -step)

    def position(self, value: Values) -> Values:
        """`value`, brought within the limits and rounded. Where a region's arithmetic gave NaN, 0."""
        farthest = self.limits.farthest
        return self.floats.round(
            np.where(value == value, np.minimum(np.maximum(value, -farthest), farthest), 0)
        )

    def time(self) -> Values:
        u = self.uniform()
        return self.one_of(u, u, u, np.floor(9 * u) / 8)

    def late_time(self) -> Values:
        return 1 - self.scale(1 / 8, max(self.floats.eps, 2 * self.limits.narrowest))

    def small_sigma_min(self) -> Values:
        return self.scale(1 / 16, max(self.floats.eps**2, self.floats.smallest, self.limits.narrowest))

    def sigma_min(self) -> Values:
        """Wide paths too: a tiny σ_min hides faults in the terms that it multiplies."""
        u = self.uniform()
        return self.one_of(1 - np.floor(4 * u) / 4, 1 - u, 1 - u, self.small_sigma_min())

    def endpoint(self) -> Values:
        u = self.uniform()
        return self.signed(self.one_of(np.floor(4 * u), 4 * u, 4 * u, np.exp2(12 * u - 8)))

    def any_magnitude(self, largest: float) -> Values:
        """Any float from 0 to `largest`, with both extremes and their neighbourhoods made likely."""
        smallest, u = self.floats.smallest, self.uniform()
        anywhere = np.minimum(self.scale(largest, smallest), largest)
        extreme = self.one_of(0, smallest, smallest * 2 ** (u * self.floats.bits), largest * u, largest)
        return self.one_of(u * min(largest, 4), anywhere, anywhere, anywhere, extreme)

    def path(self, t: Values, s: Values) -> tuple[Values, Values, Values]:
        """t, s and σ, rounded. Where σ would be too narrow, s is raised."""
        t, s, narrowest = self.floats.round(t), self.floats.round(s), self.limits.narrowest
        s = np.where((1 - t) + t * s < narrowest, self.floats.round(narrowest * (1 + self.floats.eps)), s)
        return t, s, (1 - t) + t * s

    def any_path(self) -> tuple[Values, Values, Values]:
        return self.path(self.one_of(self.time(), self.late_time()), self.sigma_min())

    def on_path(self, t: Values, s: Values) -> Point:
        """x within four standard deviations of a mean, or else anywhere among the means."""
        t, s, width = self.path(t, s)
        a, z = self.position(self.endpoint()), self.signed(4 * self.uniform())
        return Point(t, self.one_of(z, t * a + width * z, t * a + width * z, width * z - t * a), a, s)


def ordinary(draw: Draw, function: str) -> Point:
    return draw.on_path(draw.time(), draw.sigma_min())


def early(draw: Draw, function: str) -> Point:
    return draw.on_path(draw.scale(1 / 16, draw.floats.eps**1.5), draw.sigma_min())


def late(draw: Draw, function: str) -> Point:
    return draw.on_path(draw.late_time(), draw.small_sigma_min())


def ends(draw: Draw, function: str) -> Point:
    return draw.on_path(draw.one_of(0.0, 1.0), draw.sigma_min())


def no_sigma_min(draw: Draw, function: str) -> Point:
    last = 1 - max(draw.floats.eps / 2, 2 * draw.limits.narrowest)
    t = draw.one_of(draw.time(), draw.late_time())
    return draw.on_path(np.minimum(draw.one_of(t, t, t, last), last), 0.0)


def saturated(draw: Draw, function: str) -> Point:
    """tanh's argument y = atx/σ² from 4, where it nears 1, to past where exp(y) overflows."""
    t, s, width = draw.path(draw.one_of(1 - draw.uniform() / 2, draw.late_time()), draw.sigma_min())
    y, a = draw.scale(8, 1024), draw.signed(draw.scale(4, 16) * draw.one_of(1, width))
    return Point(t, draw.signed(y * width**2 / (a * t)), a, s)


def tails(draw: Draw, function: str) -> Point:
    """x from 4 standard deviations out, through the subnormal densities, to far past them."""
    t, s, width = draw.any_path()
    underflow = math.sqrt(-2 * math.log(draw.floats.smallest))
    a, z = draw.endpoint(), draw.one_of(4 + underflow * draw.uniform(), draw.scale(8, 1024))
    return Point(t, draw.signed(t * a + np.copysign(width * z, a)), a, s)


def large(draw: Draw, function: str) -> Point:
    """Positions up to 100, the size of data that nobody normalized."""
    t, s, width = draw.any_path()
    a, x = draw.signed(100 * draw.uniform()), draw.signed(100 * draw.uniform())
    return Point(t, draw.one_of(x, x, t * a + width * x / 32, width**2 * x / (32 * a)), a, s)


def zeros(draw: Draw, function: str) -> Point:
    """At a zero of `function`, or next to one. A density has none, and takes those of its logarithm."""
    if function == "marginal_velocity":
        return _root_of_velocity(draw, *draw.any_path(), splitting=False)
    if function.endswith("density"):
        return _unit_density(draw, marginal=function.startswith("marginal"))
    t, s, width = draw.any_path()
    a = draw.position(draw.endpoint() * draw.one_of(1, 1, 1, draw.any_magnitude(draw.limits.farthest)))
    small = draw.nudge() - 1
    match function:
        case "sigma":
            t, s, _ = draw.path(1 - abs(small), draw.one_of(0, abs(small), draw.small_sigma_min()))
            x = a
        case "transport_cost":
            x, a, s = a, a * small, draw.floats.round(1 - abs(draw.nudge() - 1))
            t = 0 * t
        case "conditional_flow":
            x = -t * a / width * (1 + small)
        case "particle_velocity" | "conditional_velocity":
            s = np.where(s == 1, 0.5, s)
            x = a / (1 - s) * (1 + small)
        case "transport_map":
            x = -a / s * (1 + small)
        case _:
            x = small * width**2
    return Point(t, x, a, s)


def splitting_roots(draw: Draw, function: str) -> Point:
    """Where the marginal velocity's slope at the origin changes sign, and two roots leave it."""
    return _root_of_velocity(draw, *draw.any_path(), splitting=True)


def whole_range(draw: Draw, function: str) -> Point:
    """Subnormals to the largest float. A free x mostly gives 0 or ±∞, so half are scaled to the rest."""
    t, s = draw.any_magnitude(1), draw.any_magnitude(1)
    t, s, width = draw.path(draw.one_of(t, t, 1 - t, 1.0), s)
    a, x = (draw.position(draw.signed(draw.any_magnitude(draw.limits.farthest))) for _ in range(2))
    z = draw.signed(draw.scale(1, 64) / 4)
    return Point(t, draw.one_of(x, x, t * a + width * z, z * width / a * width / t), a, s)


def _root_of_velocity(draw: Draw, t: Values, s: Values, width: Values, *, splitting: bool) -> Point:
    # u = 0 where (1 − s)x = a·tanh y. Choosing y = atx/σ² and solving for a needs no root finder.
    t, s = np.where(t == 0, 0.5, t), np.where(s == 1, 0.5, s)
    t, s, width = draw.path(t, s)
    y = draw.scale(1 / 2, draw.floats.eps**0.5) if splitting else draw.scale(1, 16 / width**2)
    a = draw.position(draw.signed(width * np.sqrt((1 - s) * y / (t * np.tanh(y)))))
    return Point(t, draw.signed(a * np.tanh(y) / (1 - s) * draw.nudge()), a, s)


def _unit_density(draw: Draw, *, marginal: bool) -> Point:
    # A density reaches 1 only where σ is small. In units of σ, let x be w and the mean d. Choosing y = wd
    # fixes the far endpoint's share, and with it the distance w − d at which the density is 1.
    t, s, width = draw.path(draw.late_time(), draw.small_sigma_min())
    y = draw.scale(1 / 4, 16 / width**2)
    share = (1 + np.exp(-2 * y)) / 2 if marginal else 1
    distance = draw.signed(np.sqrt(np.maximum(2 * np.log(share / (width * math.sqrt(2 * math.pi))), 0)))
    a = draw.position(draw.signed(width * (np.sqrt(distance**2 + 4 * y) - distance) / (2 * t)))
    x = t * a + np.sign(a) * width * distance * draw.nudge()
    return Point(t, draw.signed(x) if marginal else x, a, s)


REGIONS: dict[str, Callable[[Draw, str], Point]] = {
    "ordinary": ordinary,
    "early": early,
    "late": late,
    "ends": ends,
    "sigma_min=0": no_sigma_min,
    "saturated": saturated,
    "tails": tails,
    "large": large,
    "zeros": zeros,
    "splitting roots": splitting_roots,
    "whole range": whole_range,
}


def sample(
    region: str, function: str, dtype: str, size: int, rng: np.random.Generator, limits: Limits | None = None
) -> dict[str, Floats]:
    """`function`'s arguments at `size` points of `region`: numbers of `dtype`, held in float64. σ is never 0.

    >>> sample("ends", "sigma", "float32", 4, np.random.default_rng(0))["t"]
    array([1., 0., 0., 0.])
    """
    point = Draw(lambda: rng.random(size), dtype, limits).point(region, function)
    return {name: np.full(size, values) for name, values in point.arguments(function).items()}
