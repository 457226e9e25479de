"""Only a real proof passes."""

from functools import partial

import pytest

from cfm_check import proofs
from cfm_check.errors import BadCall
from cfm_check.proofs import floats, theorems
from cfm_check.proofs.calculus import derivative, integral
from cfm_check.proofs.reals import Proof, k
from cfm_check.proofs.registry import Theorems
from cfm_check.symbolic import polynomials

HALF = partial(floats.FloatProof, "float16")


def attempt(steps, prover=Proof):
    theorem = Theorems(prover)
    theorem("odd")(steps)
    (check,) = theorem.prove("odd")
    return check


UNDECIDED = [
    (lambda proof, t: proof.show(t == 7, given=t > 1), "satisfiable"),
    (lambda proof, x: (proof.assume(proof.exp(x) < 0), proof.show(x == 7)), "satisfiable"),
    (lambda proof, x: proof.show(x == 7, given=proof.exp(x) < x), "satisfiable"),
    (lambda proof, t: None, "shows nothing"),
    # True, but beyond the facts: z3's counterexample is none.
    (lambda proof, x: proof.show(proof.exp(x) >= 1 + x), "no numbers were found"),
    (lambda proof, x: proof.show(derivative(abs(x), x) <= 1), "differentiable"),
    (lambda proof, x: proof.show(integral(proof.exp(-(x**4)), x) > 0), "integrand"),
    (lambda proof, x: proof.show(integral(1 / (1 + x**2), x) > 0), "integrand"),
]


@pytest.mark.parametrize(("steps", "reason"), UNDECIDED)
def test_what_is_neither_proved_nor_refuted_is_undecided(steps, reason):
    check = attempt(steps)
    assert check.status == "undecided"
    assert reason in check.message


FAILED = [
    (lambda proof, x: proof.show(x / x == 1), "a divisor is zero at x=0.0"),
    (lambda proof, t, x, s: proof.show(k.posterior_mean(t, x, a=0, s=s) == 0), "a divisor is zero at t=1.0"),
    (lambda proof, t: proof.show(proof.exp(proof.log(t)) == t), "log is not positive at t=0.0"),
    (lambda proof, x: proof.show(proof.softplus(x) > 0), "softplus is positive"),
    (lambda proof, x: proof.show(integral(proof.exp(x**2), x) != 0), "diverges"),
    (lambda proof, x: proof.show(x != 1234), "false at x=1234.0"),
    (lambda proof, t: proof.show(2 <= t <= 1), "nothing can branch"),
    (lambda proof, x: proof.rewrite(abs(x), to=x), "false at x=-"),
    (lambda proof, t, s: proof.show(k.sigma(t, s=s) < s), "no kernel that it calls differs from the spec"),
]


@pytest.mark.parametrize(("steps", "reason"), FAILED)
def test_a_false_or_undefined_step_fails(steps, reason):
    check = attempt(steps)
    assert check.status == "failed"
    assert reason in check.message


def test_gaussian_moments_are_integrated():
    def moments(proof, x, mean):
        bell = proof.exp(-3 * (x - mean) ** 2)
        mass = integral(bell, x)
        proof.show(3 * mass**2 == proof.pi, integral(x * bell, x) == mean * mass)
        proof.show(12 * integral((x - mean) ** 4 * bell, x) == mass)

    assert attempt(moments).status == "passed"


def test_a_solver_out_of_steps_is_undecided(monkeypatch):
    monkeypatch.setattr(polynomials, "STEPS", 20)
    monkeypatch.setattr(floats, "STEPS", 20)
    assert [check.status for check in proofs.prove("sigma-positive")] == 4 * ["undecided"]


def test_a_float_theorem_with_contradictory_hypotheses_is_undecided():
    check = attempt(lambda proof, t: (proof.assume(t > 1), proof.show(t < 0)), HALF)
    assert check.status == "undecided"


def test_a_claim_without_a_theorem_is_undecided(monkeypatch):
    monkeypatch.setattr(theorems, "theorem", Theorems(Proof))
    assert [check.status for check in proofs.prove("odd")] == ["undecided"]


def test_a_theorem_of_no_claim_is_refused():
    with pytest.raises(BadCall, match="did you mean 'tanh-bounds'"):
        Theorems(Proof)("tanh-bound")
