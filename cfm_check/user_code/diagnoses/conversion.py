"""Why a conversion is wrong."""

from contextlib import suppress
from itertools import permutations, product

import numpy as np

from cfm_check.user_code.convention import PREDICTIONS, Convention, neighbours
from cfm_check.user_code.diagnoses import rows
from cfm_check.user_code.diagnoses.table import explain, explains
from cfm_check.user_code.diagnoses.wording import factors_seen, right_if, sigma_min_seen
from cfm_check.user_code.subject import Fault, Subject
from cfm_check.user_code.trials.conversion import ConversionTrial
from cfm_check.user_code.trials.fitting import multiple
from cfm_check.user_code.trials.path import awkward_batches


@explains("conversion does not run")
def time_on_another_axis(subject: Subject, convention: Convention, source: str, target: str) -> str | None:
    """With a batch as large as a dimension, the broadcast that raised goes through."""
    for count in awkward_batches(subject):
        with suppress(Fault):
            trial = ConversionTrial(subject, convention, source, target, count)
            if text := explain("batch of a conversion", trial):
                return text
    return None


@explains("batch of a conversion", "conversion")
def times_misplaced(trial: ConversionTrial) -> str | None:
    if len(trial.arguments["t"]) != len(trial.t):
        trial = ConversionTrial(trial.subject, trial.convention, trial.source, trial.target, 11)
    return rows.misplaced_times(trial.result, trial.subject.shape)


@explains("batch of a conversion", "conversion")
def rows_mixed(trial: ConversionTrial) -> str | None:
    return rows.depends_on_others(trial.call, trial.arguments, trial.subject.framework.eps)


@explains("conversion")
def sign_flipped(trial: ConversionTrial) -> str | None:
    flipped = trial.result.equals(-trial.result.want)
    return f"the result is minus the {trial.target}: its sign is wrong" if flipped else None


@explains("conversion")
def another_sigma_min(trial: ConversionTrial) -> str | None:
    return sigma_min_seen(trial.result)


@explains("conversion")
def power_of_sigma(trial: ConversionTrial) -> str | None:
    result = trial.result
    alpha, sigma, *_ = result.coefficients
    for (name, base), power, sign in product({"σ": sigma, "α": alpha}.items(), (1, -1, 2, -2), (1, -1)):
        factor = base**power
        if result.equals(sign * factor * result.want, slack=np.maximum(factor, 1)):
            by = f"{'times' if power > 0 else 'over'} {name}{'²' * (abs(power) == 2)}"
            minus = "minus " * (sign < 0)
            return f"the result is {minus}the {trial.target} {by}: it has the wrong power of {name}"
    return None


@explains("conversion")
def another_convention(trial: ConversionTrial) -> str | None:
    declared = trial.convention
    for other in neighbours(declared, predicts=()):
        try:
            result = ConversionTrial(trial.subject, other, trial.source, trial.target).result
        except Fault:  # the code may refuse the times of a wrong guess
            continue
        same_family = type(other.schedule) is type(declared.schedule) and other.schedule != declared.schedule
        if not same_family and result.finite[~result.at_end].all() and result.holds:
            clock = "this is the other clock's formula; " * (other.noise_at != declared.noise_at)
            text, also = (
                clock + right_if(other, declared, "it" if clock else "this"),
                another_conversion(trial),
            )
            return f"{text}\nor, under the convention given, {also}" if also else text
    return None


@explains("conversion")
def another_conversion(trial: ConversionTrial) -> str | None:
    if trial.result.equals(trial.result.v) and trial.source != trial.target:
        return f"the {trial.source} is returned as it came"
    for source, target in permutations(PREDICTIONS, 2):
        if (source, target) != (trial.source, trial.target) and trial.read_as(source, target).holds:
            return f"this converts {source} to {target}: pass source={source!r}, target={target!r}"
    return None


@explains("conversion")
def one_term_off(trial: ConversionTrial) -> str | None:
    result = trial.result
    p, q = result.factors(result.coefficients)
    first, second, inner = p * result.u, q * result.v, ~result.at_end
    parts = {
        "the result": (0 * first, result.want),
        f"the term in the {trial.source}": (first, second),
        "the term in x": (second, first),
    }
    for name, (kept, part) in parts.items():
        factor = multiple((result.got - kept)[inner], part[inner])
        values = kept + factor * part
        if result.equals(values, slack=max(1, abs(factor))):
            if abs(factor) < 1e-4 or abs(factor + 1) < 0.02:
                return (
                    f"{name} is {'missing' if kept.any() else 'zero'}"
                    if factor > -0.5
                    else f"{name} has the wrong sign"
                )
            return f"{name} is {factor:.4g} times what it should be"
    return None


@explains("conversion")
def other_factors(trial: ConversionTrial) -> str | None:
    return factors_seen(trial.result, "the result", ("x", trial.source))
