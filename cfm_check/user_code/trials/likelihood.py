"""A user's log density, or its gradient, at points of the data's law."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cfm_check.user_code.convention import Convention
from cfm_check.user_code.exact_model import ExactField, ExactModel
from cfm_check.user_code.subject import Fault, Subject
from cfm_check.user_code.trials.fitting import rms
from cfm_check.user_code.trials.trace import Trace

POINTS = 8
COPIES = 512  # of each point in the batch, for a stochastic estimate
CALLS = 24  # of the user's code, if it draws one probe for the whole batch
STANDARD_ERRORS = 5
LIMIT = 0.15  # nats; 100 Euler steps are within about half of this
GRADIENT_LIMIT = 0.3  # of the score's RMS, likewise
MAX_CALLS = 50_000  # of the model


@dataclass(frozen=True)
class Estimate:
    """`draws` has one row for each independent answer. `limit` is the error allowed beyond their noise."""

    draws: np.ndarray
    limit: float
    stochastic: bool

    @cached_property
    def mean(self) -> np.ndarray:
        return self.draws.mean(axis=0)

    @cached_property
    def noise(self) -> np.ndarray:
        """What chance can explain, at each point and, last, in the mean over the points."""
        flat = self.draws.reshape(len(self.draws), -1)
        both = np.column_stack([flat, flat.mean(axis=1)])
        return self.stochastic * STANDARD_ERRORS * both.std(axis=0, ddof=1) / np.sqrt(len(both))

    def error(self, values: np.ndarray) -> float:
        """The largest distance from `values`, less what chance can explain."""
        gaps = self.mean - values
        if not self.stochastic:
            return float(abs(self.draws - values).max())
        return float(np.maximum(abs(np.append(gaps, gaps.mean())) - self.noise, 0).max())

    def equals(self, values: np.ndarray) -> bool:
        return self.error(values) <= self.limit


def normal_log_density(z: np.ndarray) -> np.ndarray:
    return -(z * z + np.log(2 * np.pi)).sum(axis=1) / 2


class LikelihoodTrial:
    """The exact log density is `want` = `prior` + `change`: at the flow's start `z`, and along the way."""

    def __init__(self, subject: Subject, convention: Convention, stochastic: bool) -> None:
        self.subject, self.convention, self.stochastic = subject, convention, stochastic
        self.field = ExactField(convention, subject.shape)
        self.mixture = self.field.mixture
        # From the densest point down, short of the far tails, where a sound solver's error is largest.
        draws = subject.framework.rounded(self.mixture.sample(1, 20 * POINTS, subject.rng))
        self.x = draws[np.argsort(-self.mixture.log_density(1, draws))[: 16 * POINTS : 16]]
        self.want, self.score = self.mixture.log_density(1, self.x), self.mixture.score(1, self.x)
        self.z = self.mixture.transport(self.x, 1, 0)
        self.prior = self.mixture.log_density(0, self.z)
        self.change = self.want - self.prior
        # A schedule that does not start from pure noise leaves a gap that no user's prior can close.
        gap = abs(self.prior - normal_log_density(self.z)).max()
        self.limit = float(LIMIT + gap + 4 * subject.framework.eps * abs(self.want).max())
        self.times: list[float] = []

    @cached_property
    def value(self) -> Estimate:
        return self.estimate(self.field)

    @cached_property
    def gradient(self) -> Estimate:
        def differentiated(model: ExactModel, x: Any) -> Any:
            return self.subject.framework.gradient(lambda y: self.subject.code(model, y), x)

        limit = GRADIENT_LIMIT * self.limit / LIMIT * rms(self.score)
        return self._estimate(self.field, differentiated, self.score, limit, MAX_CALLS)

    @cached_property
    def trace(self) -> Trace | None:
        """Of one more call. There is none if the model is not handed the batch whole."""
        model = ExactModel(self.field, max_calls=MAX_CALLS, keep=self.x.size)
        model.lend(self.subject, x=self.x)
        if not model.times or len(model.states) != len(model.times):
            return None
        return Trace(self.field, np.array(model.times), np.array([*model.states, model.states[-1]]))

    def estimate(self, field: ExactField, max_calls: int = MAX_CALLS) -> Estimate:
        return self._estimate(field, self.subject.code, self.want, self.limit, max_calls)

    def _estimate(
        self, field: ExactField, code: Callable[..., Any], want: np.ndarray, limit: float, max_calls: int
    ) -> Estimate:
        def answers(copies: int) -> np.ndarray:
            model, batch = ExactModel(field, max_calls=max_calls), np.tile(self.x, (copies, 1))
            result = model.lend(self.subject, code, x=batch)
            if not model.calls:
                raise Fault("the likelihood never called the model")
            self.times = self.times or model.times
            shape = (len(batch), *want.shape[1:])
            return self.subject.read("the log density", result, shape).reshape(copies, *want.shape)

        draws = answers(COPIES if self.stochastic else 2)
        # Copies that agree may share one probe, which only another call draws anew.
        if self.stochastic and np.ptp(draws, axis=0).max() < limit / 100 and abs(draws - want).max() > limit:
            draws = draws[:1]
            while len(draws) < (CALLS if np.ptp(draws, axis=0).max() > limit / 100 else CALLS // 3):
                draws = np.concatenate([draws, answers(1)])
        return Estimate(draws, limit, self.stochastic)
