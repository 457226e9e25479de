"""The model that samplers and likelihoods are handed: the exact field of a mixture, in their convention."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from cfm_check import frameworks
from cfm_check.user_code.convention import Convention
from cfm_check.user_code.subject import Fault, Subject
from cfm_impl.mixture import MixturePath
from cfm_impl.mixture.frameworks import Array, like, namespace

# No symmetry can hide a sign or a swap, and every mode has some width, so the field is smooth at both ends.
MEANS = np.array([[2.0, 1.2, 1.6], [-1.5, -0.8, -0.3], [0.4, -1.6, -1.2]])
SCALES = (0.4, 0.7, 0.5)
WEIGHTS = (0.55, 0.3, 0.15)

CALLS_AT_LEAST, CALLS_PER_STEP = 10_000, 100
LEAST_SHARE = 1 / 16  # a call on part of the batch counts in proportion, but for no less than this


def predict(mixture: MixturePath, convention: Convention, progress: Array, x: Array) -> Array:
    """What a perfect model returns."""
    if convention.predicts == "velocity":
        return convention.direction * mixture.velocity(progress, x)
    if convention.predicts == "data":
        return mixture.posterior_mean(progress, x)
    score = mixture.score(progress, x)
    return score if convention.predicts == "score" else -(mixture.schedule.sigma(progress) * score.T).T


class ExactField:
    """A sample of any shape is a run of independent points, each from one mixture in up to three dimensions.

    An image is then as smooth a problem as a short vector, and gives many points for a test of distribution.
    """

    def __init__(self, convention: Convention, shape: tuple[int, ...]) -> None:
        self.convention, self.shape, self.size = convention, shape, math.prod(shape)
        self.dim = next(dim for dim in (3, 2, 1) if self.size % dim == 0)
        self.mixture = MixturePath(MEANS[:, : self.dim], SCALES, WEIGHTS, convention.schedule)
        # A user's schedule may have a rate that is infinite, or 0·∞, at an end. The field stops just short.
        at_ends = self.mixture.velocity(np.array([0.0, 1.0]), np.ones((2, self.dim)))
        self.first, self.last = np.where(np.isfinite(at_ends[:, 0]), [0, 1], [1e-6, 1 - 1e-6]).tolist()

    def __call__(self, t: Array, x: Array) -> Array:
        return (self._compiled if frameworks.is_jax(x) else self._evaluate)(t, x)

    @cached_property
    def _compiled(self) -> Callable[..., Array]:
        return frameworks.compiled(self._evaluate)

    def _evaluate(self, t: Array, x: Array) -> Array:
        xp, rows = namespace(x), math.prod(x.shape) // self.size
        points = frameworks.widened(x, x).reshape(rows * self.size // self.dim, self.dim)
        progress = self.convention.progress(frameworks.widened(t, x))
        if math.prod(progress.shape) == 1:
            progress = progress.reshape(())
        else:
            progress = xp.broadcast_to(progress.reshape(rows, 1), (rows, self.size // self.dim)).reshape(-1)
        # Past an end the field stays as it is there. Unlike `clip`, this keeps d/dt at the end itself.
        inside = xp.where(
            progress >= self.first, xp.where(progress <= self.last, progress, self.last), self.first
        )
        prediction = predict(self.mixture, self.convention, inside, points)
        return like((prediction + 0 * progress[..., None]).reshape(x.shape), x)  # a NaN in t gives NaN


def call_limit(steps: int) -> int:
    return CALLS_AT_LEAST + CALLS_PER_STEP * steps


class _Stop(BaseException):
    """Passes through the user's `except Exception`."""


class ExactModel:
    """The field as the user's code meets it, for one run: it checks, counts and remembers its calls."""

    def __init__(self, field: ExactField, *, max_calls: int, keep: int = 0) -> None:
        self._field, self._max_calls, self._keep = field, max_calls, keep
        self._spent, self._batch_elements = 0.0, 1
        self._complaint: str | None = None
        self.calls = 0
        self.times: list[float] = []  # of each call's first row
        self.states: list[np.ndarray] = []  # the first `keep` elements of x, if it is the whole batch

    def __call__(self, t: Array, x: Array, *more: Any, **named: Any) -> Array:
        if more or named:
            self._stop("model was called with more than (t, x): wrap it in a function that drops the rest")
        x = x if hasattr(x, "shape") else np.asarray(x)
        t = t if hasattr(t, "shape") else np.asarray(t)
        if not self._accepts(t, x):
            swapped = "model was called as (x, t): call it as model(t, x), or by name"
            wrong = (
                f"model was called with t of shape {tuple(t.shape)} and x of shape {tuple(x.shape)}: "
                f"x must hold samples of shape {self._field.shape}, and t a scalar or one time per row"
            )
            self._stop(swapped if self._accepts(x, t) else wrong)
        size = math.prod(x.shape)
        share = min(max(size / self._batch_elements, LEAST_SHARE), 1)
        seen = (t, x) if self._keep and size >= self._batch_elements else (t,)
        frameworks.observe(partial(self._note, share), *seen, beside=x)
        return self._field(t, x)

    def lend(self, subject: Subject, code: Callable[..., Any] | None = None, /, **arguments: Any) -> Any:
        """Call the user's code with this model first, then a batch and any other arguments."""
        batch = next(iter(arguments.values()))
        self._batch_elements = batch.size

        def to_the_end(*given: Any) -> Any:
            result = (subject.code if code is None else code)(*given)
            frameworks.finish_observing(given[1])
            return result

        try:
            result = subject.call(to_the_end, model=self, **arguments)
        except (_Stop, Fault):  # compiled JAX code turns our `_Stop` into an error of its own
            if not self._complaint:
                raise
        if self._complaint:
            raise Fault(self._complaint)
        return result

    def _accepts(self, t: Array, x: Array) -> bool:
        shape, size = self._field.shape, self._field.size
        whole = tuple(x.shape)[len(x.shape) - len(shape) :] == shape or tuple(x.shape[1:]) == (size,)
        rows = math.prod(x.shape) // size
        return whole and (math.prod(t.shape) == 1 or math.prod(t.shape) == rows)

    def _note(self, share: float, t: np.ndarray, x: np.ndarray | None = None) -> None:
        self.calls += 1
        self._spent += share
        self.times += t.ravel()[:1].tolist()
        if x is not None:
            self.states.append(x.ravel()[: self._keep].copy())
        if self._spent > self._max_calls:
            last = f", the last at t = {self.times[-1]:.6g}" if self.times else ""
            self._stop(f"stopped at the limit of {self._max_calls:,} calls of the model{last}")

    def _stop(self, complaint: str) -> None:
        self._complaint = complaint
        raise _Stop(complaint)
