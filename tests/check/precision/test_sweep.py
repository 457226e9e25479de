"""The sweep's figures, its verdicts and its advice, on subjects with known errors."""

import math
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

import cfm_impl
import cfm_spec
from cfm_check import textbook
from cfm_check.errors import BadCall
from cfm_check.precision import MAX_POINTS, Plan, maps, screen, stable_forms, sweep
from cfm_check.precision.condition import condition_number
from cfm_check.precision.trial import Trial, point_of
from cfm_check.regions import REGIONS, sample
from cfm_check.subject import FUNCTIONS, PROBE, Subject
from cfm_check.tasks import run
from cfm_check.ulp import ulp_error


def subject(**functions):
    return Subject(SimpleNamespace(**functions))


def swept(code, function, region="ordinary", points=100, dtype="float64", budget=None):
    [check] = sweep.region(Trial(code, function, dtype, budget=budget), region, points)
    return check


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
@pytest.mark.parametrize("code", [cfm_impl, textbook])
def test_each_worst_error_is_what_its_pasted_call_gives(code, dtype):
    plan = Plan(Subject(code), points=220, functions=["conditional_velocity"], dtypes=[dtype])
    checks = run(plan.sweep())
    checks += run(plan.hunt(checks))
    assert {check.figures["region"] for check in checks} > {*REGIONS, "scalar mixes", "map", "hunt: zeros"}
    for check in checks:
        f = check.figures
        with np.errstate(all="ignore"):
            got = float(eval(f["call"], {"np": np, **vars(code)}))
        want = cfm_spec.conditional_velocity(**{k: float.fromhex(v) for k, v in f["worst_input"].items()})
        assert check.status == "passed"
        assert ulp_error(got, want, dtype) == pytest.approx(f["worst_ulp"], abs=1e-6), f["call"]
        assert f["median_ulp"] <= f["p99_ulp"] <= f["worst_ulp"]
        assert sum(f["histogram"]) <= f["measured"]


def test_a_known_error_shows_in_every_figure():
    def three_up(z, *, x1, sigma_min):
        value = cfm_impl.transport_map(z, x1=x1, sigma_min=sigma_min)
        return value + 3 * abs(np.spacing(value))

    f = swept(subject(transport_map=three_up), "transport_map").figures
    assert 2.5 <= f["median_ulp"] <= f["worst_ulp"] <= 4
    assert (f["correctly_rounded"], f["nan"], f["infinite"], f["wrong_sign"]) == (0, 0, 0, 0)
    assert f["textbook"]["median_ulp"] <= 0.5


@pytest.mark.parametrize(("factor", "field"), [(math.nan, "nan"), (math.inf, "infinite"), (-1, "wrong_sign")])
def test_nan_infinity_and_wrong_sign_are_counted(factor, field):
    check = swept(subject(sigma=lambda t, sigma_min: factor * (1 - t + t * sigma_min)), "sigma", points=20)
    assert check.status == "failed"
    assert check.figures[field] == check.figures["measured"] >= 20


def test_the_screen_finds_one_bad_point_among_thousands():
    def rare(t, *, sigma_min):
        return cfm_impl.sigma(t, sigma_min=sigma_min) * np.where(abs(t - 0.3) < 2e-4, 1 + 2.0**-50, 1)

    check = swept(subject(sigma=rare), "sigma", points=20_000, budget=2)
    assert (check.status, check.cases) == ("failed", 20_000)
    assert check.figures["measured"] < 2000
    assert float.fromhex(check.figures["worst_input"]["t"]) == pytest.approx(0.3, abs=2e-4)
    assert "allowed 2" in check.message


@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_screen_agrees_with_the_spec_to_a_hundredth_of_an_ulp(function):
    trial = Trial(Subject(textbook), function, "float64")
    batch = sample("ordinary", function, "float64", 40, np.random.default_rng(0))
    got = trial.values(batch)
    errors = screen.estimate(function, batch, got, screen.nearly_exact(function, batch), "float64")
    for index, estimate in enumerate(errors):
        want = trial.exact(point_of(batch, index))
        if abs(want) > 1e-290 and math.frexp(got[index])[0] not in (0.5, -0.5):  # where the spacing is plain
            assert estimate == pytest.approx(ulp_error(got[index], want, "float64"), abs=0.01, rel=1e-6)


def test_a_fault_in_one_mix_of_scalars_and_arrays_is_found_and_pasted(monkeypatch):
    sound = cfm_impl.sigma

    def fast_path(t, *, sigma_min):
        return sound(t, sigma_min=sigma_min) * (1 + 2.0**-49 * (np.ndim(t) and not np.ndim(sigma_min)))

    monkeypatch.setattr(cfm_impl, "sigma", fast_path)
    checks = run(Plan(Subject(cfm_impl), points=220, functions=["sigma"], dtypes=["float64"]).sweep())
    [failure] = [check for check in checks if check.status == "failed"]
    assert failure.figures["region"] == "scalar mixes"
    pasted = eval(failure.figures["call"], {"np": np, "sigma": fast_path})
    assert f"got  {float(pasted)!r}" in failure.message


def test_a_small_slip_is_wrong_even_beside_larger_rounding_errors():
    def padded(t, x, *, x1, sigma_min):
        return (x1 + (sigma_min - 1) * x) / (1 + t * (sigma_min - 1) + 1e-12)

    check = swept(subject(conditional_velocity=padded), "conditional_velocity", "sigma_min=0")
    assert check.status == "failed"
    assert "wrong: rounding explains" in check.message


