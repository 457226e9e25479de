"""A report as Markdown, for a code host."""

import re

from cfm_check.render.outline import Cell, Table
from cfm_check.render.templating import environment
from cfm_check.render.text import inert
from cfm_check.report import Report


def document(report: Report) -> str:
    """The page's tables and findings, without its pictures."""
    templates = environment(plain=_plain, code=_code, block=_block, table=_table)
    return inert(templates.get_template("report.md").render(report=report))


def _plain(text: str) -> str:
    """Text in which nothing is markup. An underscore within a word already is not."""
    return re.sub(r"[\\`*\[\]<>|~&$#]|(?<!\w)_+|_+(?!\w)", _escaped, " ".join(text.split()))


def _escaped(match: re.Match[str]) -> str:
    return "".join(f"\\{character}" for character in match[0])


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _code(text: str) -> str:
    fence, margin = "`" * (_longest_ticks(text) + 1), " " * ("`" in text)
    return f"{fence}{margin}{' '.join(text.splitlines())}{margin}{fence}"


def _block(text: str, language: str = "text") -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _cell(cell: Cell) -> str:
    if cell.style == "code":
        return _code(cell.text).replace("|", r"\|")
    return f"**{_plain(cell.text)}**" if cell.style in ("failed", "undecided") else _plain(cell.text)


def _table(table: Table) -> str:
    rule = ["--:" if column in table.numeric else "---" for column in range(len(table.header))]
    lines = [map(_plain, table.header), rule, *(map(_cell, row) for row in table.rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
