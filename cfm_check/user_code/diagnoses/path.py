"""Why a path's x_t, or its target, is wrong."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from cfm_check.user_code.convention import PREDICTIONS, Convention
from cfm_check.user_code.diagnoses import rows
from cfm_check.user_code.diagnoses.table import explain, explains
from cfm_check.user_code.diagnoses.wording import differences, factors_seen, right_if, sigma_min_seen
from cfm_check.user_code.subject import Fault, Subject
from cfm_check.user_code.trials.fitting import multiple, rms
from cfm_check.user_code.trials.linear import Comparison
from cfm_check.user_code.trials.path import PathTrial, awkward_batches
from cfm_check.user_code.trials.search import follow

NAMES = ("data", "noise")


def _wanted(convention: Convention) -> str:
    return "dx/dt" if convention.predicts == "velocity" else f"the {convention.predicts}"


@explains("path does not run")
def time_on_another_axis(subject: Subject, convention: Convention) -> str | None:
    """With a batch as large as a dimension, the broadcast that raised goes through."""
    for count in awkward_batches(subject):
        with suppress(Fault):
            if text := explain("batch of a path", PathTrial.of_rows(subject, convention, count)):
                return text
    return None


@explains("path does not run")
def runs_under_another_convention(subject: Subject, convention: Convention) -> str | None:
    trial, whole = follow(subject) or (None, False)
    return (
        right_if(trial.convention, convention) if trial and whole and trial.convention != convention else None
    )


@explains("batch of a path", "x_t", "target")
def times_misplaced(trial: PathTrial) -> str | None:
    if len(trial.arguments["t"]) != len(trial.t):
        trial = PathTrial.of_rows(trial.subject, trial.convention, 11)
    shape = trial.subject.shape
    return rows.misplaced_times(trial.x, shape) or rows.misplaced_times(trial.target, shape)


@explains("batch of a path", "x_t", "target")
def rows_mixed(trial: PathTrial) -> str | None:
    def both(**arguments: np.ndarray) -> np.ndarray:
        return np.stack(trial.call(**arguments)[:2], axis=1)

    if trial.own_noise is not None:  # a coupling may deal out the noise anew, and says so by returning it
        return None
    return rows.depends_on_others(both, trial.arguments, trial.subject.framework.eps)


@explains("x_t")
def results_swapped(trial: PathTrial) -> str | None:
    swapped = trial.x.equals(trial.target.want, slack=4) and trial.target.equals(trial.x.want)
    return "the path returns (target, x_t): swap them" if swapped else None


@explains("x_t")
def x_follows_another_convention(trial: PathTrial) -> str | None:
    declared = trial.convention
    other, whole = follow(trial.subject) or (None, False)
    if other is None or other.convention == declared:
        return None
    found = other.convention
    if whole:
        seen = replace(found, schedule=declared.schedule) == declared and sigma_min_seen(trial.x)
        return f"{seen}: pass {found.as_option()}" if seen else right_if(found, declared)
    if (found := replace(found, predicts=declared.predicts)) == declared:
        return None
    why = explain("target", PathTrial.over(trial.subject, found)) or f"the target is not {_wanted(found)}"
    return f"x_t is right if {differences(found, declared)}; but then {why}"


def _unexplained(result: Comparison) -> tuple[float, float]:
    """The noise that the answer holds, if its data is right: its factor of the noise given, and its RMS."""
    p, q = result.factors(result.coefficients)
    inner = result.finite & ~result.at_end & (abs(q[:, 0]) > 0.2)
    rest = ((result.got - p * result.u) / q)[inner]
    return multiple(rest, result.v[inner]), rms(rest)


@explains("x_t")
def noise_not_returned(trial: PathTrial) -> str | None:
    share, size = _unexplained(trial.x)
    if abs(share) < 0.2 and abs(size - 1) < 0.2:
        return "x_t holds other noise than that given: if the path draws its own, return it as a third value"
    return None


@explains("x_t")
def extra_noise(trial: PathTrial) -> str | None:
    again = trial.call(**trial.arguments)[0]
    jitter, error = rms(again - trial.results[0]) / np.sqrt(2), rms(trial.x.got - trial.x.want)
    if trial.own_noise is None and abs(jitter - error) < 0.2 * error:
        return f"x_t is the schedule's, plus further noise of deviation about {jitter:.2g}"
    return None


@explains("x_t")
def read_at_another_time(trial: PathTrial) -> str | None:
    x, convention, grid = trial.x, trial.convention, np.linspace(0, 1, 4097)
    progress = np.interp(x.seen[0], convention.schedule.alpha(grid), grid)
    alpha, sigma, *_ = convention.coefficients(progress)
    if not x.equals(alpha * x.u + sigma * x.v, slack=2) or abs(progress - x.progress)[x.worst[0], 0] < x.eps:
        return None
    told, used = x.t[x.worst[0], 0], convention.time(progress[x.worst[0], 0])
    return (
        f"the schedule is read at another time: at t = {told:.4g}, x_t is that of t = {used:.4g}"
        + _consistency(trial)
    )


@explains("x_t")
def x_has_other_factors(trial: PathTrial) -> str | None:
    text = factors_seen(trial.x, "x_t", NAMES)
    return text and text + _consistency(trial)


def _consistency(trial: PathTrial) -> str:
    """A further line if, by the trapezoid rule, the target is dx/dt of the path's own x_t."""
    order = np.argsort(trial.t)[3:-3]
    steps = np.diff(trial.t[order]) / trial.convention.time_scale
    factors, rates = (np.hstack(result.seen[:2])[order] for result in (trial.x, trial.target))
    sums = np.cumsum(steps[:, None] * (rates[1:] + rates[:-1]) / 2, axis=0)
    agree = abs(factors[1:] - factors[0] - sums).max() < 0.005
    differs = abs(factors - np.hstack(trial.x.coefficients[:2])[order]).max() > 0.005
    if not (
        agree and differs and np.ptp(factors, axis=0).min() > 0.5 and trial.convention.predicts == "velocity"
    ):
        return ""
    return "\nthe target is dx/dt of this x_t, so it may be another schedule: put it in the Convention"


