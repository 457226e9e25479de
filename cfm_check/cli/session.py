"""What every command shares: its common options, and the way from a report to output and exit status."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from cfm_check.cli.console import say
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
        say(f"cfm: {error}", err=True)
        raise typer.Exit(2) from None
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def deliver(
    measure: Callable[[], Report], *, as_json: bool, out: Path | None, with_processor: bool = False
) -> NoReturn:
    """Run `measure`, write and print its report, and exit with its verdict.

    Naming the processor takes a second, so a report does it only in files or `with_processor`.
    """
    with working():
        if out is not None:
            from cfm_check.render import files

            files.require_writable(out)
            folder = out.absolute()  # the user's code may change the working directory
        report = _described(measure, out is not None or with_processor) if as_json or out else measure()
        if all(check.status == "skipped" for check in report.checks):
            reasons = dict.fromkeys(check.message for check in report.checks if check.message)
            raise BadCall("\n  ".join([f"nothing could be checked in {report.subject}", *reasons]))
    try:
        if out is not None:
            with working():
                files.write(report, folder)
    finally:  # a full disk must not cost the user the result
        say(report.to_json() if as_json else str(report))
    if out is not None and not as_json:
        say(f"Wrote {out / 'verification'}.json, .md and .html")
    raise typer.Exit(0 if report.ok else 1)


def _described(measure: Callable[[], Report], with_processor: bool) -> Report:
    from cfm_check.cli import provenance

    command = provenance.command(sys.argv[1:])
    processor = provenance.ask_processor() if with_processor else None
    report = measure()
    run = {"command": command, **report.run, "versions": provenance.versions(report)}
    return replace(report, run=run | ({"processor": processor()} if processor else {}))
