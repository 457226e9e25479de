"""What every command shares: its common options, and the way from a report to output and exit status."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from cfm_check.errors import BadCall
from cfm_check.report import Report

Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same run.")]
Json = Annotated[bool, typer.Option("--json", help="Print the report as JSON, and nothing else.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Write verification.json, .md and .html here.")]


@contextmanager
def working() -> Iterator[None]:
    """Keep standard output for ourselves while the user's code runs, and turn a `BadCall` into status 2."""
    kept = os.dup(1)
    os.dup2(2, 1)  # compiled code and child processes write to the descriptor
    try:
        with redirect_stdout(sys.stderr):
            yield
    except BadCall as error:
        typer.echo(f"cfm: {error}", err=True)
        raise typer.Exit(2) from None
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def deliver(measure: Callable[[], Report], *, as_json: bool, out: Path | None) -> NoReturn:
    """Run `measure`, write and print its report, and exit with its verdict."""
    with working():
        report = measure()
    typer.echo(report.to_json() if as_json else str(report))
    raise typer.Exit(0 if report.ok else 1)
