"""An absolute error bound that depends on the data, kept in the form that is cheapest to compute."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from cfm_impl.ladder.tape import identity, is_scalar


@dataclass(frozen=True, eq=False)
class Slack:
    """A sum of terms factor·size. Factors are scalars, so scaling the sum costs no pass over an array."""

    terms: dict[Hashable, tuple[Any, Any]] = field(default_factory=dict)

    @staticmethod
    def of(size: Any) -> Slack:
        return Slack({None: (size, 1.0)} if is_scalar(size) else {identity(size): (1.0, size)})

    def __add__(self, other: Slack) -> Slack:
        terms = dict(self.terms)
        for key, (factor, size) in other.terms.items():
            terms[key] = terms[key][0] + factor if key in terms else factor, size
        return Slack(terms)

    def __mul__(self, by: Any) -> Slack:
        if is_scalar(by):
            return Slack({key: (factor * by, size) for key, (factor, size) in self.terms.items()})
        if len(self.terms) > 1:
            return Slack.of(self.value() * by)
        return sum((Slack.of(size * by) * factor for factor, size in self.terms.values()), Slack())

    def value(self) -> Any:
        return sum(factor * size for factor, size in self.terms.values())
