"""The commands that check a user's path, sampler, conversion or likelihood."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cfm_check
from cfm_check.cli.session import Json, Out, Seed, deliver
from cfm_check.errors import BadCall, unknown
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
ScheduleName = Annotated[str | None, _option("NAME", "linear, cosine, vp, or FILE.py:CLASS for your own.")]
SigmaMin = Annotated[float | None, _option("S", "Of the linear schedule.")]
Beta = Annotated[float | None, _option("B", "Of the vp schedule.")]
Prediction = Annotated[str, _option("NAME", "velocity, noise, data or score.")]
Order = Annotated[float | None, _option("P", "Require at least this order of convergence.")]
Stochastic = Annotated[bool, typer.Option("--stochastic", help="The code draws random numbers of its own.")]
Gradient = Annotated[bool, typer.Option("--gradient", help="Check d log p/dx too.")]


# Each command hands on its `locals()`, which at that point are its parameters.


@check.command()
def path(
    function: Function,
    convention: Preset = "flow_matching",
    noise_at: NoiseAt = None,
    time_scale: TimeScale = None,
    predicts: Predicts = None,
    schedule: ScheduleName = None,
    sigma_min: SigmaMin = None,
    beta_min: Beta = None,
    beta_max: Beta = None,
    shape: Shape = "3",
    framework: Framework = "numpy",
    dtype: Dtype = "float64",
    seed: Seed = 0,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Check path(t, noise, data) -> (x_t, target)."""
    _run(cfm_check.check_path, **locals())


@check.command()
def sampler(
    function: Function,
    order: Order = None,
    stochastic: Stochastic = False,
    convention: Preset = "flow_matching",
    noise_at: NoiseAt = None,
    time_scale: TimeScale = None,
    predicts: Predicts = None,
    schedule: ScheduleName = None,
    sigma_min: SigmaMin = None,
    beta_min: Beta = None,
    beta_max: Beta = None,
    shape: Shape = "3",
    framework: Framework = "numpy",
    dtype: Dtype = "float64",
    seed: Seed = 0,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Check sampler(model, noise, steps) -> samples."""
    _run(cfm_check.check_sampler, **locals())


@check.command()
def conversion(
    function: Function,
    source: Prediction = "velocity",
    target: Prediction = "data",
    convention: Preset = "flow_matching",
    noise_at: NoiseAt = None,
    time_scale: TimeScale = None,
    schedule: ScheduleName = None,
    sigma_min: SigmaMin = None,
    beta_min: Beta = None,
    beta_max: Beta = None,
    shape: Shape = "3",
    framework: Framework = "numpy",
    dtype: Dtype = "float64",
    seed: Seed = 0,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Check convert(t, x, value) -> value."""
    _run(cfm_check.check_conversion, **locals())


@check.command()
def likelihood(
    function: Function,
    gradient: Gradient = False,
    stochastic: Stochastic = False,
    convention: Preset = "flow_matching",
    noise_at: NoiseAt = None,
    time_scale: TimeScale = None,
    predicts: Predicts = None,
    schedule: ScheduleName = None,
    sigma_min: SigmaMin = None,
    beta_min: Beta = None,
    beta_max: Beta = None,
    framework: Framework = "numpy",
    dtype: Dtype = "float64",
    seed: Seed = 0,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Check log_density(model, x) -> log p(x)."""
    _run(cfm_check.check_likelihood, **locals())


@app.command()
def identify(
    function: Function,
    shape: Shape = "3",
    framework: Framework = "numpy",
    dtype: Dtype = "float64",
    seed: Seed = 0,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Find the convention that path(t, noise, data) follows."""
    options = dict(locals())
    from cfm_check.user_code.identify import identify_report

    _run(identify_report, **options)


def _run(
    checker: Callable[..., Report], function: str, as_json: bool, out: Path | None, **options: Any
) -> None:
    def measure() -> Report:
        if "shape" in options:
            options["shape"] = _shape(options["shape"])
        if "convention" in options:
            options["convention"] = _convention(options)
        return checker(load_function(function), **options)

    deliver(measure, as_json=as_json, out=out)


def _shape(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(length) for length in text.strip("()[]").replace(",", " ").split())
    except ValueError:
        raise BadCall(f"--shape takes whole numbers, such as 3,8,8; got {text!r}") from None


def _convention(options: dict[str, Any]) -> "Convention":
    """The preset, changed by the options that name its fields. Those are taken out of `options`."""
    from dataclasses import replace

    from cfm_check.user_code.convention import SCHEDULES, Convention

    def take(*names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := options.pop(name, None)) is not None}

    preset, parameters = Convention.of(options["convention"]), take("sigma_min", "beta_min", "beta_max")
    name = options.pop("schedule") or "linear"
    if ":" not in name and name not in SCHEDULES:
        raise unknown("schedule", name, SCHEDULES)
    family = load_function(name) if ":" in name else type(SCHEDULES[name])
    try:
        schedule = family(**parameters)
    except (TypeError, ValueError) as error:
        raise BadCall(f"cannot make the schedule {name}: {error}") from error
    return replace(preset, schedule=schedule, **take("noise_at", "time_scale", "predicts"))
