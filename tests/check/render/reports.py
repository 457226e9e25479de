"""Reports for the renderers to show."""

from functools import cache

from cfm_check import Check, Report
from cfm_check.claims import CLAIMS
from cfm_check.precision import Plan
from cfm_check.subject import Subject
from cfm_check.tasks import run

HOSTILE = "<script>alert(1)</script> | `a` **b** ``` \x1b[2J"
RUN = {"command": "cfm verify", "seed": 7, "versions": {"numpy": "2.0.0"}, "processor": "Some CPU"}


@cache
def precision(source):
    return run(Plan(Subject(source), points=11, functions=["sigma", "marginal_velocity"]).sweep())


def verification():
    """Shaped as that of a passing `cfm verify`."""
    checks = [
        Check(claim, kind, "passed", (claim,), 200, figures={"trusted": ["z3 is right.", f"A {kind} fact."]})
        for kind in ("property", "contract", "proof")
        for claim in CLAIMS
    ]
    checks += [Check(name, "property", "passed", (), 200) for name in ("agreement-sigma", "mixture-flow")]
    checks.append(Check("within", "contract", "passed"))
    return Report("cfm_impl", (*checks, *precision("cfm_impl")), RUN)


def hostile():
    """Has markup wherever a subject can put text."""
    checks = (
        Check(HOSTILE, "property", "failed", ("odd",), message=HOSTILE),
        Check(HOSTILE, "property", "skipped", message=HOSTILE),
        Check(HOSTILE, "sampler", "passed", message=HOSTILE),
    )
    return Report(HOSTILE, checks + precision("cfm_check.textbook"), RUN | {"command": HOSTILE})