@explains("target")
def target_is_a_familiar_slip(trial: PathTrial) -> str | None:
    target, data, noise, x = trial.target, trial.data, trial.noise, trial.x.got
    wanted = _wanted(trial.convention)
    if target.equals(-target.want):
        return "the target is −dx/dt" if wanted == "dx/dt" else f"the target is minus {wanted}"
    for predicts in PREDICTIONS:
        found = replace(trial.convention, predicts=predicts)
        if found != trial.convention and trial.target_under(found).holds:
            return f"the target is {_wanted(found)}, not {wanted}: if that is meant, pass {found.as_option()}"
    alpha, sigma, *_ = target.coefficients
    slips = {
        "data − x_t, the way left to go": data - x,
        "x_t − data": x - data,
        "noise − x_t": noise - x,
        "x_t − noise": x - noise,
        "data − noise, as on a straight path with σ_min = 0": data - noise,
        "noise − data, as on a straight path with σ_min = 0 and noise at the end": noise - data,
        "data + noise": data + noise,
        "α·noise − σ·data, the v of diffusion models": alpha * noise - sigma * data,
        "−noise": -noise,
        "−noise/σ²": -noise / sigma**2,
    }
    closest = min(slips, key=lambda text: rms(np.nan_to_num(target.got - slips[text])[~target.at_end]))
    return f"the target is {closest}, and not {wanted}" if target.equals(slips[closest]) else None


@explains("target")
def target_has_another_sigma_min(trial: PathTrial) -> str | None:
    seen = sigma_min_seen(trial.target)
    return seen and f"in the target, but not in x_t, {seen}"


@explains("target")
def target_scaled(trial: PathTrial) -> str | None:
    target = trial.target
    factor = multiple(target.got[~target.at_end], target.want[~target.at_end])
    scaled = factor * target.want
    if not target.equals(scaled, slack=abs(factor)):
        return None
    text = f"the target is {factor:.4g} times {_wanted(trial.convention)}"
    per_t = abs(factor * trial.convention.time_scale - 1) < 0.02 and trial.convention.time_scale != 1
    return text + ": the velocity is per unit of τ in [0, 1], whatever the time scale" * per_t


@explains("target")
def target_from_other_noise(trial: PathTrial) -> str | None:
    share, size = _unexplained(trial.target)
    fresh = abs(share) < 0.2 and abs(size - 1) < 0.2
    return "the target's noise is not the noise in x_t: it is drawn anew" if fresh else None


@explains("target")
def target_wrong_at_an_end(trial: PathTrial) -> str | None:
    target = trial.target
    wrong = ~target.matches(target.want)
    if wrong.any() and (abs(target.progress[wrong] - 0.5) > 0.49).all():
        return "the target is right except next to an end of time, as when a guard stands in for a limit"
    return None


@explains("target")
def target_has_other_factors(trial: PathTrial) -> str | None:
    return factors_seen(trial.target, "the target", NAMES)
