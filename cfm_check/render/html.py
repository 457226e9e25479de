"""A report as HTML that needs no script and no other file. Its charts are inline SVG and CSS."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from jinja2 import Environment

from cfm_check.render.templating import environment
from cfm_check.render.text import inert
from cfm_check.report import Report

# The ends of the bars' logarithmic axis, as powers of ten. At 1e16 ULP not even a float64 has a digit left.
_BAR_DECADES = (-1, 16)


def page(report: Report) -> str:
    """The whole of `verification.html`."""
    return inert(templates().get_template("page.html").render(report=report))


def fragment(report: Report) -> str:
    """The page's content, for a notebook. It takes the notebook's theme, and styles only itself."""
    return inert(templates().get_template("report.html").render(report=report))


@cache
def templates() -> Environment:
    """The templates, with the geometry that their charts need."""
    return environment(bar=_bar, outlines=_outlines)


def _bar(ulp: float) -> str:
    """The length of an error's bar, in percent."""
    low, high = _BAR_DECADES
    decades = min(math.log10(max(ulp, 10.0**low)), high)
    return f"{100 * (decades - low) / (high - low):.1f}%"


def _outlines(rows: Sequence[str]) -> dict[str, str]:
    """For each class of error in a map, the SVG path that covers its cells.

    >>> _outlines(["001", "111"])
    {'0': 'M0 0h2v1H0z', '1': 'M2 0h1v1H2zM0 1h3v1H0z'}
    """
    paths: dict[str, str] = defaultdict(str)
    for y, row in enumerate(rows):
        x = 0
        for level, cells in groupby(row):
            length = len(list(cells))
            paths[level] += f"M{x} {y}h{length}v1H{x}z"
            x += length
    return dict(paths)
