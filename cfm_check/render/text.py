"""Numbers and users' text, as every renderer writes them."""

import math
import re

# Control characters but newline and tab, and the marks that reorder a line.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    r"""The text with whatever would steer a terminal written as an escape.

    >>> print(inert("\x1b[2Jσ"))
    \x1b[2Jσ
    """
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def figure(value: float) -> str:
    """A size, such as an error in ULP, to the few digits that matter.

    >>> [figure(value) for value in (0.0, 0.4999, 12.34, 4321.0, 3.2e7, math.inf)]
    ['0', '0.50', '12.3', '4,321', '3e7', 'inf']
    """
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    if value >= 1e5:
        return re.sub(r"\+0?", "", f"{value:.0e}")
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def percent(share: float) -> str:
    """A share that reads 0% or 100% only when it is so.

    >>> [percent(share) for share in (0, 1e-5, 0.1234, 0.99999, 1)]
    ['0%', '<0.1%', '12.3%', '>99.9%', '100%']
    """
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def count(number: int, noun: str) -> str:
    """The number with its noun.

    >>> count(1, "case"), count(1200, "case")
    ('1 case', '1,200 cases')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
