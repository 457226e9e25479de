"""Each region gets where its name says, for the sweep and for Hypothesis alike."""

import numpy as np
import pytest

import cfm_impl
from cfm_check.floats import FORMATS
from cfm_check.properties.points import points
from cfm_check.properties.search import search
from cfm_check.regions import REGIONS, Point, sample
from cfm_check.rounding import BOX, in_box
from cfm_check.subject import FUNCTIONS


def by_sweep(region, function, dtype):
    return sample(region, function, dtype, 200, np.random.default_rng(0))


def by_hypothesis(region, function, dtype):
    drawn = []
    search(points([function], dtype, None, [region]), drawn.append, cases=100, shrinks=0, seed="0")
    return Point(*np.transpose(drawn)).arguments(function)


@pytest.mark.parametrize("dtype", FORMATS)
@pytest.mark.parametrize("region", REGIONS)
def test_points_are_numbers_of_the_dtype_in_the_domain_and_within_the_limits(region, dtype):
    rng = np.random.default_rng(0)
    for function in FUNCTIONS:
        arguments = sample(region, function, dtype, 500, rng)
        for name, values in arguments.items():
            assert np.isfinite(values).all()
            assert np.array_equal(FORMATS[dtype].round(values), values)
            assert name not in ("t", "sigma_min") or ((values >= 0) & (values <= 1)).all()
        assert not ((arguments.get("t") == 1) & (arguments["sigma_min"] == 0)).any()
        assert in_box(sample(region, function, dtype, 500, rng, BOX[dtype]), dtype).all()


def width(p):
    return (1 - p.t) + p.t * p.s


def y(p):
    return abs(p.a * p.t * p.x / width(p) ** 2)


def deviations(p):
    return abs(abs(p.x) - p.t * abs(p.a)) / width(p)


def slope_ratio(p):
    """u has roots besides 0 where this exceeds 1."""
    return p.a**2 * p.t / (width(p) ** 2 * (1 - p.s))


REACHES = {
    "ordinary": lambda p, f: [(p.s > 0.5) & (p.x < 0), (p.a < 0) & (p.t > 0.5), p.s == 1, p.a == 0],
    "early": lambda p, f: [(p.t > 0) & (p.t < f.eps), p.t > 1e-4],
    "late": lambda p, f: [(1 - p.t > 1e-12) & (1 - p.t < 1e-6), width(p) < f.eps**0.5],
    "ends": lambda p, f: [p.t == 0, p.t == 1],
    "sigma_min=0": lambda p, f: [(p.s == 0) & (p.t == 1 - f.eps / 2), (p.s == 0) & (p.t < 0.5)],
    "saturated": lambda p, f: [(y(p) > 4) & (y(p) < 19), y(p) > 355],
    "tails": lambda p, f: [(deviations(p) > 5) & (deviations(p) < 15), deviations(p) > 40],
    "large": lambda p, f: [p.x < -50, p.a > 50],
    "splitting roots": lambda p, f: [abs(slope_ratio(p) - 1) < 100 * f.eps],
    "whole range": lambda p, f: [
        abs(p.x) > f.largest / 4,
        abs(p.a) > f.largest**0.5,
        (p.s > 0) & (p.s < 2.0**f.lowest),
        (p.x != 0) & (abs(p.x) < 2.0**f.lowest),
    ],
}


@pytest.mark.parametrize("draw", [by_sweep, by_hypothesis])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("region", REACHES)
def test_region_is_reached(region, dtype, draw):
    point = Point(*draw(region, "marginal_velocity", dtype).values())
    assert [found.any() for found in REACHES[region](point, FORMATS[dtype])].count(False) == 0


@pytest.mark.parametrize("draw", [by_sweep, by_hypothesis])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    "function",
    [
        "conditional_flow",
        "particle_velocity",
        "conditional_velocity",
        "conditional_log_density",
        "transport_map",
        "marginal_log_density",
        "marginal_velocity",
    ],
)
def test_zeros_are_within_a_few_floats(function, dtype, draw):
    arguments = draw("zeros", function, dtype)
    name = "x" if "x" in arguments else "z"
    x, step = arguments[name], 4 * FORMATS[dtype].eps
    with np.errstate(over="ignore"):
        sides = [getattr(cfm_impl, function)(**arguments | {name: x * (1 + k)}) for k in (-step, step)]
    crossed = (np.sign(sides[0]) * np.sign(sides[1]) < 0) & (x != 0)
    assert 0.1 < crossed.mean() < 0.9  # at the zero, and only near it
