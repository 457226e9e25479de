"""What a report says about its checks, in the tables and sentences that every format shares."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cfm_check.claims import CLAIMS
from cfm_check.render.text import count
from cfm_check.report import Check, Report, Status

# The kinds that bear on claims, each with its word for success. The word says how strong the evidence is.
EVIDENCE = {"property": "held", "contract": "confirmed", "proof": "proved"}
_GRAVEST_FIRST: tuple[Status, ...] = ("failed", "undecided", "passed", "skipped")

# What a reader who is new to the project needs, section by section.
NOTES = {
    "claims": "A property is observed in floats, on generated cases. A contract is confirmed by CrossHair on "
    "all paths, and a proof is found by z3 or sympy: both run the code that ships on exact reals.",
    "symbols": "s is σ_min, σ = 1 + t(s − 1) and z ~ N(0, 1). ρ is the conditional density, p the marginal "
    "one, m the posterior mean and u the velocity.",
    "precision": "Errors are observed against the exact value, in ULP: units of the spacing of floats there. "
    "0.5 is the best possible, and inf stands for a NaN or a false infinity. The textbook formulas run on "
    "the same points, which seek out hard cases.",
    "regions": "Errors are in ULP. All points are screened, and a random sample and the worst are measured "
    "against the spec. “Rounded” is the share that is correctly rounded. “Condition” is the condition number "
    "at the worst input. An error far above it is the formula's fault. One near it is what rounding the "
    "inputs would cost anyway.",
}


class Cell(NamedTuple):
    """A table's entry. `style` is a status, "code" or nothing."""

    text: str
    style: str = ""


class Table(NamedTuple):
    """Rows under a header. The columns in `numeric` are set flush right."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    numeric: range = range(0)


def status_of(checks: Iterable[Check]) -> Status:
    """The gravest status among the checks."""
    return min((check.status for check in checks), key=_GRAVEST_FIRST.index, default="skipped")


def tally(checks: Iterable[Check]) -> str:
    """How many checks have each status.

    >>> tally([Check("a", "proof", "passed"), Check("b", "proof", "failed"), Check("c", "proof", "passed")])
    '1 failed, 2 passed'
    """
    counts = Counter(check.status for check in checks)
    return ", ".join(f"{counts[status]:,} {status}" for status in _GRAVEST_FIRST if counts[status]) or "none"


def verdict(report: Report) -> Cell:
    """The whole report in a word."""
    status = status_of(report.checks)
    return Cell("NOTHING CHECKED" if status == "skipped" else status.upper(), status)


def claims_held(report: Report) -> str:
    """How many of the claims in the report's table hold."""
    found = [checks for claim in CLAIMS if (checks := [c for c in report.checks if claim in c.claims])]
    return f"{sum(status_of(checks) == 'passed' for checks in found)} of {count(len(found), 'claim')} hold."


def by_kind(report: Report) -> dict[str, list[Check]]:
    """The checks of each kind that the report holds, the kinds that bear on claims first."""
    kinds = dict.fromkeys([*EVIDENCE, *(check.kind for check in report.checks)])
    return {kind: found for kind in kinds if (found := [c for c in report.checks if c.kind == kind])}


def claims_table(report: Report, *, statements: bool = True) -> Table:
    """A row for each claim, with its property, contract and proof side by side."""
    columns = {kind: checks for kind, checks in by_kind(report).items() if kind in EVIDENCE}
    rows = []
    for claim, statement in CLAIMS.items():
        found = [[check for check in checks if claim in check.claims] for checks in columns.values()]
        if any(found):
            rows.append([Cell(claim, "code"), *[Cell(statement)] * statements, *map(evidence, found)])
    return Table(["claim", *["statement"] * statements, *columns], rows)


def unclaimed(report: Report) -> list[Check]:
    """The properties, contracts and proofs that have no row in the claims table."""
    return [c for c in report.checks if c.kind in EVIDENCE and not CLAIMS.keys() & c.claims]


def checks_table(report: Report) -> Table:
    """A row for each property, contract and proof, whether or not it bears on a claim."""
    rows = [
        [
            Cell(check.name),
            Cell(f"{check.kind} {check.figures.get('dtype', '')}".strip()),
            evidence([check]),
            Cell(check.message if check.status in ("passed", "skipped") else "see below"),
        ]
        for check in report.checks
        if check.kind in EVIDENCE
    ]
    return Table(["check", "kind", "result", "remark"], rows)


def evidence(checks: Sequence[Check]) -> Cell:
    """What properties, contracts or proofs, all of one kind, show between them."""
    if not checks:
        return Cell("-")
    status, kind = status_of(checks), checks[0].kind
    if status != "passed":
        return Cell(status if status == "skipped" else status.upper(), status)
    cases = sum(check.cases for check in checks if check.status == "passed")
    return Cell(EVIDENCE[kind] + (f" on {count(cases, 'case')}" if kind == "property" else ""), status)


def findings(report: Report) -> list[Check]:
    """The checks to show with their whole message: all of users' code, and others that did not hold.

    Precision has its own sections.
    """
    return [
        check
        for check in report.checks
        if check.kind != "precision"
        and (check.kind not in EVIDENCE or check.status in ("failed", "undecided"))
    ]


def label(check: Check) -> str:
    """The word that heads a finding. A precision check that passed is one only when it lost digits."""
    return "imprecise" if (check.kind, check.status) == ("precision", "passed") else check.status


def trusted(report: Report) -> list[str]:
    """What the proofs take on trust, each sentence once."""
    return list(dict.fromkeys(line for check in report.checks for line in check.figures.get("trusted", ())))


def run_table(report: Report) -> Table:
    """What is needed to repeat the run."""
    rows = []
    for name, value in report.run.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key} {item}" for key, item in value.items())
        rows.append([Cell(name), Cell(str(value), "code" if name == "command" else "")])
    return Table(["setting", "value"], rows)
