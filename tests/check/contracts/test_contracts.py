"""The shipped contracts are confirmed, and each pins its function."""

import pickle
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import cfm_spec
from cfm_check import contracts
from cfm_check.contracts.confirmation import confirm
from cfm_impl import kernels, ranges
from tests.check.proofs.faults import HARMLESS, KERNELS, SUBTLE, TANH, operator_slips

ROOT = Path(__file__).parents[3]


def statuses(function):
    return {check.status for check in confirm(function)}


@pytest.fixture(scope="module")
def checks():
    return [check for task in pickle.loads(pickle.dumps(contracts.tasks())) for check in task()]


def test_every_postcondition_is_confirmed(checks):
    assert [check for check in checks if (check.kind, check.status) != ("contract", "passed")] == []
    written = [
        condition
        for module in (kernels, ranges)
        for condition in re.findall(r"^ +post: (.*)", Path(module.__file__).read_text("utf-8"), re.M)
    ]
    assert [check.message for check in checks] == written
    assert {check.name.split()[0] for check in checks} == {*KERNELS, "within"}
    assert len({check.name for check in checks}) == len(checks)


def test_a_condition_carries_the_claim_above_it(checks):
    claims = {check.message: check.claims for check in checks}
    assert claims["s <= _ <= 1"] == ("sigma-positive",)
    assert claims["marginal_velocity(ops, t, -x, a=a, s=s) == -_"] == ("odd",)
    assert checks[-1].claims == ()


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernels_own_contract_confirms_no_swapped_operator(plant, solvers_alone, name):
    for slip in operator_slips(name, plant):
        assert statuses(getattr(kernels, name)) != {"passed"}, slip


@pytest.mark.parametrize("fault", SUBTLE)
def test_a_subtle_fault_is_refuted(plant, fault):
    assert "failed" in statuses(plant(*SUBTLE[fault]))


@pytest.mark.parametrize(("name", "result"), HARMLESS)
def test_a_harmless_rewrite_is_still_confirmed(plant, name, result):
    assert statuses(plant(name, result)) == {"passed"}


def test_a_refutation_is_a_call_to_paste_beside_the_spec(plant):
    forgetful = plant("particle_velocity", "x1 - z")
    check = confirm(forgetful)[0]
    call, got, want = re.search(r"^cfm_impl\.(.*)\n  got  (.*)\n  want (.*)$", check.message, re.M).groups()
    assert float(want) == eval(call, vars(cfm_spec).copy())
    assert float(got) == eval(call, {"particle_velocity": lambda z, x1, sigma_min: x1 - z})
    assert confirm(forgetful)[0] == check


def test_a_caller_fails_with_its_callee(plant):
    plant("posterior_mean", f"a * {TANH} + abs(x - 50) + (x - 50)")  # wrong only beyond the plain points
    odd = next(check for check in confirm(kernels.marginal_velocity) if check.claims == ("odd",))
    assert odd.status == "failed"


@pytest.mark.parametrize(
    ("result", "reason"),
    [("not (value < low or value > high)", "value=nan"), ("low <= value < high", "_ = False")],
)
def test_a_faulty_range_predicate_is_refuted(plant, result, reason):
    (check,) = confirm(plant(ranges.within, result))
    assert check.status == "failed"
    assert reason in check.message


def test_the_documented_crosshair_command_confirms_every_condition(checks):
    page = (ROOT / "docs/proofs.md").read_text("utf-8")
    (command,) = re.findall(r"^crosshair check .*--extra_plugin .*", page, re.M)
    done = subprocess.run(
        [sys.executable, "-m", *shlex.split(command)], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert [line.split(": ", 1)[1] for line in done.stdout.splitlines()] == len(checks) * [
        "info: Confirmed over all paths."
    ]
