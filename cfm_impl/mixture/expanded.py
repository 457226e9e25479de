"""The posterior over round components by matrix products, from ‖y − αm‖² = ‖y‖² − 2α·y·m + α²‖m‖².

m is a mean and y a point, both measured from the data's centre. The three terms cancel where they are
large beside the variance, so this serves only where `is_accurate` says so.
"""

import math
from typing import NamedTuple

import numpy as np

from cfm_impl.mixture.components import Components
from cfm_impl.mixture.frameworks import Array, Namespace, exp_from_top
from cfm_impl.mixture.moment import Moment
from cfm_impl.mixture.posterior import Posterior

# Below this d, blocks are laid out so that inner loops run along the points, and from it on along x.
NARROW = 16
MODERATE = 250  # logits of this size need no shift, which saves three passes over them


class Table(NamedTuple):
    """What the expansion needs of the components."""

    centre: Array | None  # (d, 1); None if the origin does about as well, which saves a copy of the data
    means: Array  # (K, d), from the centre
    squares: Array  # ‖m‖², (K, 1)
    log_weights: Array  # (K, 1)
    variances: Array  # (K, 1), or a scalar if they are all alike

    @classmethod
    def of(cls, components: Components) -> "Table":
        means, variances = components.means[..., 0], components.variances[:, 0]
        centre, squares = means.mean(axis=0), np.vecdot(means, means)
        far = 2 * (centre @ centre) > squares.mean()  # so centring at least halves the mean square
        if far:
            means = means - centre
            squares = np.vecdot(means, means)
        return cls(
            centre[:, None] if far else None,
            means,
            squares[:, None],
            components.log_weights,
            variances if len(variances) > 1 else variances[0, 0],
        )

    def centred(self, moment: Moment, x: Array) -> Array:
        return x if self.centre is None else moment.offset(x, self.centre)


def is_accurate(field: str, moment: Moment, variance: Array, dim: int, eps: float, square: Array) -> Array:
    """Whether the expansion keeps a field within the moment's tolerance, where ‖αm‖² or ‖y‖² is `square`.

    A logit errs by about eps·square/variance. That shifts weight between components within a few widths of
    the point, so the velocity and the mean err by as much, against a norm that grows as √d. The score and
    the divergence have one more factor 1/width. float32 is held to 256 eps.
    """
    error = eps * square / variance
    if field in ("score", "divergence"):
        error = error * (1 + variance**-0.5)
    norm = math.sqrt(dim) if field in ("velocity", "posterior_mean") else 1
    return error <= norm * (moment.tolerance / 4 + 256 * eps)


class Expanded(Posterior):
    """The weights are taken at `near`, which is x unless x lies very far out."""

    def __init__(self, xp: Namespace, table: Table, moment: Moment, x: Array, near: Array) -> None:
        super().__init__(xp, moment, table.variances)
        self.table, self.dim, self.alike = table, x.shape[0], table.variances.ndim == 0
        self.near = table.centred(moment, near)
        self.y = self.near if x is near else table.centred(moment, x)

    def logits(self) -> Array:
        table, alpha = self.table, self.moment.alpha
        gain = alpha / self.variances
        if self.alike:
            logits = table.means @ (gain * self.near)
        else:
            logits = gain * (table.means @ self.near) + self._logit_at_centre()
        logits += table.log_weights - (alpha * gain / 2) * table.squares
        return logits

    def exponentials(self) -> tuple[Array, Array]:
        logits = self.logits()
        if self.xp is np and logits.min(initial=0) > -MODERATE and logits.max(initial=0) < MODERATE:
            return np.exp(logits, out=logits), 0
        return exp_from_top(self.xp, logits)

    def shared_logit(self) -> Array:
        return self._logit_at_centre() if self.alike else 0

    def average(self, factor: Array, gains: Array) -> Array:
        odds = self.odds()
        result = self._mean_times(factor - self.moment.alpha * gains, *odds)
        result = result + self._expect(gains, *odds) * self.y
        return result if self.table.centre is None else result + factor * self.table.centre

    def divergence(self) -> Array:
        # u_k = a·y + b·m and s_k = −p·y + αp·m. Taking a and p from their means leaves no ‖y‖² to cancel.
        odds, alpha, y = self.odds(), self.moment.alpha, self.near
        a, p = self.stretch(), 1 / self.variances
        b, mean_a = self.moment.alpha_rate - alpha * a, self._expect(a, *odds)
        square = (odds[0] * (b * p * self.table.squares)).sum(0) / odds[1]
        if self.alike:
            return self.dim * a + alpha * (square - b * p * (self._mean_times(1, *odds) ** 2).sum(0))
        spread = square - (self._mean_times(b, *odds) * self._mean_times(p, *odds)).sum(0)
        da, dp = a - mean_a, p - self._expect(p, *odds)
        along_y = self._mean_times(alpha * p * da - b * dp, *odds) - self._expect(da * dp, *odds) * y
        return self.dim * mean_a + alpha * spread + (along_y * y).sum(0)

    def _logit_at_centre(self) -> Array:
        """The logit of a component whose mean is the centre."""
        return (self.near**2).sum(0) * (-0.5 / self.variances) - self.dim / 2 * self.xp.log(self.variances)

    def _expect(self, values: Array, odds: Array, total: Array) -> Array:
        return values if self.alike else (values * odds).sum(0) / total

    def _mean_times(self, values: Array, odds: Array, total: Array) -> Array:
        """E[values·m]."""
        odds, scale = (odds, values / total) if self.alike else (values * odds, 1 / total)
        means = self.table.means
        return scale * (means.T @ odds if self.dim < NARROW else (odds.T @ means).T)
