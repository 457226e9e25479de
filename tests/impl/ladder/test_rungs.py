"""Each rung alone: what it is sure of is right, and it is sure of ordinary points."""

from fractions import Fraction

import numpy as np
import pytest

import cfm_impl
from cfm_impl import kernels
from cfm_impl.functions import rung_used
from cfm_impl.ladder import climb, exact
from cfm_impl.ladder.pairs import U

RNG = np.random.default_rng(8)
# Distances from a zero that cancel anything from no bits to all of them.
NEAR = np.append(RNG.choice([-1, 1], 240) * 2 ** -RNG.uniform(0, 54, 240), 0.0)


def about_root(formula, scalars, low, high):
    def sign(x):
        return exact.evaluate(formula, scalars | {"x": x}) > 0

    assert sign(low) != sign(high)
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if sign(middle) == sign(low) else (low, middle)
    return low * (1 + NEAR)


# Beside the kernels, formulas that use the rules which no kernel needs.
CANCELLING = {
    "velocity": (kernels.marginal_velocity, {"t": 0.7, "a": 0.6, "s": 0.1}, 0.1, 2.0),
    "splitting": (kernels.marginal_velocity, {"t": 0.4, "a": 0.95, "s": 0.0}, 0.01, 2.0),
    "saturated": (kernels.marginal_velocity, {"t": 0.999, "a": 1.7, "s": 0.01}, 1.0, 2.0),
    "log density": (kernels.marginal_log_density, {"t": 0.9, "a": 0.11, "s": 0.01}, 0.1, 2.0),
    "narrow": (kernels.conditional_log_density, {"t": 1 - 1e-7, "x1": 1.3, "s": 1e-9}, 1.3, 2.0),
    "two factors": (lambda ops, x, a: (x * x - a) * (a / x - x) * -4 * (x * x - a), {"a": 2.0}, 1.0, 2.0),
    "scaled sum": (lambda ops, x, a: (x * x + -a * x) * a, {"a": 1.7}, 1.0, 2.0),
    "divisor": (lambda ops, x, a: x / (x * x - a), {"a": 2.0}, 1.0, 2.0),
    "tanh of a difference": (lambda ops, x, a: ops.tanh(3 * x * x - a), {"a": 2.0}, 0.1, 2.0),
    "size": (lambda ops, x, a: a - abs(a - x * x * x * x * x), {"a": 2.0}, 1.0, 2.0),
    "log": (lambda ops, x, a: ops.log(a * x * x), {"a": 0.3}, 1.0, 2.0),
    "softplus": (lambda ops, x, a: ops.softplus(-(x * x)) - a, {"a": 0.3}, 0.5, 2.0),
}


def on_each_rung(formula, scalars, columns, tolerance):
    """For each rung: where it is sure, once it is seen to be right there."""
    points = [scalars | dict(zip(columns, p, strict=True)) for p in zip(*columns.values(), strict=True)]
    wants = [
        Fraction(b.top, b.bottom) for b in (exact.settle(formula, exact.as_balls(p), 80) for p in points)
    ]
    problem = climb.Problem(
        formula, tuple(scalars), tuple(columns), (("t", (0, 1)), ("s", (0, 1))), tolerance
    )
    for level in range(climb.EXACT):
        out = np.empty(len(points))
        with np.errstate(all="ignore"):
            sure = climb._rung(problem, level).answer(scalars, columns, out)
        for i in np.flatnonzero(sure):
            assert abs(Fraction(out[i]) - wants[i]) <= Fraction(tolerance + U) * abs(wants[i]) + Fraction(
                2, 2**1074
            ), (level, points[i])
        yield sure


@pytest.mark.parametrize(
    "tolerance", [climb.TOLERANCE_FLOAT64, climb.TOLERANCE_NARROWER], ids=["float64", "float32"]
)
@pytest.mark.parametrize("case", CANCELLING)
def test_a_rung_is_right_wherever_it_is_sure(case, tolerance):
    formula, scalars, low, high = CANCELLING[case]
    x = about_root(formula, scalars, low, high)
    as_arrays = {name: np.full(len(x), value) for name, value in scalars.items()}
    for fixed, varying in ((scalars, {}), ({}, as_arrays)):
        plain, split, double, fine = map(np.mean, on_each_rung(formula, fixed, varying | {"x": x}, tolerance))
        assert max(plain, split, double, fine) > 0.05


def test_a_density_is_right_wherever_its_exponent_is_sure():
    x = 1.3 * (1 + 1e-13 * RNG.uniform(-60, 60, 200))
    columns = {"t": np.full(200, 1 - 1e-13), "x": x}
    *coarse, fine = on_each_rung(
        kernels.conditional_density, {"x1": 1.3, "s": 0.0}, columns, climb.TOLERANCE_FLOAT64
    )
    assert coarse[1].mean() < fine.mean()


