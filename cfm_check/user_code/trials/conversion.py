"""One call of a user's conversion."""

from dataclasses import replace
from functools import partial

import numpy as np

from cfm_check.user_code.convention import Coefficients, Convention, Factors
from cfm_check.user_code.subject import Subject
from cfm_check.user_code.trials.linear import Comparison, repeats_for, spread_times
from cfm_check.user_code.trials.path import DATA_DEVIATION, DATA_MEAN

NUDGE = 1e-12  # an end's factors are limits, taken this far inside


def conversion_factors(coefficients: Coefficients, source: str, target: str) -> Factors:
    """The (p, q) with which target = p·x + q·source, by Cramer's rule on the factors of data and noise."""
    x, given, wanted = (coefficients.factors(quantity) for quantity in ("x_t", source, target))
    return _cross(wanted, given) / _cross(x, given), _cross(x, wanted) / _cross(x, given)


def _cross(first: Factors, second: Factors) -> np.ndarray:
    return first[0] * second[1] - first[1] * second[0]


class ConversionTrial:
    """`singular` holds the times that are left out, since the exact answer there is not finite."""

    def __init__(
        self, subject: Subject, convention: Convention, source: str, target: str, rows: int | None = None
    ) -> None:
        self.subject, self.convention, self.source, self.target = subject, convention, source, target
        rounded, repeats = subject.framework.rounded, 1 if rows else repeats_for(subject)
        t = rounded(convention.time(np.linspace(0.2, 0.9, rows) if rows else spread_times(subject, 0, 1)))
        singular = self._is_singular(convention.progress(t))
        self.t, self.singular = t[~singular], np.unique(t[singular])

        # Noise shrinks near the data, as a model's estimate of it does. The score then stays finite.
        exact = convention.coefficients(np.clip(convention.progress(self.t)[:, None], NUDGE, 1 - NUDGE))
        size = (len(self.t), repeats * subject.size)
        data = subject.rng.normal(DATA_MEAN, DATA_DEVIATION, size)
        noise = subject.rng.standard_normal(size) * np.minimum(1, exact.sigma / 0.25)
        x, value = (rounded(p * data + q * noise) for p, q in map(exact.factors, ("x_t", source)))

        shape = (len(self.t) * repeats, *subject.shape)
        self.arguments = {
            "t": np.repeat(self.t, repeats),
            "x": x.reshape(shape),
            "value": value.reshape(shape),
        }
        got = self.call(**self.arguments).reshape(size)
        factors, eps = partial(conversion_factors, source=source, target=target), subject.framework.eps
        self.result = Comparison(
            self.t[:, None], got, x, value, factors, convention, eps, indirect=True, nudge=NUDGE
        )

    def call(self, **arguments: np.ndarray) -> np.ndarray:
        return self.subject.read("the result", self.subject.call(**arguments), arguments["x"].shape)

    def read_as(self, source: str, target: str) -> Comparison:
        """The result, held against another conversion."""
        return replace(self.result, factors=partial(conversion_factors, source=source, target=target))

    @property
    def degenerate(self) -> np.ndarray:
        """The ends at which the answer is only a limit, so that a general formula may meet 0/0 or ∞/∞."""
        p, q = conversion_factors(
            self.convention.coefficients(self.result.progress), self.source, self.target
        )
        return ~np.isfinite(p + q)[:, 0]

    def _is_singular(self, progress: np.ndarray) -> np.ndarray:
        """Where the factors grow without bound towards an end, or are past the dtype's range."""
        near, nearer = (
            np.hypot(*conversion_factors(self.convention.coefficients(inside), self.source, self.target))
            for inside in (np.clip(progress, nudge, 1 - nudge) for nudge in (100 * NUDGE, NUDGE))
        )
        return ~((nearer <= 1.5 * near + 1e-3) & (16 * nearer < self.subject.framework.largest))
