"""A docstring's contract, read strictly. CrossHair drops a misspelt line in silence."""

import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from cfm_check.claims import CLAIMS
from cfm_check.errors import unknown

_LOOKS_LIKE_A_CONDITION = re.compile(r"\W*(pre|post|raises)\w*(\[.*\])?\s*:", re.IGNORECASE)


class Promise(NamedTuple):
    condition: str
    claims: tuple[str, ...]


def promises(function: Callable[..., Any]) -> list[Promise]:
    """Each `post:` line, with the claim that the nearest comment above it names.

    A contract is the docstring's last paragraph. Any other line in it, and any condition outside it, is a
    `ValueError`.
    """
    prose, _, contract = (inspect.getdoc(function) or "").rpartition("\n\n")
    if stray := next(filter(_LOOKS_LIKE_A_CONDITION.match, prose.splitlines()), None):
        raise ValueError(f"{stray!r} stands outside the docstring's last paragraph")
    found: list[Promise] = []
    claims: tuple[str, ...] = ()
    for line in contract.splitlines():
        match line.split(" ", 1):
            case ["post:", condition]:
                found.append(Promise(condition.strip(), claims))
            case ["#", claim] if claim in CLAIMS:
                claims = (claim,)
            case ["#", claim]:
                raise unknown("claim", claim, CLAIMS)
            case ["pre:", _]:
                pass
            case _:
                raise ValueError(f"a contract has only `pre:`, `post:` and `# claim` lines, not {line!r}")
    if not found:
        raise ValueError("there is no `post:` line")
    return found
