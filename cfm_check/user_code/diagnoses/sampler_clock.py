"""Why a sampler fails: the times that it tells the model are not those of its state."""

import numpy as np

from cfm_check.frameworks import half_dtype_of
from cfm_check.user_code.diagnoses.table import explains
from cfm_check.user_code.trials.sampler import FlowTrial, SamplerTrial
from cfm_check.user_code.trials.trace import Trace, trace

CLOCK_GAP = 0.01  # of the whole way; the reading of a sound sampler's steps is off by far less


@explains("flow", "law")
def clock_and_steps_disagree(trial: SamplerTrial) -> str | None:
    steps = trial.telling_steps
    if not (path := trace(trial, steps)) or path.reached is None:
        return None
    told, reached, total = path.progress, path.reached[:-1], path.reached[-1]
    gaps = abs(told - reached)
    if gaps.max() <= CLOCK_GAP:
        # At the data's end the velocity can be x itself, so a rescaling reads as one outsized last step.
        if not -CLOCK_GAP < total - reached[-1] < 3 * np.diff(reached).max(initial=0) + CLOCK_GAP:
            return None
        time, verb = trial.convention.time, "stop at" if total < 1 else "run on to"
        cut = f"with {steps} steps, the steps {verb} t = {time(total):.3g}, not at {time(1):g}"
        return cut if abs(total - 1) > CLOCK_GAP else None
    pattern, example = _pattern(path, path.reached), _told_while(path, reached, int(gaps.argmax()), steps)
    return f"{pattern}\n{example}" if pattern else example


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
    rounded = len(set(told)) > 10 and (path.told % 1).any() and half_dtype_of(path.told)
    if not np.ptp(told[-len(told) // 5 :]):
        why = f": it is rounded to {rounded}" if rounded else ""
        return f"the model's clock sticks at {path.told[-1]:.4g}{why}"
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
