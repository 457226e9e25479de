"""Each claim of the worked example, proved by z3 and sympy on the kernels that ship."""

from functools import partial

from cfm_check.claims import CLAIMS
from cfm_check.report import Check
from cfm_check.tasks import Task


def tasks() -> list[Task]:
    """One task a claim. It gives a check for each of the claim's theorems.

    >>> [(check.name, check.status) for check in tasks()[-1]()]
    [('not-affine', 'passed')]
    """
    return [partial(prove, claim) for claim in CLAIMS]


def prove(claim: str) -> list[Check]:
    """The claim over the reals, then in floats where that is a theorem too.

    >>> prove("marginal-normalized")[0].status
    'passed'
    """
    # Imported here so that listing the tasks loads no prover.
    from cfm_check.proofs import float_theorems, theorems

    checks = theorems.theorem.prove(claim)
    if not checks:
        return [Check(claim, "proof", "undecided", (claim,), message="no theorem states this claim")]
    return checks + float_theorems.theorem.prove(claim)
