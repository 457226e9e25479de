"""A report as plain text."""

from textwrap import indent

from cfm_check.report import Report


def summary(report: Report) -> str:
    """One entry for each check, then the verdict."""
    lines = [
        f"{check.status:9} {check.name}\n{indent(check.message, ' ' * 10)}".rstrip()
        for check in report.checks
    ]
    return "\n".join([*lines, f"{report.subject}: {'ok' if report.ok else 'NOT OK'}"])
