"""Why a sampler fails: it follows another convention, or something happens to its state."""

import numpy as np

from cfm_check.floats import FORMATS
from cfm_check.frameworks import half_dtype_of
from cfm_check.user_code.convention import neighbours
from cfm_check.user_code.diagnoses.table import explains
from cfm_check.user_code.diagnoses.wording import right_if
from cfm_check.user_code.exact_model import ExactField
from cfm_check.user_code.subject import Fault
from cfm_check.user_code.trials.fitting import multiple, rms
from cfm_check.user_code.trials.sampler import STEPS, FlowTrial, SamplerTrial
from cfm_check.user_code.trials.trace import trace

RETRY_STEPS = 50


@explains("flow", "law")
def noise_returned(trial: SamplerTrial) -> str | None:
    unmoved = all(np.array_equal(run.samples, trial.noise) for run in trial.runs.values())
    return "the samples are the noise, unchanged: no step is kept" if unmoved else None


@explains("flow", "law")
def another_convention(trial: SamplerTrial) -> str | None:
    """The times asked show the clock. What the sampler makes of the model's output is found by trying."""
    declared, first = trial.convention, trial.runs[RETRY_STEPS]
    told = np.array(trial.runs[STEPS[-1]].model.times or [np.nan])
    # A plain ODE solver suits any schedule, and must not be excused by one that is flat where it errs.
    plain = (path := trace(trial, trial.telling_steps)) and path.reached is not None
    for other in neighbours(declared, predicts=(), schedule=()) if plain else neighbours(declared):
        progress = other.progress(told)
        if not (abs(progress[0]) < 0.06 and 0.95 < progress.max() < 2):
            continue
        try:
            field = ExactField(other, trial.subject.shape)
            run = trial.run(RETRY_STEPS, noise=trial.few, field=field, max_calls=2 * first.model.calls + 500)
        except Fault:
            continue
        if run.finite and trial.error(run.samples) <= 2 * trial.limit:
            confirming = type(trial)(trial.subject, other)
            confirming.record(STEPS[-1])
            if confirming.errors[STEPS[-1]] <= trial.limit:
                return right_if(other, declared)
    return None


@explains("flow")
def draws_its_own_noise(trial: FlowTrial) -> str | None:
    alike = np.broadcast_to(trial.noise[0], trial.batch)
    first, second = (trial.run(RETRY_STEPS, noise=alike).samples for _ in range(2))
    if np.median(trial.distances(first, second)) > trial.limit:
        seen = "two runs from the same noise end apart, so the sampler draws noise of its own"
    elif np.median(trial.distances(first[1:], first[:-1])) > 5 * trial.limit:
        seen = "equal rows of noise end apart, as when a sampler draws noise of its own"
    else:
        return None
    return f"{seen}: if that is meant, pass stochastic=True"


@explains("flow", "law")
def state_rounded(trial: SamplerTrial) -> str | None:
    """A state that is merely rounded on its way to the model moves all the same, once small steps add up."""
    if not (path := trace(trial, STEPS[-1])) or not (dtype := half_dtype_of(path.states[2:-1])):
        return None
    due = np.diff(path.progress)[:, None] * path.velocity[:-1]
    small = abs(due) < abs(path.states[:-2]) * 2.0 ** -(FORMATS[dtype].bits + 1)
    kept = (path.moves[:-1] * np.sign(due))[small].sum() / abs(due[small]).sum()
    if not (abs(kept) < 0.3 and trial.errors[STEPS[-1]] > 1.2 * min(trial.errors.values())):
        return None
    return f"the error grows with the step count: the state is rounded to {dtype}, and small steps are lost"


@explains("flow", "law")
def clipped(trial: SamplerTrial) -> str | None:
    samples = trial.runs[trial.worst_steps].samples
    bound = abs(samples).max()
    low, high = (np.mean(sign * samples > bound * (1 - 1e-3)) for sign in (-1, 1))
    return f"the samples are clipped to ±{bound:.3g}" if low and high and low + high > 0.05 else None


@explains("flow", "law")
def state_is_not_what_it_should_be(trial: SamplerTrial) -> str | None:
    if not (path := trace(trial, trial.telling_steps)):
        return None
    first, noise = path.states[0], trial.noise.ravel()[: path.states.shape[1]]
    if len(path.told) > 10 and not path.moves[:-1].any():
        return "the model is handed the same x at every call: the state is never passed on"
    factor = multiple(first, noise)
    if abs(factor - 1) > 0.02 and rms(first - factor * noise) < 0.01:
        return f"at its first call the model is handed {factor:.3g} times the noise"
    return None


@explains("flow", "law")
def one_step_blows_up(trial: SamplerTrial) -> str | None:
    if not (path := trace(trial, steps := trial.worst_steps)):
        return None
    sizes = np.sqrt(np.mean(path.moves**2, axis=1))
    call = int(np.argmax(sizes > 10))
    if not (10 < sizes[call] < np.inf and abs(path.progress[call] - 0.5) > 0.49 and np.median(sizes) < 0.1):
        return None
    return (
        f"with {steps} steps, the state jumps by {sizes[call]:.2g} after the model's call at t = "
        f"{path.told[call]:.6g}: something divides by nearly zero at that end of time"
    )


@explains("not finite")
def where_it_broke(trial: SamplerTrial, steps: int) -> str | None:
    if not (path := trace(trial, steps)):
        return None
    broken = ~np.isfinite(path.states).all(axis=1)
    bad_time = np.append(~np.isfinite(path.told), False)
    call, where = int((broken | bad_time).argmax()), f"with steps={steps}"
    if bad_time[call]:
        return f"{where}, the model was told t = {path.told[call]} at call {call + 1}: the time is not finite"
    if not broken[call]:
        return None
    if call == 0:
        return f"{where}, x is not finite at the model's first call"
    told, progress = path.told[call - 1], path.progress[call - 1]
    text = f"{where}, the state stops being finite after the model's call at t = {told:.6g}"
    if abs(path.states[call - 1]).max() > 100:
        return f"{text}, having grown to {abs(path.states[call - 1]).max():.2g}"
    if not 1e-4 < progress < 1 - 1e-4:
        text += (
            f", the {'noise' if progress < 0.5 else 'data'}'s end of time, where a division by zero is likely"
        )
    elif call == len(path.told):
        text += ", in the last step"
    return text
