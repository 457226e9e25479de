"""What a sampler did between its calls of the model."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cfm_check.user_code.exact_model import ExactField
from cfm_check.user_code.trials.fitting import regress, rms
from cfm_check.user_code.trials.sampler import SamplerTrial

KEPT = 600_000  # elements, over all the states of a run


@dataclass(frozen=True)
class Trace:
    """`told` holds each call's t. `states` holds each call's x, flat, and then the samples."""

    field: ExactField
    told: np.ndarray
    states: np.ndarray

    @cached_property
    def progress(self) -> np.ndarray:
        """That of the times told."""
        return self.field.convention.progress(self.told)

    @cached_property
    def moves(self) -> np.ndarray:
        return np.diff(self.states, axis=0)

    @cached_property
    def velocity(self) -> np.ndarray:
        return self._exact("velocity")

    @cached_property
    def _score(self) -> np.ndarray:
        return self._exact("score")

    def _exact(self, name: str) -> np.ndarray:
        """The mixture's "velocity" or "score" at each call."""
        points = self.states[:-1].reshape(len(self.told), -1, self.field.dim)
        progress = np.nan_to_num(np.clip(self.progress, self.field.first, self.field.last))
        at_each = np.broadcast_to(progress[:, None], points.shape[:-1])
        return getattr(self.field.mixture, name)(at_each, points).reshape(self.moves.shape)

    @cached_property
    def reached(self) -> np.ndarray | None:
        """Each state's progress: the sum of the steps so far, read from how x moved along the velocity.

        None if it did not move along the velocity, or if the model gave another prediction to convert.
        """
        if self.field.convention.predicts != "velocity" or not np.isfinite(self.states).all():
            return None
        (steps,), astray = regress(self.moves, self.velocity)
        tame = abs(self.states[:-1]).max(axis=1) < 20  # far out, every field is a multiple of x
        if not rms(astray[tame].sum(axis=0)) <= 0.03 * rms(abs(self.moves[tame]).sum(axis=0)):
            return None
        return np.append(0, np.cumsum(steps))

    @cached_property
    def extra(self) -> np.ndarray:
        """What each move adds to velocity·dt."""
        return self.moves - np.diff(self.progress, append=1)[:, None] * self.velocity

    @cached_property
    def pulls_and_kicks(self) -> tuple[np.ndarray, np.ndarray]:
        """`extra` as a multiple of the score, and the rest, which is noise."""
        (pulls,), kicks = regress(self.extra, self._score)
        return pulls, kicks

    @cached_property
    def drift_gaps(self) -> np.ndarray:
        """Each move's multiple of the velocity, beside the score's, less the step in the times told."""
        (steps, _), _ = regress(self.moves, self.velocity, self._score)
        return steps - np.diff(self.progress, append=1)


@lru_cache(maxsize=3)  # one explanation after another asks for the same
def trace(trial: SamplerTrial, steps: int) -> Trace | None:
    """There is no trace if the model is not handed the batch whole."""
    keep = 6 * max(50, KEPT // 6 // max(steps, trial.runs[steps].model.calls))  # a whole number of points
    noise = trial.noise[: max(5, -(-keep // trial.subject.size))]
    run = trial.run(steps, noise=noise, keep=keep)
    size = min(noise.size, keep)
    states = [state[:size] for state in (*run.model.states, run.samples.ravel())]
    if not run.model.times or len(run.model.states) != len(run.model.times):
        return None
    return Trace(trial.field, np.array(run.model.times), np.array(states))
