"""Write to whatever is on the other end: a terminal of any encoding, or a pipe."""

import codecs
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cfm_check.render.text import inert

_SPELLINGS = {
    "α": "alpha", "β": "beta", "ε": "eps", "μ": "mu", "π": "pi", "ρ": "rho", "σ": "sigma", "τ": "tau",
    "φ": "phi", "ψ": "psi", "Σ": "sum ", "∫": "integral of ", "∂": "d", "√": "sqrt", "∞": "inf",
    "−": "-", "–": "-", "—": "-", "·": "*", "×": "x", "±": "+-", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~",
    "→": "->", "′": "'", "²": "^2", "³": "^3", "½": "1/2 ", "₊": "_+", "₋": "_-", "…": "...",
}  # fmt: skip


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    symbol = error.object[error.start]
    return _SPELLINGS.get(symbol, ascii(symbol)[1:-1]), error.start + 1


codecs.register_error("cfm-spell", _spell)


def say(text: str, *, err: bool = False) -> None:
    """Print a line. A symbol that the stream's encoding lacks is spelt out, never dropped."""
    stream = sys.stderr if err else sys.stdout
    encoding = stream.encoding or "utf-8"
    print(inert(text).encode(encoding, "cfm-spell").decode(encoding), file=stream, flush=True)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], object]]:
    """Give a function that advances a bar on standard error. Only a terminal sees the bar."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)
