"""How a wrong call, and an exception from the user's code, are put into words."""

import difflib
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path

# What the user's code may raise without ending our run. Ctrl-C is not among them.
USER_ERRORS = (Exception, SystemExit)

_NOT_THE_USERS = (
    str(Path(__file__).parent),
    sysconfig.get_path("stdlib"),
    sysconfig.get_path("purelib"),
    "<",
)


class BadCall(ValueError):
    """The request itself is wrong, so nothing was checked. The command line exits with status 2."""


def unknown(what: str, name: object, known: Iterable[str]) -> BadCall:
    """The error for a name that is not among `known`, with the near matches if there are any."""
    known = list(known)
    if near := difflib.get_close_matches(str(name), known):
        return BadCall(f"unknown {what} {name!r}: did you mean {' or '.join(map(repr, near))}?")
    return BadCall(
        f"unknown {what} {name!r}: " + (f"choose from {', '.join(known)}" if known else "none exist")
    )


def describe(error: BaseException) -> str:
    """The exception's type and text, with the last line of the user's own code that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [
        f" ({Path(f.filename).name}, line {f.lineno})"
        for f in frames
        if not f.filename.startswith(_NOT_THE_USERS)
    ]
    return f"{type(error).__name__}: {error}{places[-1] if places else ''}"
