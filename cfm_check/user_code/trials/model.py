"""A trained model, at draws from the path that it was trained on."""

from functools import cached_property

import numpy as np

from cfm_check.user_code.convention import Convention
from cfm_check.user_code.exact_model import predict
from cfm_check.user_code.subject import Subject
from cfm_check.user_code.trials.fitting import rms
from cfm_impl.mixture import MixturePath

BINS = 10
ELEMENTS, LEAST_ROWS, BATCH = 2**15, 1000, 2048


class ModelTrial:
    """`progress` is uniform, one draw from each stratum. `target` is what the training loss compares with."""

    def __init__(self, subject: Subject, convention: Convention, mixture: MixturePath) -> None:
        self.subject, self.convention, self.mixture = subject, convention, mixture
        rows, rng, framework = max(LEAST_ROWS, ELEMENTS // mixture.dim), subject.rng, subject.framework
        progress = convention.progress(
            framework.rounded(convention.time((np.arange(rows) + rng.random(rows)) / rows))
        )
        self.progress = rng.permutation(
            progress[(progress > 0) & (progress < 1)]
        )  # at an end, points have no field

        straight = MixturePath(
            mixture.means, mixture.scales, mixture.weights, covariances=mixture.covariances
        )
        data = straight.sample(1, len(self.progress), rng)
        noise = rng.standard_normal(data.shape)
        factors = convention.coefficients(self.progress[:, None]).factors
        x, self.target = (p * data + q * noise for p, q in map(factors, ("x_t", convention.predicts)))
        self.x = framework.rounded(x).reshape(-1, mixture.dim)

    @cached_property
    def got(self) -> np.ndarray:
        return self.answers(self.convention)

    @cached_property
    def want(self) -> np.ndarray:
        return self.exact(self.convention)

    def answers(self, convention: Convention, rows: int | None = None) -> np.ndarray:
        """The model's output at the first rows, when it is told the time by that convention."""
        t, x = convention.time(self.progress[:rows]), self.x[:rows].reshape(-1, *self.subject.shape)
        batches = [(t[i : i + BATCH], x[i : i + BATCH]) for i in range(0, len(x), BATCH)]
        outputs = [self.subject.read("the output", self.subject.call(t=t, x=x), x.shape) for t, x in batches]
        return np.concatenate(outputs).reshape(len(x), -1)

    def exact(self, convention: Convention, rows: int | None = None) -> np.ndarray:
        return predict(self.mixture, convention, self.progress[:rows], self.x[:rows])


def relative_error(got: np.ndarray, want: np.ndarray) -> float:
    return float(np.divide(rms(got - want), rms(want))) if (got != want).any() else 0.0
