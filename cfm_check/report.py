"""The one record that every kind of check yields, and the report that holds them."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

SCHEMA_VERSION = 1

Status = Literal["passed", "failed", "undecided", "skipped"]

# The upper ends, in ULP, of the classes that a precision check's histogram counts and its map numbers.
ULP_CLASSES = (0.5, 1, 4, 16, 100, 1e3, 1e4, 1e6, 1e9, math.inf)
# An error past this many ULP counts as a loss of digits, and is pointed out.
NOTABLE_ULP = 4


@dataclass(frozen=True)
class Check:
    """One verdict. `message` says what was seen; `figures` join the other fields in the JSON.

    >>> Check("odd", "property", "passed", claims=("odd",), cases=200).status
    'passed'
    """

    name: str
    kind: str
    status: Status
    claims: tuple[str, ...] = ()
    cases: int = 0
    message: str = ""
    figures: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, repr=False)
class Report:
    """The checks of one subject. `run` holds what is needed to repeat them, such as the seed.

    >>> Report("mine", (Check("odd", "property", "passed"),)).ok
    True
    >>> Report("mine", (Check("odd", "property", "skipped"),)).ok
    False
    """

    subject: str
    checks: tuple[Check, ...]
    run: Mapping[str, Any] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        """Something passed, and nothing failed or stayed undecided."""
        return {check.status for check in self.checks} - {"skipped"} == {"passed"}

    def assert_ok(self) -> None:
        """Raise an `AssertionError` that shows the report, unless it is ok."""
        __tracebackhide__ = True
        if not self.ok:
            raise AssertionError(str(self))

    def to_json(self) -> str:
        """Strict JSON: a figure that is not finite is the string "inf", "-inf" or "nan"."""
        head = {"schema_version": SCHEMA_VERSION, "ok": self.ok, "subject": self.subject, "run": self.run}
        checks = (
            {name: value for name, value in vars(check).items() if name != "figures"} | dict(check.figures)
            for check in self.checks
        )
        # One check a line keeps the file small, and lets diff and grep work on whole checks.
        lines = ",\n".join(
            json.dumps(_strict(check), allow_nan=False, separators=(",", ":")) for check in checks
        )
        return f'{json.dumps(_strict(head), allow_nan=False)[:-1]}, "checks": [\n{lines}\n]}}'

    def __repr__(self) -> str:
        from cfm_check.render.terminal import summary

        return summary(self)

    def _repr_html_(self) -> str:
        from cfm_check.render.html import fragment

        return fragment(self)


def _strict(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value
