"""A user's log density, or its gradient, at points of the data's law."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cfm_check.user_code.convention import Convention
from cfm_check.user_code.exact_model import ExactField, ExactModel
from cfm_check.user_code.subject import Fault, Subject
from cfm_check.user_code.trials.trace import Trace

POINTS = 8
COPIES = 512  # of each point in the batch, for a stochastic estimate
CALLS = 24  # of the user's code, if it draws one probe for the whole batch
STANDARD_ERRORS = 5
LIMIT = 0.15  # in nats; for the gradient, of the score's RMS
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
        """What chance can explain, at each point and in the mean over the points."""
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

        draws = self._draws(self.field, differentiated, self.subject.shape, MAX_CALLS)
        return Estimate(draws, self.limit * float(np.sqrt(np.mean(self.score**2))), self.stochastic)

    @cached_property
    def trace(self) -> Trace | None:
        """Of one more call. There is none if the model is not handed the batch whole."""
        model = ExactModel(self.field, max_calls=MAX_CALLS, keep=self.x.size)
        model.lend(self.subject, x=self.x)
        if len(model.states) != len(model.times) or {len(state) for state in model.states} != {self.x.size}:
            return None
        return Trace(self.field, np.array(model.times), np.array([*model.states, model.states[-1]]))

    def estimate(self, field: ExactField, max_calls: int = MAX_CALLS) -> Estimate:
        return Estimate(self._draws(field, self.subject.code, (), max_calls), self.limit, self.stochastic)

    def _draws(
        self, field: ExactField, code: Callable[..., Any], shape: tuple[int, ...], max_calls: int
    ) -> np.ndarray:
        def answers(copies: int) -> np.ndarray:
            model, batch = ExactModel(field, max_calls=max_calls), np.tile(self.x, (copies, 1))
            result = model.lend(self.subject, code, x=batch)
            if not model.calls:
                raise Fault("the likelihood never called the model")
            self.times = self.times or model.times
            return self.subject.read("the log density", result, (len(batch), *shape)).reshape(
                copies, POINTS, *shape
            )

        draws = answers(COPIES if self.stochastic else 2)
        if self.stochastic and np.allclose(
            draws, draws[0]
        ):  # copies share a probe: only a new call draws anew
            draws = np.concatenate([draws[:1], answers(1)])
            if not np.allclose(draws[0], draws[1]):
                draws = np.concatenate([draws, *(answers(1) for _ in range(CALLS - 2))])
        return draws
