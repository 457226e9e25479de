"""A report as plain text. That of a passing `cfm verify` fits one screen."""

from collections.abc import Iterator
from textwrap import fill, indent

from cfm_check.render import accuracy, outline
from cfm_check.render.outline import Cell, Table
from cfm_check.render.text import count, inert
from cfm_check.report import Check, Report

WIDTH = 80


def summary(report: Report) -> str:
    """The tables, then what needs attention, and last the verdict."""
    precision = accuracy.Pool.of(report)
    kinds = outline.by_kind(report)
    advice = accuracy.findings(precision)
    # A whole verification has one screen. A command that checks one kind of thing has room for detail.
    detailed = len(kinds) == 1
    blocks = [
        _claims(report),
        *_precision(precision, detailed),
        _trusted(outline.trusted(report), detailed),
        _skipped(report),
        "\n".join(map(_entry, outline.findings(report))),
        "\n".join(_entry(check) for check in advice if detailed or check.status != "passed"),
        _stable_forms([check for check in advice if check.status == "passed"], detailed),
        f"{outline.verdict(report).text}  {report.subject}: {outline.tally(report.checks)}",
    ]
    return inert("\n\n".join(filter(None, blocks)))


def _claims(report: Report) -> str:
    table, others = outline.claims_table(report, statements=False), outline.unclaimed(report)
    groups: dict[str, list[Check]] = {}
    for check in others:
        family = f"{check.name.partition('-')[0]}-*" if check.kind == "property" else "other kernels"
        groups.setdefault(family, []).append(check)
    rows = [
        [Cell(name), *(outline.evidence([c for c in checks if c.kind == kind]) for kind in table.header[1:])]
        for name, checks in groups.items()
    ]
    return _columns(table._replace(rows=[*table.rows, *rows]))


def _precision(pool: accuracy.Pool, detailed: bool) -> Iterator[str]:
    if not pool.checks:
        return
    functions = pool.by("function")
    if detailed and len(functions) == 1:
        yield f"Error in ULP of {next(iter(functions))}, by region\n" + _columns(
            accuracy.regions_table(pool, brief=True)
        )
    elif detailed:
        yield "Worst error in ULP (the textbook formula's, on the same points)\n" + _columns(
            accuracy.functions_table(pool)
        )
    yield f"Error in ULP, observed over {count(len(functions), 'function')}\n" + _columns(
        accuracy.dtypes_table(pool)
    )


def _trusted(sentences: list[str], detailed: bool) -> str:
    if not sentences:
        return ""
    if not detailed:
        return f"The proofs take {count(len(sentences), 'thing')} on trust: the report files list them."
    items = (fill(line, WIDTH, initial_indent="- ", subsequent_indent="  ") for line in sentences)
    return "\n".join(["The proofs take on trust:", *items])


def _skipped(report: Report) -> str:
    skipped = [
        check for check in report.checks if check.status == "skipped" and check.kind in outline.EVIDENCE
    ]
    reasons = "; ".join(dict.fromkeys(check.message for check in skipped))
    return fill(reasons, WIDTH, initial_indent="skipped   ", subsequent_indent=" " * 10)


def _stable_forms(losses: list[Check], detailed: bool) -> str:
    if not losses:
        return ""
    if not detailed:
        return (
            f"Digits that cfm_impl keeps are lost in {count(len(losses), 'function')}: see `cfm precision`."
        )
    return "The stable forms in numpy, with s for sigma_min:\n" + indent(accuracy.stable_forms(losses), "  ")


def _entry(check: Check) -> str:
    return f"{outline.label(check):9} {check.name}\n{indent(check.message, '    ')}".rstrip()


def _columns(table: Table) -> str:
    if not table.rows:
        return ""
    lines = [table.header, *([cell.text for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            text.rjust(widths[i]) if i in table.numeric else text.ljust(widths[i])
            for i, text in enumerate(line)
        ).rstrip()
        for line in lines
    )
