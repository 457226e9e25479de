"""What a run includes, skips and refuses, and that the seed alone decides it."""

import math
import os
import subprocess
import sys
from types import SimpleNamespace
from unittest import SkipTest, mock

import pytest
from hypothesis import strategies as st

import cfm_impl
from cfm_check import check_formulas, textbook
from cfm_check.claims import CLAIMS
from cfm_check.errors import BadCall
from cfm_check.properties import formula_tests, tasks
from cfm_check.properties.search import require_testable, search
from cfm_check.properties.trial import PROPERTIES, Trial, property_of_cfm_impl
from cfm_check.subject import Subject
from cfm_check.tasks import run

ONLY_SIGMA = SimpleNamespace(sigma=textbook.sigma, transport_mop=textbook.transport_map)


def test_each_claim_has_its_own_property_with_enough_cases():
    assert [test.name for test in formula_tests(textbook)][:21] == list(CLAIMS)
    quadratures = {"transport-cost", "conditional-normalized", "marginal-normalized"}
    for name in CLAIMS:
        assert PROPERTIES[name].claims == (name,)
        assert PROPERTIES[name].cases >= (50 if name in quadratures else 200)


def test_what_cannot_run_is_skipped():
    report = check_formulas(ONLY_SIGMA, dtype="float32")
    passed = {check.name: check.cases for check in report.checks if check.status != "skipped"}
    assert report.ok
    assert passed == {"sigma-positive": 200, "sigma-affine": 200, "agreement-sigma": 200}
    assert {check.figures["dtype"] for check in report.checks} == {"float32"}
    with pytest.raises(SkipTest, match="needs transport_map; is 'transport_mop' meant"):
        Trial("transport-optimal", Subject(ONLY_SIGMA), "float64").assert_ok()


def test_a_claim_runs_the_clauses_that_it_can_and_says_so():
    [check] = Trial("odd", Subject(SimpleNamespace(posterior_mean=textbook.posterior_mean)), "float64")()
    assert check.status == "passed"
    assert check.message.startswith("1 of 4 clauses; the rest need marginal_velocity")


@pytest.mark.parametrize("broken", [lambda **_: 1 / 0, lambda **_: math.nan, lambda **_: [1.0, 2.0]])
def test_a_broken_function_fails_its_own_checks_and_the_rest_run(broken):
    report = check_formulas(SimpleNamespace(sigma=textbook.sigma, transport_cost=broken))
    failed = [check.name for check in report.checks if check.status == "failed"]
    assert failed == ["transport-cost", "agreement-transport_cost"]
    assert [check.status for check in report.checks].count("passed") == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dtype": "flaot32"}, "did you mean 'float32'"),
        ({"dtype": "bfloat16"}, "numpy has no bfloat16"),
        ({"framework": "numpi"}, "did you mean 'numpy'"),
        ({"max_ulp": math.nan}, "max_ulp"),
        ({"max_ulp": "4"}, "max_ulp"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(BadCall, match=message):
        check_formulas(ONLY_SIGMA, **options)


def test_too_few_testable_cases_are_undecided_and_such_a_property_is_for_cfm_impl_alone():
    with mock.patch.dict(PROPERTIES):
        property_of_cfm_impl("picky", st.integers(0, 9))(lambda case: require_testable(case < 3))
        assert "picky" not in [test.name for test in formula_tests(textbook)]
        picky = formula_tests(cfm_impl)[-1]
        assert [(check.status, check.cases) for check in picky()] == [("undecided", 3)]
        with pytest.raises(AssertionError, match="only 3 of 200"):
            picky.assert_ok()


def test_shrinking_is_bounded():
    tried = []

    def test(case):
        tried.append(case)
        assert sum(case) % 97 != 5

    outcome = search(st.lists(st.integers(), min_size=30), test, cases=1000, shrinks=10, seed="0")
    assert outcome.failure
    assert len(tried) == outcome.cases + 10


def test_a_subject_that_fails_only_once_still_fails():
    answers = iter([1.0, 1.0, 1.0, math.nan])
    subject = SimpleNamespace(
        sigma=lambda t, sigma_min: next(answers, 1.0) * textbook.sigma(t, sigma_min=sigma_min)
    )
    assert Trial("sigma-affine", Subject(subject), "float64")()[0].status == "failed"


def test_workers_give_the_same_checks():
    some = tasks(Subject("cfm_check.textbook"), seed=3, max_ulp=None, dtypes=["float32"])[21:23]
    assert run(some, jobs=2) == run(some)


DRAWS = """
from hypothesis import strategies as st
from cfm_check.properties.search import search
drawn = []
search(st.integers() | st.floats(), drawn.append, cases=200, shrinks=0, seed="7")
print(drawn)
"""


def test_the_seed_alone_decides_and_no_file_is_left(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from hypothesis import settings\n"
        "settings.register_profile('mine', max_examples=3, derandomize=True, verbosity='verbose')\n"
        "settings.load_profile('mine')\n"
        "CONSTANTS = [123456, 0.98765, -4242.5]\n"
    )
    runs = [
        subprocess.run(
            [sys.executable, "-B", "-c", code],
            cwd=tmp_path,
            env=os.environ | env,
            capture_output=True,
            check=True,
        ).stdout
        for code, env in [(DRAWS, {"PYTHONHASHSEED": "1"}), ("import mine" + DRAWS, {"CI": "true"})]
    ]
    assert runs[0] == runs[1]
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]


def test_another_seed_gives_other_cases():
    checks = [Trial("agreement-sigma", Subject(textbook), "float64", seed)() for seed in (0, 0, 1)]
    assert checks[0] == checks[1] != checks[2]


@pytest.mark.peers
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_formulas_in_torch(dtype):
    sound = SimpleNamespace(marginal_velocity=textbook.marginal_velocity)
    faulty = SimpleNamespace(posterior_mean=lambda t, x, a, sigma_min: a * (a * x).tanh())
    check_formulas(sound, framework="torch", dtype=dtype).assert_ok()
    assert not check_formulas(faulty, framework="torch", dtype=dtype).ok
