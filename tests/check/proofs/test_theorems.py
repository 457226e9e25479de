"""The shipped kernels are proved, and other kernels are not."""

import pickle
import re
import subprocess
import sys

import pytest

import cfm_impl
import cfm_spec
from cfm_check import proofs
from cfm_check.claims import CLAIMS
from cfm_check.proofs import float_theorems, theorems
from cfm_check.symbolic.facts import FACTS
from tests.check.proofs.faults import HARMLESS, KERNELS, MIXTURE, SIGMA, SUBTLE, TANH, operator_slips

# For each claim, a mistake that makes that very claim false.
AGAINST = {
    "sigma-positive": ("sigma", "1 - t * (1 + s)"),
    "sigma-affine": ("sigma", "(1 - t * t) + t * t * s"),
    "flow-endpoints": ("conditional_flow", "(1 - t) * z + t * x1"),
    "conditional-law": (
        "conditional_density",
        f"ops.exp(-((x - x1) / {SIGMA}) ** 2 / 2 - ops.log(2 * ops.pi) / 2) / {SIGMA}",
    ),
    "particle-velocity": ("particle_velocity", "x1 - z"),
    "transport-cost": ("transport_cost", "x1 * x1 + 1 - s * s"),
    "transport-optimal": ("transport_map", "x1 - s * z"),
    "conditional-normalized": (
        "conditional_density",
        f"ops.exp(-((x - t * x1) / {SIGMA}) ** 2 / 2) / {SIGMA}",
    ),
    "conditional-continuity": ("conditional_velocity", f"(x1 - x) / {SIGMA}"),
    "marginal-positive": ("marginal_density", MIXTURE.replace("+", "-")),
    "marginal-normalized": ("marginal_density", MIXTURE),
    "marginal-continuity": ("marginal_velocity", f"(s - 1) * x / {SIGMA} + a * {TANH}"),
    "marginal-endpoints": ("marginal_velocity", f"(a * {TANH} - x) / {SIGMA}"),
    "posterior-tanh": ("posterior_mean", f"a * ops.tanh(a * t * x / {SIGMA})"),
    "tanh-bounds": ("posterior_mean", f"a * a * t * x / {SIGMA} ** 2"),
    "conditional-affine": ("conditional_velocity", f"x1 + (s - 1) * x / {SIGMA}"),
    "marginal-velocity": ("marginal_velocity", f"(s - 1) * x / {SIGMA}"),
    "odd": ("posterior_mean", f"a * (1 + {TANH}) / 2"),
    "tanh-doubling": ("posterior_mean", f"a * {TANH} ** 3"),
    "strict-nonlinearity": ("nonlinearity_gap", f"-2 * a / {SIGMA} * {TANH} ** 3"),
    "not-affine": ("posterior_mean", f"a * a * t * x / {SIGMA} ** 2"),
}


def first_unproved(hint=""):
    """The first check over the reals that does not pass. Claims that share words with `hint` go first."""
    words = set(hint.split("_"))
    claims = sorted(CLAIMS, key=lambda claim: -len(words & set(claim.split("-"))))
    return next((c for claim in claims for c in theorems.theorem.prove(claim) if c.status != "passed"), None)


@pytest.fixture(scope="module")
def checks():
    return {check.name: check for task in pickle.loads(pickle.dumps(proofs.tasks())) for check in task()}


@pytest.mark.parametrize("name", [*CLAIMS, *(f"sigma-positive in float{bits}" for bits in (16, 32, 64))])
def test_the_claim_is_proved(checks, name):
    check = checks[name]
    assert (check.kind, check.status, check.claims) == ("proof", "passed", (name.split()[0],)), check.message
    assert check.message


def test_nothing_else_is_left_unproved(checks):
    assert {check.status for check in checks.values()} == {"passed"}


def test_each_proof_names_what_it_trusts(checks):
    trusted = {name: " ".join(check.figures["trusted"]) for name, check in checks.items()}
    assert all("z3" in text for text in trusted.values())
    assert all("sympy" in trusted[claim] and "rounding" in trusted[claim] for claim in CLAIMS)
    assert [name for name, text in trusted.items() if "Weak duality" in text] == ["transport-optimal"]
    for fact in FACTS:
        assert fact.__doc__ in trusted["tanh-bounds"]
        assert fact.__doc__ in trusted["conditional-normalized"]
        assert fact.__doc__ not in trusted["sigma-affine"]


def test_listing_the_tasks_loads_no_prover():
    script = (
        "import sys; from cfm_check import contracts, proofs; assert contracts.tasks() and proofs.tasks();"
        "assert not {'z3', 'sympy', 'crosshair'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("claim", CLAIMS)
def test_each_theorem_refutes_a_fault_with_a_call_to_paste(plant, claim):
    kernel, result = AGAINST[claim]
    plant(kernel, result)
    (check,) = theorems.theorem.prove(claim)
    assert check.status == "failed", check.message
    call, got, want = re.search(r"^cfm_impl\.(.*)\n  got  (.*)\n  want (.*)$", check.message, re.M).groups()
    assert float(want) == float(eval(call, vars(cfm_spec).copy())) != float(got)
    assert hasattr(cfm_impl, call.split("(")[0])
    assert theorems.theorem.prove(claim) == [check]


@pytest.mark.parametrize("name", KERNELS)
def test_no_swapped_operator_is_proved(plant, solvers_alone, name):
    for slip in operator_slips(name, plant):
        assert first_unproved(name), slip


@pytest.mark.parametrize("fault", SUBTLE)
def test_a_subtle_fault_is_refuted(plant, fault):
    plant(*SUBTLE[fault])
    assert first_unproved(SUBTLE[fault][0]).status == "failed"


@pytest.mark.parametrize(("name", "result"), HARMLESS)
def test_a_harmless_rewrite_is_still_proved(plant, name, result):
    plant(name, result)
    assert first_unproved() is None


@pytest.mark.parametrize(
    ("result", "error"),
    [("ops.sqrt(s)", "AttributeError"), ("s if t > 0 else 1", "nothing can branch"), ("s**t", "TypeError")],
)
def test_a_kernel_that_cannot_run_on_symbols_fails(plant, result, error):
    plant("sigma", result)
    (check,) = theorems.theorem.prove("sigma-positive")
    assert check.status == "failed"
    assert error in check.message


def test_the_textbook_sigma_is_right_over_the_reals_and_zero_in_floats(plant):
    plant("sigma", "1 + t * (s - 1)")
    real, *floats = proofs.prove("sigma-positive")
    assert real.status == "passed"
    assert [check.status for check in floats] == 3 * ["failed"]
    for check in floats:
        assert re.search(r"sigma\(t=1.0, sigma_min=(.*)\)\n  got  0.0 in float..\n  want \1$", check.message)


@pytest.mark.parametrize(
    ("claim", "name", "result"),
    [
        ("sigma-affine", "sigma", "1 + t * (s - 1)"),
        ("flow-endpoints", "conditional_flow", "z + t * x1 + 1 - 1"),
    ],
)
def test_an_end_that_is_off_by_rounding_is_refuted(plant, claim, name, result):
    plant(name, result)
    assert [check.status for check in float_theorems.theorem.prove(claim)] == 3 * ["failed"]
