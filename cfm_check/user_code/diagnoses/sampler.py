"""Why a sampler's answer is wrong, is not finite, or comes too slowly."""

import numpy as np

from cfm_check.user_code.diagnoses.table import explains
from cfm_check.user_code.diagnoses.wording import neighbours, right_if
from cfm_check.user_code.exact_model import ExactField
from cfm_check.user_code.frameworks import SIGNIFICANT_BITS
from cfm_check.user_code.subject import Fault
from cfm_check.user_code.trials.linear import regress, rms
from cfm_check.user_code.trials.sampler import STEPS, FlowTrial, LawTrial, SamplerTrial
from cfm_check.user_code.trials.trace import Trace, trace

RETRY_STEPS = 50
KICK_STEPS = 100  # fine enough to read the noise and the drift in each step
CLOCK_GAP = 0.01  # of the whole way; the reading of a sound sampler's steps is off by far less


def _half_dtype(values: np.ndarray) -> str | None:
    """The half precision that holds all these values, if one does."""
    fractions = np.frexp(values)[0]
    return next(
        (name for name in ("bfloat16", "float16") if not (fractions * 2 ** SIGNIFICANT_BITS[name] % 1).any()),
        None,
    )


def _telling_steps(trial: SamplerTrial) -> int:
    """The step count at which to watch a sampler that misses the answer."""
    return trial.worst_steps if trial.runs[trial.worst_steps].finite else 4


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
    plain = (path := trace(trial, _telling_steps(trial))) and path.reached is not None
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
    if not (path := trace(trial, STEPS[-1])) or not (dtype := _half_dtype(path.states[2:-1])):
        return None
    due = np.diff(path.progress)[:, None] * path.velocity[:-1]
    small = abs(due) < abs(path.states[:-2]) * 2.0 ** -(SIGNIFICANT_BITS[dtype] + 1)
    kept = (path.moves[:-1] * np.sign(due))[small].sum() / abs(due[small]).sum()
    if not (abs(kept) < 0.3 and trial.errors[STEPS[-1]] > 1.2 * min(trial.errors.values())):
        return None
    return f"the error grows with the step count: the state is rounded to {dtype}, and small steps are lost"


@explains("flow", "law")
def clipped(trial: SamplerTrial) -> str | None:
    samples = abs(trial.runs[trial.worst_steps].samples)
    bound = samples.max()
    at_bound = np.mean(samples > bound * (1 - 1e-3))
    return f"the samples are clipped to ±{bound:.3g}" if 0 < bound < 3.5 and 0.05 < at_bound < 0.95 else None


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


@explains("flow", "law")
def clock_and_steps_disagree(trial: SamplerTrial) -> str | None:
    steps = _telling_steps(trial)
    if not (path := trace(trial, steps)) or path.reached is None:
        return None
    told, reached, total = path.progress, path.reached[:-1], path.reached[-1]
    gaps = abs(told - reached)
    if gaps.max() <= CLOCK_GAP:
        # At the data's end the velocity can be x itself, so a rescaling reads as one outsized last step.
        if not -CLOCK_GAP < total - reached[-1] < 3 * np.diff(reached).max(initial=0) + CLOCK_GAP:
            return None
        end = trial.convention.time(total)
        cut = f"the steps {'stop at' if total < 1 else 'run on to'} t = {end:.3g}, not at {trial.convention.time(1):g}"
        return f"with {steps} steps, {cut}" if abs(total - 1) > CLOCK_GAP else None
    return "\n".join(
        filter(
            None, [_pattern(path, path.reached), _told_while(path, path.reached, int(gaps.argmax()), steps)]
        )
    )


def _told_while(path: Trace, reached: np.ndarray, call: int, steps: int) -> str:
    convention = path.field.convention
    state = convention.time(round(reached[call], 4))
    return f"with {steps} steps, the model was told {path.told[call]:.3g} while the state was at {state:.3g}"


