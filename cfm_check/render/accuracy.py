"""What a report says about precision: its checks pooled by function and dtype, and the tables of them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from cfm_check.render.outline import Cell, Table, label, status_of
from cfm_check.render.text import count, figure, percent
from cfm_check.report import NOTABLE_ULP, ULP_CLASSES, Check, Report, Status

CLASS_NAMES = [
    *(f"≤ {end}" if end <= 100 else f"≤ 1e{math.log10(end):.0f}" for end in ULP_CLASSES[:-1]),
    f"> {figure(ULP_CLASSES[-2])}",
]


@dataclass(frozen=True)
class Errors:
    """The errors of one formula, the subject's or the textbook's, over several checks."""

    worst: float
    shares: list[float]  # one for each of ULP_CLASSES

    @property
    def notable(self) -> float:
        """The share of points that are more than `NOTABLE_ULP` off."""
        return min(1.0, math.fsum(self.shares[ULP_CLASSES.index(NOTABLE_ULP) + 1 :]))


@dataclass(frozen=True)
class Pool:
    """Some precision checks, taken together."""

    checks: list[Check]

    @classmethod
    def of(cls, report: Report) -> "Pool":
        """All of a report's precision checks."""
        return cls([check for check in report.checks if check.kind == "precision"])

    def by(self, field: str) -> dict[str, "Pool"]:
        """One pool for each function, or for each dtype."""
        pools: dict[str, Pool] = {}
        for check in self.checks:
            pools.setdefault(check.figures[field], Pool([])).checks.append(check)
        return pools

    @property
    def status(self) -> Status:
        return status_of(self.checks)

    @property
    def standing(self) -> str:
        """The status, or "imprecise" for a pool that passed and lost digits."""
        return label(self.finding) if self.finding else "passed"

    @property
    def standings(self) -> list[str]:
        """The standings that occur among the functions and dtypes."""
        parts = (part for group in self.by("function").values() for part in group.by("dtype").values())
        return sorted({part.standing for part in parts})

    @property
    def points(self) -> int:
        return sum(check.cases for check in self.checks)

    @property
    def budget(self) -> float | None:
        """The error allowed, in a pool of one dtype."""
        return self.checks[0].figures["budget_ulp"]

    @property
    def subject(self) -> Errors:
        return self._errors([check.figures for check in self.checks])

    @property
    def textbook(self) -> Errors:
        return self._errors([check.figures["textbook"] for check in self.checks])

    @property
    def map(self) -> Mapping[str, Any] | None:
        """The figures of the check that holds a map."""
        return next((check.figures for check in self.checks if "map" in check.figures), None)

    @property
    def finding(self) -> Check | None:
        """The one check that says most: a failure if there is one, and otherwise a loss of digits.

        Checks come in order of dtype and then of region, and a fault is plainest in the first of each.
        A loss is most worth telling where the stable form, typed in plain floats, would mend most of it;
        above all on the map, whose arguments are everyday ones.
        """
        if failures := [check for check in self.checks if check.status != "passed"]:
            return failures[0]
        return max((check for check in self.checks if check.message), key=_worth_telling, default=None)

    def _errors(self, figures: list[Any]) -> Errors:
        # The hunt looks for bad points and the map is one slice, so the shares are the sweep's alone.
        swept = [
            f for f, check in zip(figures, self.checks, strict=True) if check.figures["stage"] == "sweep"
        ]
        counts = [sum(column) for column in zip(*(f["histogram"] for f in swept), strict=True)]
        return Errors(max(f["worst_ulp"] for f in figures), [n / sum(counts) for n in counts])


def _worth_telling(check: Check) -> tuple[bool, bool, float]:
    gain = check.figures["worst_ulp"] / max(1, check.figures.get("stable_form_ulp", math.inf))
    mended = NOTABLE_ULP < gain < math.inf
    return mended, mended and "map" in check.figures, gain if gain > 0 else 0


def findings(pool: Pool) -> list[Check]:
    """Each function's one finding, failures first."""
    found = [check for group in pool.by("function").values() if (check := group.finding)]
    return sorted(found, key=lambda check: check.status == "passed")