@pytest.mark.parametrize(
    ("formula", "x"),
    [
        (lambda ops, x: ops.log(x), -1.0),
        (lambda ops, x: ops.log(x), 0.0),
        (lambda ops, x: ops.softplus(x), 0.5),
        (lambda ops, x: ops.exp(x), 600.0),
        (lambda ops, x: x * x * x * x * x * x, 2.0**-190),
        (lambda ops, x: 1 / (x * x * x * x * x * x), 2.0**190),
        (lambda ops, x: x / x, 0.0),
    ],
)
def test_no_rung_is_sure_outside_its_assumptions(formula, x):
    for level in range(climb.EXACT):
        rung = climb._rung(climb.Problem(formula, (), ("x",), (), climb.TOLERANCE_NARROWER), level)
        with np.errstate(all="ignore"):
            assert not rung.answer({}, {"x": np.array([x])}, np.empty(1)).any()


LOADS = {
    "scalar t": (0.6, 1.7, 0.01),
    "start": (0.0, 1.7, 0.0),
    "t per element": (RNG.random(4000), 1.7, 0.01),
    "tiny sigma_min": (RNG.random(4000), 1.7, 1e-50),
    "early": (10 ** RNG.uniform(-12, -1, 4000), 1.7, 0.01),
    "late": (1 - 10 ** RNG.uniform(-9, -1, 4000), 1.7, 0.0),
    "splitting": (0.4, 0.95, 0.0),
}


@pytest.mark.parametrize("load", LOADS)
@pytest.mark.parametrize(
    "name", ["marginal_velocity", "marginal_log_density", "marginal_density", "nonlinearity_gap"]
)
def test_ordinary_work_stays_on_the_quick_rungs(name, load):
    t, a, s = LOADS[load]
    rng = np.random.default_rng(9)
    x = cfm_impl.conditional_flow(t, rng.standard_normal(4000), x1=rng.choice([-a, a], 4000), sigma_min=s)
    share = np.bincount(rung_used(name, t, x, a=a, sigma_min=s), minlength=5) / 4000
    assert share[1] >= {"late": 0.5, "splitting": 0.95}.get(load, 0.995)
    assert share[4] < 0.003
    if load != "late":
        narrow = rung_used(name, np.float32(t), np.float32(x), a=a, sigma_min=s)
        assert np.mean(narrow == 0) > 0.995


def test_an_extreme_element_climbs_alone():
    x = np.append([np.nan, np.inf, 1e-200, -1e300, 0.0, 2.0**200, 2.0**-200], np.ones(20))
    assert rung_used("transport_map", x, x1=2.0, sigma_min=0.5).tolist() == [1, 1, 4, 4] + [1] * 23


@pytest.mark.parametrize(
    ("x1", "level"), [(0.0, 1), (2.0**200, 1), (2.0**-200, 1), (2.0**201, 4), (-(2.0**-201), 4)]
)
def test_an_extreme_scalar_sends_its_whole_call_to_the_exact_rung(x1, level):
    assert set(rung_used("transport_map", np.ones(20), x1=x1, sigma_min=0.5)) == {level}


def test_a_few_elements_go_straight_to_the_exact_rung():
    levels = [rung_used("sigma", np.full(shape, 0.3), sigma_min=0.5) for shape in [(), 2, 3]]
    assert [level.tolist() for level in levels] == [4, [4, 4], [0, 0, 0]]
    assert {level.dtype for level in levels} == {np.dtype(np.int8)}


@pytest.mark.parametrize(
    ("late", "near", "levels"), [(20, 20, [1, 2, 3]), (1, 2, [1, 4, 4]), (20, 5, [1, 2, 4]), (0, 5, [4])]
)
def test_each_element_stops_at_the_first_rung_that_is_sure(late, near, levels):
    """An ordinary point, one that cancels 30 bits after tanh has saturated, and one next to a root."""
    counts = [late, late, near]
    t, x = np.repeat([0.4, 1 - 1e-9, 0.4], counts), np.repeat([1.0, 0.95 + 1e-9, 0.0865065], counts)
    if late == 1:  # enough ordinary points for the call to start on the ladder
        t, x = np.append(t, [0.4] * 9), np.append(x, [1.0] * 9)
    got = rung_used("marginal_velocity", t, x, a=0.95, sigma_min=0.0)
    assert got[: sum(counts)].tolist() == np.repeat(levels, [count for count in counts if count]).tolist()


def test_a_scalar_that_is_not_finite_needs_no_rung():
    assert rung_used("transport_map", np.inf, x1=[1.0, 2.0], sigma_min=0.5).tolist() == [0, 0]


def test_the_last_operation_is_rough_only_within_the_tolerance():
    def on_split_rung(formula, x, tolerance):
        out = np.empty(len(x))
        return out, climb._rung(climb.Problem(formula, (), ("x",), (), tolerance), 1).answer(
            {}, {"x": x}, out
        )

    x = np.linspace(1, 2, 200)
    out, _ = on_split_rung(lambda ops, x: (x * x) * (x * x), x, 2 * U)  # rough, it would need more than that
    assert out.tolist() == [float(Fraction(value) ** 4) for value in x]
    # A rough sum spends U. What is left here cannot pay for 15 cancelled bits.
    _, sure = on_split_rung(lambda ops, x: x * x - 1, 1 + 2.0 ** -np.array([5, 15]), (1 + 2**-10) * U)
    assert sure.tolist() == [True, False]


def test_the_ladder_takes_any_formula():
    assert (
        climb.evaluate(lambda ops, v: v / 4 + 1, {"v": np.ones(9)}, (), np.dtype(float)).tolist()
        == [1.25] * 9
    )
