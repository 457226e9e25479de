"""The commands that check a user's path, sampler, conversion or likelihood."""

from collections.abc import Callable
from dataclasses import replace
from inspect import Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cfm_check
from cfm_check.cli.session import Json, Out, Seed, deliver
from cfm_check.errors import USER_ERRORS, BadCall, unknown
from cfm_check.loading import load_function
from cfm_check.report import Report

if TYPE_CHECKING:
    from cfm_check.user_code.convention import Convention

app = typer.Typer()
check = typer.Typer(help="Check your own path, sampler, conversion or likelihood.", no_args_is_help=True)
app.add_typer(check, name="check")


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


Function = Annotated[str, typer.Argument(metavar="FILE.py:FUNCTION", show_default=False)]
Framework = Annotated[str, _option("NAME", "numpy, torch or jax.")]
Dtype = Annotated[str, _option("NAME", "float64, float32, float16 or bfloat16.")]
Shape = Annotated[str, _option("N,N,...", "The shape of one sample, such as 3,8,8.")]
Preset = Annotated[str, _option("PRESET", "flow_matching, diffusers or openpi. The options below change it.")]
NoiseAt = Annotated[int | None, _option("0|1", "The end of the clock at which the noise is.")]
TimeScale = Annotated[float | None, _option("T", "t runs from 0 to this.")]
Predicts = Annotated[str | None, _option("NAME", "velocity, noise, data or score.")]
ScheduleName = Annotated[str, _option("NAME", "linear, cosine, vp, or FILE.py:CLASS for your own.")]
SigmaMin = Annotated[float | None, _option("S", "Of the linear schedule.")]
Beta = Annotated[float | None, _option("B", "Of the vp schedule.")]
Prediction = Annotated[str, _option("NAME", "velocity, noise, data or score.")]
Order = Annotated[float | None, _option("P", "Require at least this order of convergence.")]
Stochastic = Annotated[bool, typer.Option("--stochastic", help="The code draws random numbers of its own.")]
Gradient = Annotated[bool, typer.Option("--gradient", help="Check d log p/dx too.")]


def _convention(
    convention: Preset = "flow_matching",
    noise_at: NoiseAt = None,
    time_scale: TimeScale = None,
    predicts: Predicts = None,
    schedule: ScheduleName = "linear",
    sigma_min: SigmaMin = None,
    beta_min: Beta = None,
    beta_max: Beta = None,
) -> "Convention":
    """The preset, changed by the options that name its fields."""
    from cfm_check.user_code.convention import SCHEDULES, Convention

    def given(**values: Any) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value is not None}

    if ":" not in schedule and schedule not in SCHEDULES:
        raise unknown("schedule", schedule, SCHEDULES)
    family = load_function(schedule) if ":" in schedule else type(SCHEDULES[schedule])
    try:
        made = family(**given(sigma_min=sigma_min, beta_min=beta_min, beta_max=beta_max))
    except USER_ERRORS as error:
        raise BadCall(f"cannot make the schedule {schedule}: {error}") from error
    changes = given(noise_at=noise_at, time_scale=time_scale, predicts=predicts)
    return replace(Convention.of(convention), schedule=made, **changes)


def _run(
    checker: Callable[..., Report],
    function: str,
    framework: Framework = "numpy",
    dtype: Dtype = "float64",
    seed: Seed = 0,
    as_json: Json = False,
    out: Out = None,
    **options: Any,
) -> None:
    def measure() -> Report:
        if "shape" in options:
            options["shape"] = _shape(options["shape"])
        if fields := {
            name: options.pop(name) for name in signature(_convention).parameters if name in options
        }:
            options["convention"] = _convention(**fields)
        return checker(load_function(function), framework=framework, dtype=dtype, seed=seed, **options)

    deliver(measure, as_json=as_json, out=out)


def _with_options_of(*sources: Callable[..., Any]) -> Callable[[Any], Any]:
    """Show typer the optional parameters of `sources` in place of a command's `**shared`."""

    def extend(command: Any) -> Any:
        *own, _ = signature(command).parameters.values()
        shared = [
            p for source in sources for p in signature(source).parameters.values() if p.default is not p.empty
        ]
        command.__signature__ = Signature([*own, *shared])
        command.__annotations__ |= {p.name: p.annotation for p in shared}
        return command

    return extend


@check.command()
@_with_options_of(_convention, _run)
def path(function: Function, shape: Shape = "3", **shared: Any) -> None:
    """Check path(t, noise, data) -> (x_t, target)."""
    _run(cfm_check.check_path, function, shape=shape, **shared)


@check.command()
@_with_options_of(_convention, _run)
def sampler(
    function: Function, order: Order = None, stochastic: Stochastic = False, shape: Shape = "3", **shared: Any
) -> None:
    """Check sampler(model, noise, steps) -> samples."""
    _run(cfm_check.check_sampler, function, order=order, stochastic=stochastic, shape=shape, **shared)


@check.command()
@_with_options_of(_convention, _run)
def conversion(
    function: Function,
    source: Prediction = "velocity",
    target: Prediction = "data",
    shape: Shape = "3",
    **shared: Any,
) -> None:
    """Check convert(t, x, value) -> value."""
    _run(cfm_check.check_conversion, function, source=source, target=target, shape=shape, **shared)


@check.command()
@_with_options_of(_convention, _run)
def likelihood(
    function: Function, gradient: Gradient = False, stochastic: Stochastic = False, **shared: Any
) -> None:
    """Check log_density(model, x) -> log p(x)."""
    _run(cfm_check.check_likelihood, function, gradient=gradient, stochastic=stochastic, **shared)


@app.command()
@_with_options_of(_run)
def identify(function: Function, shape: Shape = "3", **shared: Any) -> None:
    """Find the convention that path(t, noise, data) follows."""
    from cfm_check.user_code.identify import identify_report

    _run(identify_report, function, shape=shape, **shared)


def _shape(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(length) for length in text.strip("()[]").replace(",", " ").split())
    except ValueError:
        raise BadCall(f"--shape takes whole numbers, such as 3,8,8; got {text!r}") from None