def stable_forms(checks: Iterable[Check]) -> str:
    """The numpy code to which these checks point, each definition once."""
    return "\n".join(dict.fromkeys(code for check in checks for code in check.figures.get("stable_form", ())))


def headline(pool: Pool) -> str:
    """What the pool comes to, in a sentence."""
    if pool.status == "passed" and (losses := findings(pool)):
        where = count(len(losses), "function")
        return f"No formula is wrong, but digits that cfm_impl keeps are lost in {where}."
    if pool.status != "passed":
        failing = [function for function, group in pool.by("function").items() if group.status != "passed"]
        return f"Wrong or over budget: {', '.join(failing)}."
    parts = [
        f"{figure(group.subject.worst)} ULP in {dtype}"
        + ("" if group.budget is None else f" (budget {group.budget:g})")
        for dtype, group in pool.by("dtype").items()
    ]
    return f"The worst error seen is {', '.join(parts)}."


def dtypes_table(pool: Pool) -> Table:
    """A row for each dtype: the subject beside the textbook formulas, on the same points."""
    over = f"> {NOTABLE_ULP} ULP"
    rows = [
        [Cell(dtype), Cell(f"{group.points:,}"), _budget(group), *_side_by_side(group)]
        for dtype, group in pool.by("dtype").items()
    ]
    return Table(["dtype", "points", "budget", "worst", over, "textbook: worst", over], rows, range(1, 7))


def functions_table(pool: Pool) -> Table:
    """A row for each function: the worst error in each dtype, with the textbook's in brackets."""
    rows = [
        [
            Cell(function, "code"),
            *(_worst(part, f" ({figure(part.textbook.worst)})") for part in group.by("dtype").values()),
        ]
        for function, group in pool.by("function").items()
    ]
    dtypes = list(pool.by("dtype"))
    return Table(["function", *dtypes], rows, range(1, 1 + len(dtypes)))


def distribution_table(pool: Pool) -> Table:
    """For each dtype, the share of the sweep's points in each class of error."""
    rows = [
        [Cell(dtype), Cell(formula), *(Cell(percent(share)) for share in errors.shares)]
        for dtype, group in pool.by("dtype").items()
        for formula, errors in (("subject", group.subject), ("textbook", group.textbook))
    ]
    return Table(["dtype", "formula", *CLASS_NAMES], rows, range(2, 2 + len(CLASS_NAMES)))


def regions_table(pool: Pool, *, brief: bool = False) -> Table:
    """A row for each check of one function. The brief form fits a terminal."""
    header = ["dtype", "region", "points", "median", "99%", "worst", "rounded", "condition"]
    more = [
        "measured",
        "NaN",
        "inf",
        "wrong sign",
        "textbook median",
        "textbook 99%",
        "textbook worst",
        "worst input",
    ]
    rows = []
    for check in (check for group in pool.by("dtype").values() for check in group.checks):
        f = check.figures
        row = [
            *map(Cell, (f["dtype"], f["region"], f"{check.cases:,}")),
            *(Cell(figure(f[name])) for name in ("median_ulp", "p99_ulp")),
            _worst(Pool([check])),
            *map(Cell, (percent(f["correctly_rounded"]), figure(f["condition"]))),
            *(Cell(f"{f[name]:,}") for name in ("measured", "nan", "infinite", "wrong_sign")),
            *(Cell(figure(f["textbook"][name])) for name in ("median_ulp", "p99_ulp", "worst_ulp")),
            Cell(f["call"], "code"),
        ]
        rows.append(row[: len(header)] if brief else row)
    return Table(header if brief else header + more, rows, range(2, len(header) + len(more) - 1))


def _budget(pool: Pool) -> Cell:
    return Cell("none" if pool.budget is None else f"{pool.budget:g}")


def _worst(pool: Pool, suffix: str = "") -> Cell:
    worst = figure(max(check.figures["worst_ulp"] for check in pool.checks)) + suffix
    return Cell(worst) if pool.status == "passed" else Cell(f"{pool.status.upper()} {worst}", pool.status)


def _side_by_side(pool: Pool) -> list[Cell]:
    textbook = pool.textbook
    return [
        _worst(pool),
        *map(Cell, (percent(pool.subject.notable), figure(textbook.worst), percent(textbook.notable))),
    ]
