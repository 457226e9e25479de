"""Runs of a user's sampler, and how far their samples are from the exact answer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfm_check.user_code.convention import Convention
from cfm_check.user_code.exact_model import ExactField, ExactModel, call_limit
from cfm_check.user_code.subject import Subject
from cfm_check.user_code.trials.fitting import rms

# Rounding a state or a clock to bfloat16 shows only past some 500 steps. Powers of two would hide it longer.
JUDGED = (300, 1000)
STEPS = (*range(1, 11), 16, 25, 50, 100, *JUDGED)


@dataclass(frozen=True)
class Run:
    steps: int
    samples: np.ndarray
    model: ExactModel

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.samples).all())


class SamplerTrial(ABC):
    """`runs` and `errors` are by step count. Those at `JUDGED` have to be within `limit`."""

    POINTS: int
    measure: str
    limit: float
    noise: np.ndarray
    few: np.ndarray  # enough of the noise for a rough `error`

    def __init__(self, subject: Subject, convention: Convention) -> None:
        self.subject, self.convention = subject, convention
        self.field = ExactField(convention, subject.shape)
        rows = max(5, -(-self.POINTS * self.field.dim // subject.size))
        self.batch = (rows, *subject.shape)
        self.points = rows * subject.size // self.field.dim
        self.runs: dict[int, Run] = {}
        self.errors: dict[int, float] = {}

    @abstractmethod
    def error(self, samples: np.ndarray) -> float: ...

    def record(self, steps: int) -> None:
        self.runs[steps] = run = self.run(steps)
        self.errors[steps] = self.error(run.samples) if run.finite else np.inf

    def run(
        self,
        steps: int,
        *,
        noise: np.ndarray | None = None,
        field: ExactField | None = None,
        max_calls: int | None = None,
        keep: int = 0,
    ) -> Run:
        max_calls = max_calls or call_limit(steps)
        model = ExactModel(field or self.field, max_calls=max_calls, keep=keep)
        noise = self.noise if noise is None else noise
        samples = model.lend(self.subject, noise=noise, steps=steps)
        return Run(steps, self.subject.read("the samples", samples, noise.shape), model)

    @property
    def worst_steps(self) -> int:
        return max(JUDGED, key=self.errors.__getitem__)

    @property
    def telling_steps(self) -> int:
        """The step count at which to watch a sampler that misses the answer."""
        return self.worst_steps if self.runs[self.worst_steps].finite else 4

    def _draw(self, progress: float, count: int) -> np.ndarray:
        return self.subject.framework.rounded(self.field.mixture.sample(progress, count, self.subject.rng))


class FlowTrial(SamplerTrial):
    """Each sample against the point to which the exact flow carries its noise."""

    POINTS = 96
    LIMIT = 0.02  # Euler's method is within a fifth of this at 300 steps
    measure = "mean error over the data's spread"

    def __init__(self, subject: Subject, convention: Convention) -> None:
        super().__init__(subject, convention)
        self.limit = max(self.LIMIT, 4 * subject.framework.eps)
        # A point that starts near the border of two modes may rightly end in either. Those end where the
        # density is low, and are left out beforehand, so that no row of the answer has to be excused.
        noise = self._draw(0, self.POINTS * 5 // 4)
        ends = self.field.mixture.transport(noise)
        safe = np.argsort(self.field.mixture.log_density(1, ends))[-self.POINTS :]
        picks = np.resize(subject.rng.permutation(safe), self.points)
        subject.rng.shuffle(picks)
        self.noise, self.want = noise[picks].reshape(self.batch), ends[picks].reshape(self.batch)
        self.few = self.noise
        self.spread = rms(ends - ends.mean(axis=0))

    def distances(self, samples: np.ndarray, others: np.ndarray) -> np.ndarray:
        """For each point, in units of the data's spread."""
        return np.sqrt(np.mean((samples - others).reshape(-1, self.field.dim) ** 2, axis=1)) / self.spread

    def error(self, samples: np.ndarray) -> float:
        """The mean distance, or a tenth of the largest if a few points stand out."""
        distances = self.distances(samples, self.want)
        return float(max(distances.mean(), distances.max() / 10))

    @cached_property
    def order(self) -> tuple[float, list[int]] | None:
        """The observed order and the step counts behind it, unless too few of them are above the plateau.

        Distances are taken to the sampler's own finest run, so that a fixed offset, such as from a grid that
        stops at 0.999, does not pass for slow convergence.
        """
        if not all(run.finite for run in self.runs.values()):
            return None
        finest = self.runs[STEPS[-1]].samples
        gaps = {steps: abs(run.samples - finest).mean() / self.spread for steps, run in self.runs.items()}
        # The rounding of the model's outputs averages out, as 1/√steps.
        plateau, eps = 5 * gaps[STEPS[-2]], max(self.subject.framework.eps, 1e-12)
        above = [steps for steps in STEPS[1:] if gaps[steps] > max(plateau, eps / (2 * steps**0.5))]
        counts = [steps for steps in above if 4 * steps >= above[-1]]
        if len(counts) < 3:
            return None
        return -float(np.polyfit(np.log(counts), np.log([gaps[steps] for steps in counts]), 1)[0]), counts


class LawTrial(SamplerTrial):
    """The samples' distribution against that of ten times as many exact draws."""

    POINTS = 4000
    measure = "largest Kolmogorov-Smirnov distance"
    # Two samples of these sizes from one law are 0.045 apart with probability 1e-6. The rest is for the bias
    # of finite steps.
    limit = 0.06

    def __init__(self, subject: Subject, convention: Convention) -> None:
        super().__init__(subject, convention)
        self.noise = self._draw(0, self.points).reshape(self.batch)
        self.few = self.noise[: max(5, len(self.noise) // 6)]
        self.draws = self._draw(1, 10 * self.points).reshape(-1, *subject.shape)
        self._exact = {name: np.sort(values) for name, values in self._statistics(self.draws).items()}

    def distances(self, samples: np.ndarray) -> dict[str, float]:
        """By statistic. `scipy.stats` would take half of the check's time to import."""
        distances = {}
        for name, values in self._statistics(samples).items():
            seen, exact = np.sort(values), self._exact[name]
            ranks = np.arange(len(seen) + 1) / len(seen)
            below, up_to = (exact.searchsorted(seen, side) / len(exact) for side in ("left", "right"))
            distances[name] = float(max((below - ranks[:-1]).max(), (ranks[1:] - up_to).max()))
        return distances

    def error(self, samples: np.ndarray) -> float:
        return max(self.distances(samples).values())

    def _statistics(self, samples: np.ndarray) -> dict[str, np.ndarray]:
        points = samples.reshape(-1, self.field.dim)
        statistics = {f"coordinate {i}": points[:, i] for i in range(self.field.dim)}
        statistics["log p"] = self.field.mixture.log_density(1, points)
        for axis in np.flatnonzero(np.array(self.batch) > 1):  # these see noise that is shared along an axis
            statistics[f"differences along axis {axis}"] = np.diff(samples, axis=axis).ravel()
        return statistics
