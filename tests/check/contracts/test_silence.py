"""Where CrossHair stays silent or confirms too readily, the run still fails."""

import pytest

from cfm_check import Report
from cfm_check.contracts.confirmation import confirm
from cfm_check.symbolic import polynomials
from cfm_impl import kernels


@pytest.fixture
def checked(tmp_path):
    def checked(*lines, result="x * x"):
        path = tmp_path / "contracted.py"
        docstring = "\n    ".join(['"""A function.', "", *lines, '"""'])
        header = "from cfm_impl.ops import Ops, Real\ndef f(ops: Ops, x: Real) -> Real:"
        path.write_text(f"{header}\n    {docstring}\n    return {result}\n")
        namespace = {"__name__": __name__}
        exec(compile(path.read_text(), path, "exec"), namespace)
        return confirm(namespace["f"])

    return checked


def test_a_sound_contract_passes(checked):
    checks = checked("pre: x != 0", "post: _ > 0", "# odd", "post: implies(x < 0, _ == f(ops, -x))")
    assert [(check.status, check.claims) for check in checks] == [("passed", ()), ("passed", ("odd",))]


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["pre: x < 0 < x", "post: _ == 7"], "vacuous"),
        (["pre: ops.exp(x) < 0", "post: _ == 7"], "vacuous"),
        (["pre: x > 0", "post: implies(x < 0, _ == 7)"], "vacuous"),
        (["pre: x > 0", "posts: _ == 7"], "posts:"),
        (["post: _ >= 0", "Post: _ == 7"], "Post:"),
        (["post: _ >= 0", "post _ == 7"], "post _"),
        (["post: _ >= 0", "    and _ == 7"], "and _"),
        (["posts: _ == 7", "", "post: _ >= 0"], "outside"),
        (["raises: ArithmeticError", "", "post: _ / 0 == 7"], "outside"),
        (["post: _ >= 0", "post: _ =="], "could not parse"),
        (["# od", "post: _ >= 0"], "did you mean 'odd'"),
        (["pre: x > 0"], "no `post:`"),
        ([], "cannot be read"),
        # True, but beyond the facts: CrossHair's counterexample is none.
        (["post: ops.exp(_) >= 1 + _"], "no numbers were found"),
    ],
)
def test_a_vacuous_misspelt_or_unconfirmed_condition_is_undecided(checked, lines, reason):
    (check,) = checked(*lines)
    assert check.status == "undecided"
    assert reason in check.message
    assert not Report("mine", (check,)).ok


@pytest.mark.parametrize(
    ("condition", "result", "reason"),
    [
        ("_ == y", "x", "NameError"),
        ("_ == 1", "x / x", "a divisor is zero"),
        ("_ != 1234", "x", "f(x=1234.0)"),
        ("_ >= 0", "ops.sqrt(x)", "AttributeError"),
    ],
)
def test_a_false_or_undefined_condition_fails(checked, condition, result, reason):
    (check,) = checked(f"post: {condition}", result=result)
    assert check.status == "failed"
    assert reason in check.message


def test_a_precondition_that_raises_on_part_of_the_domain_fails(checked):
    (check,) = checked("pre: x != 5 or y > 0", "post: _ >= 0")
    assert (check.status, check.message) == ("failed", "_ >= 0\na precondition raises NameError")


def test_a_solver_out_of_steps_is_undecided(monkeypatch):
    monkeypatch.setattr(polynomials, "STEPS", 20)
    assert {check.status for check in confirm(kernels.nonlinearity_gap)} == {"undecided"}
