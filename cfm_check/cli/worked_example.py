"""The commands that check the worked example's formulas, ours or a user's."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cfm_check.cli.console import progress
from cfm_check.cli.session import Json, Out, Seed, deliver
from cfm_check.report import Check, Report

if TYPE_CHECKING:
    from cfm_check.subject import Subject
    from cfm_check.tasks import Task

app = typer.Typer()

OURS = "cfm_impl"
PROPERTY_DTYPES = ("float64", "float32")
VERIFY_POINTS = 2200
PRECISION_POINTS = 20_000
MAX_JOBS = 61  # the most that a process pool takes on Windows

Source = Annotated[
    str,
    typer.Argument(metavar="SUBJECT", help="A module's name or a .py file, with any of the 13 formulas."),
]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, max=MAX_JOBS, metavar="N", help="Processes; by default one for each core, up to 8."),
]
MaxUlp = Annotated[
    float | None,
    typer.Option(metavar="ULP", help="Fail on any error above this, not only on a wrong formula."),
]
Dtypes = Annotated[
    list[str] | None, typer.Option("--dtype", metavar="NAME", help="Only this dtype. May be repeated.")
]
Functions = Annotated[
    list[str] | None, typer.Option("--function", metavar="NAME", help="Only this function. May be repeated.")
]
Points = Annotated[int, typer.Option(metavar="N", help="Points to sweep for each function and dtype.")]
Framework = Annotated[str, typer.Option(metavar="NAME", help="The subject's arrays: numpy, torch or jax.")]

IdleSeed = Annotated[int, typer.Option(min=0, help="Has no effect: nothing here is random.")]


@app.command()
def verify(
    source: Source = OURS,
    dtypes: Dtypes = None,
    framework: Framework = "numpy",
    max_ulp: MaxUlp = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: Json = False,
    out: Out = Path("reports"),
) -> None:
    """Run every check of the worked example; write the reports."""

    def measure() -> Report:
        from cfm_check import contracts, proofs, properties
        from cfm_check.precision import Plan

        subject = _load(source, framework)
        sweep = Plan(subject, points=VERIFY_POINTS, dtypes=dtypes or (), seed=seed, max_ulp=max_ulp).sweep()
        tasks: list[Task] = [*properties.tasks(subject, seed=seed, max_ulp=max_ulp, dtypes=_usual(dtypes))]
        if subject.name == OURS:  # contracts and proofs are about our kernels
            tasks += contracts.tasks() + proofs.tasks()
        # The sweep's tasks are the shortest, so coming last they keep every process busy to the end.
        return _report(subject, _run("verifying", tasks + sweep, jobs), seed)

    deliver(measure, as_json=as_json, out=out)


@app.command()
def properties(
    source: Source = OURS,
    dtypes: Dtypes = None,
    framework: Framework = "numpy",
    max_ulp: MaxUlp = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Test the claims, and agreement with the spec, on many cases."""

    def measure() -> Report:
        from cfm_check.properties import tasks

        subject = _load(source, framework)
        trials = tasks(subject, seed=seed, max_ulp=max_ulp, dtypes=_usual(dtypes))
        return _report(subject, _run("testing", trials, jobs), seed)

    deliver(measure, as_json=as_json, out=out)


@app.command()
def precision(
    source: Source = OURS,
    points: Points = PRECISION_POINTS,
    functions: Functions = None,
    dtypes: Dtypes = None,
    framework: Framework = "numpy",
    max_ulp: MaxUlp = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Measure errors in ULP by region, and hunt for the worst."""

    def measure() -> Report:
        from cfm_check.precision import Plan

        subject = _load(source, framework)
        plan = Plan(
            subject, points=points, functions=functions or (), dtypes=dtypes or (), seed=seed, max_ulp=max_ulp
        )
        swept = _run("sweeping", plan.sweep(), jobs)
        return _report(subject, swept + _run("hunting", plan.hunt(swept), jobs), seed)

    deliver(measure, as_json=as_json, out=out, with_processor=True)


@app.command()
def contracts(seed: IdleSeed = 0, jobs: Jobs = None, as_json: Json = False, out: Out = None) -> None:
    """Confirm the contracts of cfm_impl's kernels with CrossHair."""
    from cfm_check.contracts import tasks

    deliver(lambda: Report(OURS, _run("confirming", tasks(), jobs)), as_json=as_json, out=out)


@app.command()
def prove(seed: IdleSeed = 0, jobs: Jobs = None, as_json: Json = False, out: Out = None) -> None:
    """Prove each claim of cfm_impl's kernels with z3 and sympy."""
    from cfm_check.proofs import tasks

    deliver(lambda: Report(OURS, _run("proving", tasks(), jobs)), as_json=as_json, out=out)


def _load(source: str, framework: str) -> "Subject":
    from cfm_check.subject import Subject

    return Subject(source, framework)


def _usual(dtypes: list[str] | None) -> list[str]:
    return list(dict.fromkeys(dtypes or PROPERTY_DTYPES))


def _report(subject: "Subject", checks: tuple[Check, ...], seed: int) -> Report:
    return Report(subject.name, checks, {"seed": seed, "framework": subject.framework})


def _run(label: str, tasks: Sequence["Task"], jobs: int | None) -> tuple[Check, ...]:
    from cfm_check.tasks import run

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with progress(label, len(tasks)) as advance:
        return run(tasks, jobs=jobs or min(cores, 8), advance=advance)