@pytest.mark.parametrize(
    ("function", "reason"),
    [(lambda t, sigma_min: 1 / 0, "ZeroDivisionError"), (lambda t, sigma_min: np.ones(3), "shape (3,)")],
)
def test_a_broken_function_fails_everywhere_and_the_rest_still_run(function, reason):
    plan = Plan(
        subject(sigma=function, transport_cost=textbook.transport_cost), points=11, dtypes=["float16"]
    )
    for check in run(plan.sweep()):
        broken = check.figures["function"] == "sigma"
        assert (check.status == "failed", reason in check.message) == (broken, broken)


def test_lost_digits_pass_and_point_to_the_stable_form():
    check = swept(Subject(textbook), "sigma", "late")
    assert check.status == "passed"
    assert "that cfm_impl.sigma keeps" in check.message
    assert check.figures["stable_form_ulp"] <= 1 < 1e6 < check.figures["worst_ulp"]
    assert swept(Subject(textbook), "sigma", "late", budget=4).status == "failed"


def test_the_advice_admits_where_plain_floats_cannot_help():
    assert "this point needs cfm_impl" in swept(Subject(textbook), "transport_map", "zeros").message


@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_printed_stable_form_runs_and_is_right(function):
    namespace, point = {"np": np}, {name: PROBE[name] for name in FUNCTIONS[function]}
    exec("\n".join(stable_forms.source(function)), namespace)
    got = namespace[function](**{name.replace("sigma_min", "s"): value for name, value in point.items()})
    assert got == stable_forms.value(function, point, "float64")
    assert got == pytest.approx(float(getattr(cfm_spec, function)(**point)), rel=1e-14)


@pytest.mark.parametrize(
    ("function", "point", "want"),
    [
        ("sigma", {"t": 0.5, "sigma_min": 0.0}, 1),
        ("sigma", {"t": 1.0, "sigma_min": 1e-300}, 1e300),  # t/σ: only a very small step is linear
        ("transport_map", {"z": -2.0, "x1": 1.0, "sigma_min": 0.5}, math.inf),
        ("conditional_density", {"t": 0.0, "x": 30.0, "x1": 1.0, "sigma_min": 0.5}, 900),
    ],
)
def test_condition_numbers_match_the_calculus(function, point, want):
    assert condition_number(Trial(Subject(cfm_impl), function, "float64"), point) == pytest.approx(want)


def test_the_map_shows_a_fault_where_it_is():
    def late_and_low(t, x, *, a, sigma_min):
        mean = cfm_impl.posterior_mean(t, x, a=a, sigma_min=sigma_min)
        return np.where((t > 0.999) & (x < 0), 2 * mean, mean)

    [check] = maps.chart(Trial(subject(posterior_mean=late_and_low), "posterior_mean", "float64"), 10)
    picture = check.figures["map"]
    assert (0.6, "0.999") in picture["across"]["ticks"]
    hot = ["".join("#" if cell == "9" else "." for cell in row) for row in picture["subject"]]
    assert hot == [".........."] * 3 + ["......####"] * 3
    assert "9" not in "".join(picture["textbook"])


def test_memory_does_not_grow_with_the_points():
    def peak(points):
        tracemalloc.start()
        swept(Subject(textbook), "transport_cost", points=points, dtype="float32")
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(400_000) < 1.5 * peak(40_000)


def test_a_check_depends_on_the_seed_and_not_on_which_others_run():
    def first(seed, *functions):
        plan = Plan(Subject(textbook), points=50, functions=functions, dtypes=["float32"], seed=seed)
        return plan.sweep()[-13]()

    assert first(1, "transport_map") == first(1, "sigma", "transport_map") != first(2, "transport_map")


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ({"points": MAX_POINTS + 1}, "points must be from 1 to 100,000,000"),
        ({"points": 0}, "points must be"),
        ({"functions": ["sigmma"]}, "did you mean 'sigma'"),
        ({"dtypes": ["flaot32"]}, "did you mean 'float32'"),
        ({"max_ulp": math.nan}, "max_ulp must be"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(request_, reason):
    with pytest.raises(BadCall, match=reason):
        Plan(Subject(textbook), **{"points": 10} | request_)


def test_cfm_impl_raising_on_arrays_fails_its_checks_and_crashes_nothing(monkeypatch):
    sound = cfm_impl.sigma
    monkeypatch.setattr(cfm_impl, "sigma", lambda t, sigma_min: sound(float(t), sigma_min=sigma_min))
    plan = Plan(Subject(cfm_impl), points=2000, functions=["sigma"], dtypes=["float64"])
    checks = run(plan.sweep())
    assert {check.status for check in checks if check.figures["region"] in REGIONS} == {"failed"}
    assert plan.hunt(checks) == []


@pytest.mark.peers
@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
def test_a_torch_subjects_worst_call_is_pasted_in_torch(dtype):
    import torch

    def posterior_mean(t, x, *, a, sigma_min):
        return a * torch.tanh(a * t * x / (1 + t * (sigma_min - 1)) ** 2)

    check = swept(
        Subject(SimpleNamespace(posterior_mean=posterior_mean), "torch"), "posterior_mean", dtype=dtype
    )
    got = float(eval(check.figures["call"], {"torch": torch, "posterior_mean": posterior_mean}))
    want = cfm_spec.posterior_mean(**{k: float.fromhex(v) for k, v in check.figures["worst_input"].items()})
    assert check.status == "passed"
    assert ulp_error(got, want, dtype) == pytest.approx(check.figures["worst_ulp"])
