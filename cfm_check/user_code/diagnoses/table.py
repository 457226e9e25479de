"""The one table of explanations, by symptom."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from cfm_check.user_code.subject import Fault

Explanation = TypeVar("Explanation", bound=Callable[..., str | None])

TABLE: defaultdict[str, list[Callable[..., str | None]]] = defaultdict(list)


def explains(*symptoms: str) -> Callable[[Explanation], Explanation]:
    """Enter a function in the table. Those of one symptom are tried in the order of their entry."""

    def enter(explanation: Explanation) -> Explanation:
        for symptom in symptoms:
            TABLE[symptom].append(explanation)
        return explanation

    return enter


def explain(symptom: str, *evidence: Any) -> str | None:
    """The first explanation that fits, if any does."""
    for explanation in TABLE[symptom]:
        with suppress(Fault):  # an explanation may run the code again, and fits nothing if that fails
            if text := explanation(*evidence):
                return text
    return None
