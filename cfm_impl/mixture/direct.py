"""The posterior from the offsets x − α·mean themselves. It keeps every digit, at K·d steps a point."""

from cfm_impl.mixture.components import Components
from cfm_impl.mixture.frameworks import Array, Namespace
from cfm_impl.mixture.moment import Moment
from cfm_impl.mixture.posterior import Posterior


class Direct(Posterior):
    """The weights are taken at `near`, which is x unless x lies very far out."""

    def __init__(self, xp: Namespace, components: Components, moment: Moment, x: Array, near: Array) -> None:
        super().__init__(xp, moment, components.variances)
        self.components, self.dim = components, x.shape[0]
        self.near_offsets = self._along_axes(near)
        self.offsets = self.near_offsets if x is near else self._along_axes(x)

    def logits(self) -> Array:
        distances = (self.near_offsets**2 / self.variances).sum(1)
        return self.components.log_weights - (self._trace(self.xp.log(self.variances)) + distances) / 2

    def shared_logit(self) -> Array:
        return 0

    def average(self, factor: Array, gains: Array) -> Array:
        odds, total = self.odds()
        odds = odds[:, None]  # it goes in first: 0·gain·r is 0, even where gain·r overflows
        return self._affine(odds * factor, odds * gains, self.offsets).sum(0) / total

    def divergence(self) -> Array:
        odds, total = self.odds()
        weights, stretch = odds / total, self.stretch()
        velocities = self._affine(self.moment.alpha_rate, stretch, self.near_offsets)
        scores = self._affine(0, -1 / self.variances, self.near_offsets)
        du, ds = (each - (weights[:, None] * each).sum(0) for each in (velocities, scores))
        return (weights * self._trace(stretch) + (weights[:, None] * du * ds).sum(1)).sum(0)

    def _along_axes(self, x: Array) -> Array:
        offsets, axes = self.moment.offset(x, self.components.means), self.components.axes
        return offsets if axes is None else axes.mT @ offsets

    def _affine(self, factor: Array, gains: Array, offsets: Array) -> Array:
        """factor·mean + gains·r for each component, (K, d, B)."""
        moved, axes = gains * offsets, self.components.axes
        return factor * self.components.means + (moved if axes is None else axes @ moved)

    def _trace(self, diagonal: Array) -> Array:
        return self.dim * diagonal[:, 0] if self.components.axes is None else diagonal.sum(1)
