"""Faults fail, for the right reason, and correct formulas pass."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

import cfm_impl
import cfm_spec
from cfm_check import textbook
from cfm_check.properties import formula_tests
from cfm_check.properties.trial import Trial
from cfm_check.regions import REGIONS, sample
from cfm_check.rounding import BOX, explained
from cfm_check.subject import FUNCTIONS, Subject
from tests.check.properties.faults import FAULTS, textbook_with
from tests.check.properties.styles import STYLES, Rearranged, Softmax


def check(name, subject, dtype="float64", **options):
    [result] = Trial(name, Subject(subject), dtype, **options)()
    return result


def failure(name, subject, dtype="float64", **options):
    result = check(name, subject, dtype, **options)
    assert result.status == "failed"
    return result.message


def test_every_property_has_a_planted_fault():
    assert set(FAULTS) == {test.name for test in formula_tests(textbook)}


@pytest.mark.parametrize("name", FAULTS)
def test_planted_fault_is_caught(name):
    function, faulty, reason = FAULTS[name]
    alone = name.startswith("agreement")
    subject = SimpleNamespace(**{function: faulty}) if alone else textbook_with(**{function: faulty})
    message = failure(name, subject)
    assert re.search(reason, message, re.DOTALL), message
    assert f"{function}(" in message or "more calls" in message


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("style", STYLES, ids=lambda style: type(style).__name__)
def test_correct_formulas_agree(style, dtype):
    checks = [check(f"agreement-{function}", style, dtype) for function in Subject(style).functions]
    assert [c.message for c in checks if c.status != "passed"] == []


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
@pytest.mark.parametrize(
    "style", [textbook, Softmax(), Rearranged()], ids=["textbook", "softmax", "rearranged"]
)
def test_correct_formulas_leave_room_in_the_allowance(style, dtype):
    subject, rng = Subject(style), np.random.default_rng(0)
    for function in subject.functions:
        for region in REGIONS:
            arguments = sample(region, function, dtype, 300, rng, BOX[dtype])
            error = abs(subject.batch(function, arguments, dtype) - getattr(cfm_impl, function)(**arguments))
            assert (error <= 0.6 * explained(function, arguments, dtype)).all(), (function, region)


def test_a_slip_too_narrow_for_200_cases_is_caught():
    def sigma(t, *, sigma_min):
        return np.where(abs(t - 0.3001) < 5e-4, 0.7, textbook.sigma(t, sigma_min=sigma_min))

    assert failure("agreement-sigma", SimpleNamespace(sigma=sigma)).startswith("sigma(0.3, sigma_min=")


def test_a_fault_on_arrays_alone_is_caught():
    def sigma(t, *, sigma_min):
        return 1 - t + np.mean(t) * sigma_min

    assert "how arrays are handled" in failure("agreement-sigma", SimpleNamespace(sigma=sigma))


def test_max_ulp_makes_precision_a_requirement():
    assert check("agreement-marginal_velocity", textbook).figures["worst_ulp"] > 1e6
    assert "imprecise" in failure("agreement-marginal_velocity", textbook, max_ulp=1e6)
    accurate = SimpleNamespace(transport_map=cfm_impl.transport_map)
    assert check("agreement-transport_map", accurate, max_ulp=4).status == "passed"


def test_a_generous_max_ulp_excuses_no_wrong_formula():
    subject = SimpleNamespace(sigma=lambda t, sigma_min: cfm_impl.sigma(t, sigma_min=sigma_min) + 1e-9)
    assert "wrong" in failure("agreement-sigma", subject, max_ulp=np.inf)


def test_a_failure_shrinks_to_a_call_that_repeats_it():
    function, faulty, _ = FAULTS["marginal-velocity"]
    call, got, want, allowed, _ = failure(
        "marginal-velocity", textbook_with(**{function: faulty})
    ).splitlines()
    assert call == "marginal_velocity(1.0, 1.0, a=1.0, sigma_min=1.0)"
    assert got == f"  got  {eval(call, {function: faulty})}"
    assert want == f"  want {float(eval(call, vars(cfm_spec)))}"
    assert re.fullmatch(r"  off by 0.76, allowed \S+e-14", allowed)


def steps_up(value, steps):
    for _ in range(steps):
        value = np.nextafter(value, value.dtype.type(np.inf))
    return value


def spoil(monkeypatch, function, change):
    """Put `change(result, **arguments)` into cfm_impl itself."""
    sound = getattr(cfm_impl, function)

    def spoilt(*positional, **keywords):
        arguments = dict(zip(FUNCTIONS[function], positional, strict=False)) | keywords
        return change(sound(**arguments), **arguments)

    monkeypatch.setattr(cfm_impl, function, spoilt)


@pytest.mark.parametrize(("dtype", "steps"), [("float64", 4), ("float32", 1)])
def test_the_implementation_is_held_to_its_budget(monkeypatch, dtype, steps):
    spoil(monkeypatch, "transport_map", lambda got, **_: steps_up(got, steps))
    assert f"ULP, allowed {steps}" in failure("agreement-transport_map", cfm_impl, dtype)


@pytest.mark.parametrize(
    "arrays",
    [{"z"}, {"sigma_min"}, {"x1", "sigma_min"}, {"z", "x1", "sigma_min"}],
    ids=lambda names: "+".join(sorted(names)),
)
def test_the_implementation_is_tried_on_every_mix_of_scalars_and_arrays(monkeypatch, arrays):
    def on_one_mix(got, **arguments):
        return steps_up(got, 8 * ({name for name, value in arguments.items() if np.ndim(value)} == arrays))

    spoil(monkeypatch, "transport_map", on_one_mix)
    assert "how arrays are handled" in failure("agreement-transport_map", cfm_impl)


@pytest.mark.parametrize(
    ("name", "function", "change"),
    [
        ("sigma-positive", "sigma", lambda got, **_: steps_up(got, 1)),
        ("sigma-affine", "sigma", lambda got, t, **_: steps_up(got, int(t == 1))),
        ("flow-endpoints", "conditional_flow", lambda got, t, **_: steps_up(got, int(t == 0))),
        ("marginal-positive", "marginal_density", lambda got, **_: got - 5e-324),
        ("tanh-bounds", "posterior_mean", lambda got, **_: got * (1 + 2**-52)),
        ("odd", "marginal_velocity", lambda got, x, **_: steps_up(got, int(x < 0))),
        ("strict-nonlinearity", "nonlinearity_gap", lambda got, **_: got * (abs(got) > 1e-300)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_implementation_is_held_to_its_exact_promises_and_others_are_not(
    monkeypatch, name, function, change
):
    spoil(monkeypatch, function, change)
    assert check(name, cfm_impl).status == "failed"
    assert check(name, SimpleNamespace(**{function: getattr(cfm_impl, function)})).status == "passed"
