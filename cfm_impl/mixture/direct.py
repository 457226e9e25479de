"""The posterior over components from the offsets x − α·mean themselves: accurate, at K·d steps a point."""

import math

from cfm_impl.mixture.components import Components
from cfm_impl.mixture.frameworks import Array, Namespace
from cfm_impl.mixture.moment import Moment


class Direct:
    def __init__(self, xp: Namespace, components: Components, moment: Moment, x: Array) -> None:
        self.xp, self.components, self.moment = xp, components, moment
        self.data_variances = components.variances
        self.variances = moment.blur(components.variances)
        self.offsets = moment.offset(x, components.means)
        if components.axes is not None:
            self.offsets = components.axes.mT @ self.offsets
        self.dim = x.shape[0]
        logits = (
            components.log_weights
            - (self.trace(xp.log(self.variances)) + xp.sum(self.offsets**2 / self.variances, axis=1)) / 2
        )
        self.top = xp.max(logits, axis=0)
        odds = xp.exp(logits - self.top)
        self.total = xp.sum(odds, axis=0)
        self.weights = odds / self.total

    def trace(self, diagonal: Array) -> Array:
        return self.xp.sum(diagonal, axis=1) * (self.dim // diagonal.shape[1])

    def each(self, factor: Array, gains: Array) -> Array:
        moved = gains * self.offsets
        if self.components.axes is not None:
            moved = self.components.axes @ moved
        return factor * self.components.means + moved

    def mean(self, values: Array) -> Array:
        return self.xp.sum(self.weights[:, None] * values, axis=0)

    def stretch(self) -> Array:
        m = self.moment
        return (m.alpha * m.alpha_rate * self.data_variances + m.variance_rate / 2) / self.variances

    def velocity(self) -> Array:
        return self.mean(self.each(self.moment.alpha_rate, self.stretch()))

    def score(self) -> Array:
        return self.mean(self.each(0, -1 / self.variances))

    def posterior_mean(self) -> Array:
        return self.mean(self.each(1, self.moment.alpha * self.data_variances / self.variances))

    def log_density(self) -> Array:
        return self.top + self.xp.log(self.total) - self.dim / 2 * math.log(2 * math.pi)

    def divergence(self) -> Array:
        u, s = self.each(self.moment.alpha_rate, self.stretch()), self.each(0, -1 / self.variances)
        return self.xp.sum(
            self.weights
            * (self.trace(self.stretch()) + self.xp.sum((u - self.mean(u)) * (s - self.mean(s)), axis=1)),
            axis=0,
        )
