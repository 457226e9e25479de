"""`check_conversion`, between all predictions and on planted faults."""

from importlib import import_module
from itertools import permutations, product

import numpy as np
import pytest

from cfm_check import Convention, check_conversion
from cfm_check.user_code.convention import PREDICTIONS
from cfm_impl import Cosine, Linear, VariancePreserving
from tests.check.user_code.cases import Cases, judge, rows
from tests.check.user_code.test_path import textbook

CASES = Cases()
faulty, correct = CASES.faulty, CASES.correct


def converter(convention, source, target, xp=np):
    """Solves for the data and the noise, whatever is asked."""

    def convert(t, x, value):
        tau, sign = rows(t, x) / convention.time_scale, 1 - 2 * convention.noise_at
        alpha, sigma, alpha_rate, sigma_rate = textbook(convention.schedule, 1 - tau if sign < 0 else tau, xp)
        factors = {
            "velocity": (sign * alpha_rate, sign * sigma_rate),
            "noise": (0, 1),
            "data": (1, 0),
            "score": (0, -1 / sigma),
        }
        (p, q), (to_p, to_q) = factors[source], factors[target]
        determinant = alpha * q - sigma * p
        return (to_p * (q * x - sigma * value) + to_q * (alpha * value - p * x)) / determinant

    return convert


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    "schedule", [Linear(), Linear(1e-4), Linear(0.2), Cosine(), VariancePreserving()], ids=repr
)
def test_any_prediction_to_any_other(schedule, dtype):
    for seed, (clock, (source, target)) in enumerate(
        product([(0, 1), (1, 1000)], permutations(PREDICTIONS, 2))
    ):
        convention = Convention(*clock, schedule=schedule)
        convert = converter(convention, source, target)
        options = {"source": source, "target": target, "convention": convention, "dtype": dtype, "seed": seed}
        check_conversion(convert, **options).assert_ok()
        assert not check_conversion(lambda *given, convert=convert: 1.01 * convert(*given), **options).ok


@pytest.mark.parametrize(
    ("source", "target", "left_out"),
    [
        ("data", "velocity", [1]),
        ("noise", "data", [0]),
        ("velocity", "noise", []),
        ("noise", "score", [1]),
        ("score", "data", [0]),
    ],
)
def test_only_singular_times_are_left_out_and_the_report_says_so(source, target, left_out):
    seen = set()

    def convert(t, x, value):
        seen.update(t)
        return converter(Convention(), source, target)(t, x, value)

    message = check_conversion(convert, source=source, target=target).checks[0].message
    assert {0, 1} - seen == set(left_out)
    assert [end for end in (0, 1) if f"left out t = {end}," in message] == left_out


for sigma_min in (1e-4, 0.1):
    declared = Convention(schedule=Linear(sigma_min))
    faulty(f"σ_min looks like 0, not {sigma_min}", f"lost σ_min {sigma_min}", convention=declared)(
        converter(Convention(), "velocity", "data")
    )
faulty("the time scale is 1, not 1000", "unscaled", convention="diffusers")(
    converter(Convention(1), "velocity", "data")
)
faulty("the schedule is Linear", "straight formula", convention=Convention(schedule=Cosine()))(
    converter(Convention(), "velocity", "data")
)
faulty("converts velocity to noise", "another target")(converter(Convention(), "velocity", "noise"))

TO_SCORE = {"source": "noise", "target": "score"}
faulty("minus the score", "sign", **TO_SCORE)(lambda t, x, noise: noise / rows(1 - t, x))
faulty("the score over σ: it has the wrong power of σ", "σ²", **TO_SCORE)(
    lambda t, x, noise: -noise / rows(1 - t, x) ** 2
)
faulty("the score times σ:", "no σ", **TO_SCORE)(lambda t, x, noise: -noise)
correct("guarded", **TO_SCORE)(lambda t, x, noise: -noise / (rows(1 - t, x) + 1e-8))
faulty("term in the velocity has the wrong sign", "minus")(lambda t, x, v: x - rows(1 - t, x) * v)
faulty("term in x is missing", "no x")(lambda t, x, v: rows(1 - t, x) * v)
faulty("broadcast along axis 1", "axis")(lambda t, x, v: x + (1 - t) * v)
faulty(r"1·x \+ 1·velocity, where it should be 1·x \+ 0.*·velocity", "a whole step")(lambda t, x, v: x + v)


@correct(shape=(3, 8, 8), dtype="float16")
def in_place(t, x, velocity):
    velocity *= rows(1 - t, x)
    x += velocity
    return x


@faulty("not finite at t = 1: an end of time divides by zero", target="noise")
def divides_where_nothing_is_singular(t, x, velocity):
    t = rows(t, x)
    return (x - t * (x + (1 - t) * velocity)) / (1 - t)


@pytest.mark.parametrize(("code", "says", "options"), CASES)
def test_case(code, says, options):
    judge("conversion", code, says, options)


@pytest.mark.peers
@pytest.mark.parametrize("dtype", ["float64", "float16", "bfloat16"])
@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_frameworks(framework, dtype):
    xp = import_module({"torch": "torch", "jax": "jax.numpy"}[framework])
    for convention, pair in product(
        [Convention(1, 1000), Convention(schedule=Cosine())], permutations(PREDICTIONS, 2)
    ):
        convert = converter(convention, *pair, xp)
        options = {
            "source": pair[0],
            "target": pair[1],
            "convention": convention,
            "framework": framework,
            "dtype": dtype,
        }
        judge("conversion", convert, None, options)
        judge("conversion", lambda *given, convert=convert: -convert(*given), "its sign is wrong", options)
