"""One call of a user's path."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from cfm_check.user_code.convention import Convention
from cfm_check.user_code.subject import Fault, Subject
from cfm_check.user_code.trials.linear import Comparison, repeats_for, spread_times

DATA_MEAN, DATA_DEVIATION = 1.0, 2.0  # unlike the noise, so that neither can stand in for the other


class PathTrial:
    """`t` holds the distinct times. The other arrays have one row for each, with all its samples in it."""

    def __init__(
        self, subject: Subject, convention: Convention, progress: np.ndarray, repeats: int = 1
    ) -> None:
        self.subject, self.convention = subject, convention
        rounded, shape = subject.framework.rounded, (repeats * len(progress), *subject.shape)
        self.t = rounded(convention.time(progress))
        noise = rounded(subject.rng.standard_normal(shape))
        data = rounded(subject.rng.normal(DATA_MEAN, DATA_DEVIATION, shape))
        self.arguments = {"t": np.tile(self.t, repeats), "noise": noise, "data": data}
        self.results = self.call(**self.arguments)

        def by_time(batch: np.ndarray) -> np.ndarray:
            return batch.reshape(repeats, len(progress), -1).swapaxes(0, 1).reshape(len(progress), -1)

        x, target, *own = self.results
        self.own_noise = own[0] if own and not np.array_equal(own[0], noise) else None
        self.data, self.noise = by_time(data), by_time(own[0] if own else noise)
        eps = subject.framework.eps
        self.x = Comparison(
            self.t[:, None], by_time(x), self.data, self.noise, lambda c: c.factors("x_t"), convention, eps
        )
        self._target = by_time(target)

    @classmethod
    def over(cls, subject: Subject, convention: Convention, *, ends: bool = True) -> "PathTrial":
        """At times all along the way, less those at which the exact target is past the dtype's range."""
        progress = spread_times(subject, *([0, 1e-3, 1 - 1e-3, 1] if ends else []))
        seen = convention.progress(subject.framework.rounded(convention.time(progress)))
        p, q = convention.coefficients(seen).factors(convention.predicts)
        return cls(
            subject,
            convention,
            progress[8 * (abs(p) + abs(q)) < subject.framework.largest],
            repeats_for(subject),
        )

    @classmethod
    def of_rows(cls, subject: Subject, convention: Convention, rows: int) -> "PathTrial":
        """With exactly that many rows, each at a time of its own."""
        return cls(subject, convention, subject.rng.permutation(np.linspace(0.2, 0.9, rows)))

    @cached_property
    def target(self) -> Comparison:
        return self.target_under(self.convention)

    def target_under(self, convention: Convention) -> Comparison:
        return replace(
            self.x,
            got=self._target,
            factors=lambda c: c.factors(convention.predicts),
            convention=convention,
            indirect=True,
        )

    def call(self, **arguments: np.ndarray) -> list[np.ndarray]:
        results = self.subject.call(**arguments)
        if not isinstance(results, tuple | list) or len(results) not in (2, 3):
            got = f"{len(results)} values" if isinstance(results, tuple | list) else type(results).__name__
            raise Fault(f"a path must return (x_t, target), or (x_t, target, noise), got {got}")
        names, shape = ("x_t", "the target", "the noise"), arguments["data"].shape
        return [self.subject.read(name, value, shape) for name, value in zip(names, results, strict=False)]


def awkward_batches(subject: Subject) -> list[int]:
    """Batch sizes at which a wrong broadcast raises nothing: each dimension of a sample, and 1."""
    return sorted({rows for rows in (1, *subject.shape) if rows * subject.size <= 2**22}, reverse=True)
