"""Why a sampler fails, when its clock is sound: what it adds to the flow, and what its samples show."""

import numpy as np

from cfm_check.user_code.diagnoses.table import explains
from cfm_check.user_code.trials.fitting import regress, rms
from cfm_check.user_code.trials.sampler import FlowTrial, LawTrial
from cfm_check.user_code.trials.trace import trace

KICK_STEPS = 100  # fine enough to read the noise and the drift in each step
LEAST_KICK = 0.04  # a smaller move in such a step may be a wrong drift, and no noise at all


@explains("flow")
def right_but_for_the_last_touch(trial: FlowTrial) -> str | None:
    got, want = trial.runs[trial.worst_steps].samples, trial.want
    if not np.isfinite(got).all():
        return None
    (scale, shift), _ = regress(got.ravel(), want.ravel(), np.ones(1))
    if trial.error((got - shift) / scale) <= min(trial.limit, trial.error(got) / 3):
        plus = f", plus {shift:.2g}" if abs(shift) > 0.02 else ""
        return f"the samples are {scale:.3g} times the exact ones{plus}"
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
    path = trace(trial, KICK_STEPS)
    if not path or len(path.told) != KICK_STEPS or not np.isfinite(path.states).all():
        return None
    kicks = path.extra[:-1][path.states[:-2].std(axis=1) < 3]  # farther out, the drift dwarfs the noise
    rows = kicks.shape[1] // trial.subject.size
    kicks = kicks[:, : rows * trial.subject.size].reshape(len(kicks), rows, *trial.subject.shape)
    for axis in range(1, kicks.ndim):
        if kicks.shape[axis] > 1 and rms(np.diff(kicks, axis=axis)) < 0.7 * rms(kicks) > LEAST_KICK:
            return f"the noise that is added is the same all along axis {axis - 1} of the batch"
    if rms(np.diff(kicks, axis=0)) < 0.7 * rms(kicks) > LEAST_KICK:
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
    pulls, kicks = path.pulls_and_kicks
    needed, given = np.mean(kicks[inner] ** 2, axis=1).sum() / 2, pulls[inner].sum()
    if rms(kicks[inner]) > 0.4:  # these are no small steps of a diffusion
        return None
    if abs(np.cumsum(path.drift_gaps[inner])).max(initial=0) > 0.08:
        return (
            "the drift's multiple of the velocity is not the step between the times told: "
            "the model's clock differs from the steps, or the score is wrongly derived"
        )
    if abs(given - needed) < 0.03 + 0.15 * needed:
        return None
    if needed < 0.1 * abs(given):
        return "the drift has a score term, but almost no noise is added to offset it: noise scales as √dt"
    ratio = given / needed
    if abs(ratio) < 0.15:
        return "noise is added with no score term to offset it: variance g²·dt needs g²/2 times the score"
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
