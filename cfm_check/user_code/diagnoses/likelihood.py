"""Why a log density, or its gradient, is wrong."""

import numpy as np

from cfm_check.user_code.convention import neighbours
from cfm_check.user_code.diagnoses.table import explains
from cfm_check.user_code.diagnoses.wording import right_if
from cfm_check.user_code.exact_model import ExactField
from cfm_check.user_code.subject import Fault
from cfm_check.user_code.trials.fitting import multiple, rms
from cfm_check.user_code.trials.likelihood import Estimate, LikelihoodTrial, normal_log_density


def _closest(estimate: Estimate, slips: dict[str, np.ndarray]) -> str | None:
    text = min(slips, key=lambda text: np.nan_to_num(abs(estimate.mean - slips[text]).mean(), nan=np.inf))
    return text if estimate.equals(slips[text]) else None


@explains("log density")
def is_random(trial: LikelihoodTrial) -> str | None:
    if trial.stochastic:
        return None
    draws = np.concatenate([trial.value.draws, trial.estimate(trial.field).draws])
    if np.ptp(draws, axis=0).max() > trial.limit / 10:
        return "the same point gets different answers: if the trace is estimated, pass stochastic=True"
    return None


@explains("log density")
def another_convention(trial: LikelihoodTrial) -> str | None:
    told = np.array(trial.times or [np.nan])
    for other in neighbours(trial.convention, schedule=()):
        progress = other.progress(told)
        if abs(progress[0] - 1) < 0.1 and -1 < progress.min() < 0.3:
            try:
                estimate = trial.estimate(ExactField(other, trial.subject.shape), 2 * len(told) + 500)
            except Fault:
                continue
            if estimate.equals(trial.want):
                wrong_way = "time runs the wrong way; " * (other.noise_at != trial.convention.noise_at)
                return wrong_way + right_if(other, trial.convention)
    return None


@explains("log density")
def time_does_not_run_back(trial: LikelihoodTrial) -> str | None:
    told, time = np.array(trial.times), trial.convention.time
    progress = trial.convention.progress(told)
    if (
        not len(told)
        or not np.isfinite(told).all()
        or (abs(progress[0] - 1) < 0.04 and -1 < progress.min() < 0.06)
    ):
        return None
    wrong_way = "time runs the wrong way: " * bool(progress[-1] - progress[0] > 0.5)
    return (
        f"{wrong_way}the model was told times from {told[0]:.4g} to {told[-1]:.4g}, "
        f"but the way from data back to noise runs from {time(1):g} to {time(0):g}"
    )


@explains("log density")
def familiar_slip(trial: LikelihoodTrial) -> str | None:
    want, prior, change, z = trial.want, trial.prior, trial.change, trial.z
    dim, constant = z.shape[1], np.log(2 * np.pi) / 2
    slips = {
        "the divergence has the wrong sign": prior - change,
        "the divergence is missing": prior,
        "the divergence is averaged over the dimensions, not summed": prior + change / dim,
        "the prior's log density is missing": change,
        "the prior's constant, −(d/2)·log 2π, is missing": want + dim * constant,
        "the prior's constant, −(d/2)·log 2π, lacks its factor d": want + (dim - 1) * constant,
        "the prior's constant, −(d/2)·log 2π, lacks its half": want - dim * constant,
        "the prior's constant, −(d/2)·log 2π, has the wrong sign": want + 2 * dim * constant,
        "the prior's −z²/2 lacks its half": want - (z * z).sum(axis=1) / 2,
        "the prior is averaged over the dimensions, not summed": prior / dim + change,
        "the prior is taken at x, not where the flow ends": normal_log_density(trial.x) + change,
        "the result is −log p": -want,
        "the result is log p per dimension": want / dim,
        "the result is in bits, not nats": want / np.log(2),
        "the result is in bits per dimension": -want / dim / np.log(2),
    }
    for count in range(2, 65):  # the count, times the error of the solver that each probe shares
        if abs(multiple(trial.value.mean - prior, change) - count) < 0.1 * count**0.5:
            why = f", as when {count} probes are summed and not averaged" * trial.stochastic
            slips[f"the divergence is counted {count} times{why}"] = prior + count * change
    return _closest(trial.value, slips)


@explains("log density")
def one_part_off(trial: LikelihoodTrial) -> str | None:
    got, factor = trial.value.mean, multiple(trial.value.mean - trial.prior, trial.change)
    offset = float(np.mean(got - trial.want))
    slips = {
        f"the divergence is {factor:.2g} times what it should be": trial.prior + factor * trial.change,
        f"the result is off by about {offset:.2g} at every point": trial.want + offset,
    }
    # Each has a free number, so it must account for nearly all of the error.
    text = _closest(trial.value, slips)
    left = abs(got - slips[text]).max() if text else np.inf
    return text if left < 0.15 * abs(got - trial.want).max() else None


@explains("log density")
def flow_or_the_rest(trial: LikelihoodTrial) -> str | None:
    if not (path := trial.trace):
        return None
    if rms(path.states[-1] - trial.z.ravel()) < 0.1:
        return "x is carried back to the right noise, so the fault is in the divergence or in the prior"
    if path.reached is None or abs(path.reached[-1] + 1) < 0.1:
        return None
    if abs(path.reached[-1] - 1) < 0.1:
        return "the steps have the wrong sign: the clock runs back, but x moves on along the velocity"
    return f"the steps add up to {-path.reached[-1]:.2g} times the whole way back"


@explains("gradient")
def graph_is_cut(trial: LikelihoodTrial) -> str | None:
    if not trial.gradient.draws.any():
        return "the gradient is zero: the result is detached from x"
    step, dim = 1e-4, trial.x.shape[1]
    moved = trial.mixture.transport(trial.x[:, None] + step * np.eye(dim), 1, 0)
    of_prior = np.einsum(
        "pij,pj->pi", (moved - trial.z[:, None]) / step, prior := trial.mixture.score(0, trial.z)
    )
    slips = {
        "the gradient is the prior's alone, as if the flow did not depend on x: the velocity and "
        "the divergence are detached from the graph": prior,
        "the gradient leaves out the divergence, which is detached from the graph (in torch it needs "
        "create_graph=True)": of_prior,
        "the gradient leaves out the prior: the flow's end is detached from the graph": trial.score
        - of_prior,
    }
    return _closest(trial.gradient, slips)


@explains("gradient")
def value_is_right(trial: LikelihoodTrial) -> str | None:
    if np.isfinite(trial.gradient.draws).all() and trial.value.equals(trial.want):
        return "the value is right, so autograd misses a part of how it depends on x: look for a detach"
    return None
