"""How a function becomes a theorem, and a theorem a `Check`."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from cfm_check.claims import CLAIMS
from cfm_check.errors import describe, unknown
from cfm_check.report import Check, Status
from cfm_check.symbolic.terms import Undecided

Theorem = Callable[..., None]


class Refuted(Exception):
    """A step is false at the numbers in the message."""


class Prover(Protocol):
    """One attempt at one theorem. A step that is not proved raises `Refuted` or `Undecided`."""

    suffix: str
    trusted: list[str]
    shown: int

    def variable(self, name: str) -> Any: ...


class Theorems:
    """A list of theorems, and the decorator that adds one. Each is put to each of the `provers`."""

    def __init__(self, *provers: Callable[[], Prover]):
        self._provers = provers
        self._listed: list[tuple[str, Theorem, Sequence[str]]] = []

    def __call__(self, claim: str, *, trusting: Sequence[str] = ()) -> Callable[[Theorem], Theorem]:
        """`trusting` names the mathematics that leads from the steps shown to the claim."""
        if claim not in CLAIMS:
            raise unknown("claim", claim, CLAIMS)

        def add(theorem: Theorem) -> Theorem:
            self._listed.append((claim, theorem, trusting))
            return theorem

        return add

    def prove(self, claim: str) -> list[Check]:
        return [
            _attempt(prover(), *entry)
            for entry in self._listed
            if entry[0] == claim
            for prover in self._provers
        ]


def _attempt(proof: Prover, claim: str, theorem: Theorem, trusting: Sequence[str]) -> Check:
    statement = " ".join((inspect.getdoc(theorem) or "").split("\n\n")[0].split())
    status: Status
    try:
        theorem(proof, *map(proof.variable, list(inspect.signature(theorem).parameters)[1:]))
        if not proof.shown:
            raise Undecided("the theorem shows nothing")
        status, message = "passed", statement
    except Undecided as reason:
        status, message = "undecided", f"{statement}\n{reason}"
    except Refuted as counterexample:
        status, message = "failed", f"{statement}\n{counterexample}"
    except Exception as error:  # a faulty kernel can raise anything
        status, message = "failed", f"{statement}\n{describe(error)}"
    figures = {"trusted": [*proof.trusted, *trusting]}
    return Check(claim + proof.suffix, "proof", status, (claim,), message=message, figures=figures)