def _pattern(path: Trace, with_end: np.ndarray) -> str | None:
    """A name for the way in which the times told differ from the state's."""
    told, reached, total = path.progress, with_end[:-1], with_end[-1]
    convention = path.field.convention

    def fits(first: np.ndarray, second: np.ndarray) -> bool:
        return bool(abs(first - second).max() <= 2 * CLOCK_GAP + 1 / len(told))

    if fits(told, reached / total) and abs(total - 1) > CLOCK_GAP:
        if abs(total + 1) < 0.05:
            return "the steps have the wrong sign: they go against the model's velocity"
        return f"the steps add up to {total:.3g} times the whole way: dt, or the model's output, is scaled"
    if abs(total - 1) > 2 * CLOCK_GAP:
        return f"the steps add up to {total:.3g} times the whole way"
    if fits(told, 1 - reached):
        return "the model's clock runs the wrong way: it is told the data's end while the state is noise"
    if np.ptp(told) == 0:
        return f"the model's clock never moves from {path.told[0]:g}"
    # A few times, or whole numbers, fit a half precision by chance.
    rounded = len(set(told)) > 10 and (path.told % 1).any() and _half_dtype(path.told)
    if not np.ptp(told[-len(told) // 5 :]):
        return f"the model's clock sticks at {path.told[-1]:.4g}" + (
            f": it is rounded to {rounded}" if rounded else ""
        )
    state_times = convention.time(reached)
    scale = path.told @ state_times / (state_times @ state_times)
    if fits(convention.progress(path.told / scale), reached):
        return f"the model is told {scale:.3g} times the state's time"
    shift = np.nanmedian((1 - told) / told * reached / (1 - reached))
    if fits(1 - told, shift * (1 - reached) / (1 + (shift - 1) * (1 - reached))):
        more, less = ("the model's times", "the steps") if shift > 1 else ("the steps", "the model's times")
        return f"{more} are shifted by a factor of {max(shift, 1 / shift):.2g} more than {less}"
    return f"the model's times are rounded to {rounded}" if rounded else None


@explains("flow", "law")
def times_do_not_span_the_way(trial: SamplerTrial) -> str | None:
    """What the times told show by themselves, for a sampler whose steps cannot be read."""
    steps, time = trial.worst_steps, trial.convention.time
    told = np.array(trial.runs[steps].model.times)
    progress = trial.convention.progress(told)
    if (
        len(told) < 20
        or not np.isfinite(told).all()
        or (abs(progress[0]) < 0.1 and 0.85 < progress.max() < 2)
    ):
        return None
    wrong_way = "the model's clock runs the wrong way: " * bool(progress[0] - progress[-1] > 0.5)
    return (
        f"{wrong_way}the model was told times from {told[0]:.4g} to {told[-1]:.4g}, "
        f"but the way from noise to data runs from {time(0):g} to {time(1):g}"
    )


@explains("flow")
def right_but_for_the_last_touch(trial: FlowTrial) -> str | None:
    got, want = trial.runs[trial.worst_steps].samples, trial.want
    if not np.isfinite(got).all():
        return None
    (scale, shift), _ = regress(got.ravel(), want.ravel(), np.ones(1))
    if trial.error((got - shift) / scale) <= min(trial.limit, trial.error(got) / 3):
        return f"the samples are {scale:.3g} times the exact ones" + f", plus {shift:.2g}" * bool(
            abs(shift) > 0.02
        )
    by_row = trial.distances(got, want).reshape(len(got), -1).mean(axis=1)
    wrong = np.flatnonzero(by_row > trial.limit)
    if 0 < len(wrong) <= 2 and np.median(by_row) < trial.limit / 4:
        return f"all rows are right but {' and '.join(map(str, wrong))}, of {len(got)}"
    nearest = [abs(want - row).reshape(len(got), -1).sum(axis=1).argmin() for row in got]
    if len(set(nearest)) > 0.8 * len(got) and trial.error(got[np.argsort(nearest)]) <= trial.limit:
        return "the samples are right, but come in the wrong rows"
    return None


@explains("law")
def noise_shared(trial: LawTrial) -> str | None:
    if not (path := trace(trial, KICK_STEPS)) or not np.isfinite(path.states).all():
        return None
    kicks = path.beyond_velocity[1]
    rows = kicks.shape[1] // trial.subject.size
    kicks = kicks[:, : rows * trial.subject.size].reshape(len(kicks), rows, *trial.subject.shape)
    for axis in range(1, kicks.ndim):
        if kicks.shape[axis] > 1 and rms(np.diff(kicks, axis=axis)) < 0.7 * rms(kicks) > 0.01:
            return f"the noise that is added is the same all along axis {axis - 1} of the batch"
    if len(kicks) and rms(np.diff(kicks, axis=0)) < 0.7 * rms(kicks) > 0.01:
        return "the same noise is added at every step"
    return None


@explains("law")
def noise_and_score_unbalanced(trial: LawTrial) -> str | None:
    """Noise of variance g²·dt keeps the marginals if the drift gains g²/2 times the score."""
    path = trace(trial, KICK_STEPS)
    if not path or len(path.told) != KICK_STEPS or not np.isfinite(path.states).all():
        return None
    # Near the ends a sound step may be too coarse to read, and near the noise the two fields are alike.
    inner = (path.progress > 0.05) & (path.progress < 0.95)
    inner[-1] = False
    pulls, kicks = path.beyond_velocity
    needed, given = np.mean(kicks[inner] ** 2, axis=1).sum() / 2, pulls[inner].sum()
    # Whatever else drives the state shows as a part of the "kicks" that the velocity explains.
    astray = regress(kicks[inner], path.velocity[inner])[0].sum()
    if rms(kicks[inner]) > 0.4:  # these are no small steps of a diffusion
        return None
    if abs(astray) > 0.05 or abs(given - needed) < 0.03 + 0.15 * needed:
        return None
    if needed < 0.1 * abs(given):
        return "the drift has a score term, but almost no noise is added to offset it: noise scales as √dt"
    ratio = given / needed
    if abs(ratio) < 0.15:
        return "noise is added with no score term to offset it: variance g²·dt needs a drift of g²/2 times the score"
    if abs(ratio + 1) < 0.2:
        return "the score term has the wrong sign"
    return f"the score term is {ratio:.2g} times the g²/2 that offsets the noise added, of variance g²·dt"


@explains("law")
def modes_misshapen(trial: LawTrial) -> str | None:
    samples, mixture = trial.runs[trial.worst_steps].samples, trial.field.mixture

    def heaviest(batch: np.ndarray) -> str:
        points = batch.reshape(-1, trial.field.dim)
        mode = points[((points[:, None] - mixture.means) ** 2).sum(axis=2).argmin(axis=1) == 0]
        if len(mode) < 2:
            return "no samples"
        offset, width = np.linalg.norm(mode.mean(axis=0) - mixture.means[0]), rms(mode - mode.mean(axis=0))
        return f"weight {len(mode) / len(points):.2f}, width {width:.2f}, centre off by {offset:.2f}"

    if not np.isfinite(samples).all():
        return None
    return f"the heaviest mode has {heaviest(samples)}; exact draws give {heaviest(trial.draws)}"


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
    if not CLOCK_GAP / 100 < progress < 1 - CLOCK_GAP / 100:
        text += (
            f", the {'noise' if progress < 0.5 else 'data'}'s end of time, where a division by zero is likely"
        )
    elif call == len(path.told):
        text += ", in the last step"
    return text


@explains("order")
def stage_at_the_wrong_time(trial: FlowTrial) -> str | None:
    steps = 25
    if not (path := trace(trial, steps)) or path.reached is None:
        return None
    taken = np.diff(path.reached[:-1])
    slips = abs(taken - np.diff(path.progress)) > 0.15 * abs(taken).max(initial=0)
    if slips.sum() < steps / 3:
        return None
    return f"a stage has the wrong time: {_told_while(path, path.reached, int(slips.argmax()) + 1, steps)}"
