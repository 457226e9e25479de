"""`MixturePath`: the public methods, and the checks of their arguments."""

from __future__ import annotations

from numbers import Integral

import numpy as np

from cfm_impl.mixture import components, frameworks
from cfm_impl.mixture.fields import Fields
from cfm_impl.mixture.frameworks import Array, all_true, like, namespace, to_numpy
from cfm_impl.mixture.moment import Moment
from cfm_impl.mixture.schedules import Linear, Schedule
from cfm_impl.mixture.transport import transport

_STRAIGHT = Linear()


class MixturePath:
    """The exact path x_t = α(t)·data + σ(t)·noise to a mixture of Gaussians.

    `means` is (K, d), or a flat list of K points on a line. `scales` is a standard deviation, one or K of
    them, by default 0; `covariances`, (K, d, d), can stand in its place. `weights` need not sum to 1.

    In the five fields `x` is (..., d), in numpy, torch or JAX, and the result is of its kind, dtype and
    device. `t` is a scalar in [0, 1], or one for each point.

    >>> path = MixturePath([[2.0, 1.0], [-1.0, 0.0]], scales=0.25, weights=[3, 1])
    >>> path.velocity(0.0, [0.0, 0.0])
    array([1.25, 0.75])
    """

    def __init__(
        self,
        means: Array,
        scales: Array | None = None,
        weights: Array | None = None,
        schedule: Schedule = _STRAIGHT,
        *,
        covariances: Array | None = None,
    ) -> None:
        if isinstance(schedule, type) or not isinstance(schedule, Schedule):
            raise TypeError(f"schedule must be a Schedule, such as Linear() or Cosine(), got {schedule!r}")
        if scales is not None and covariances is not None:
            raise ValueError("give scales or covariances, not both")
        self.schedule = schedule
        self.means = components.checked_means(means)
        count, self.dim = self.means.shape
        self.weights = components.checked_weights(weights, count)
        self.scales = self.covariances = None

        used = slice(None) if self.weights.all() else self.weights > 0  # a slice copies nothing
        if covariances is None:
            self.scales = components.checked_scales(0 if scales is None else scales, count)
            parts = components.round_components(self.means[used], self.weights[used], self.scales[used])
        else:
            self.covariances = components.checked_covariances(covariances, count, self.dim)
            parts = components.full_components(self.means[used], self.weights[used], self.covariances[used])
        self._fields = Fields(*parts)
        for array in (self.means, self.weights, self.scales, self.covariances):
            if array is not None:
                array.flags.writeable = False  # the fields would not follow a change

    def __repr__(self) -> str:
        return f"<MixturePath K={len(self.means)}, d={self.dim}, schedule={self.schedule!r}>"

    def velocity(self, t: Array, x: Array) -> Array:
        """E[dx_t/dt | x_t = x]: the field that flow matching learns.

        >>> MixturePath([2.0]).velocity(0.5, [0.0])
        array([4.])
        """
        return self._field("velocity", t, x)

    def score(self, t: Array, x: Array) -> Array:
        """The gradient of the log density in x.

        >>> MixturePath([2.0]).score(0.5, [3.0])
        array([-8.])
        """
        return self._field("score", t, x)

    def posterior_mean(self, t: Array, x: Array) -> Array:
        """E[data | x_t = x]: the ideal denoiser.

        >>> MixturePath([0.0], scales=1.0).posterior_mean(0.5, [3.0])
        array([3.])
        """
        return self._field("posterior_mean", t, x)

    def log_density(self, t: Array, x: Array) -> Array:
        """The log density of x_t at x, of shape x.shape[:-1].

        >>> MixturePath([2.0]).log_density(0.0, [[0.0], [1.0]]).round(3)
        array([-0.919, -1.419])
        """
        return self._field("log_density", t, x)

    def divergence(self, t: Array, x: Array) -> Array:
        """The divergence of the velocity in x, of shape x.shape[:-1].

        >>> MixturePath([[2.0, 1.0]]).divergence(0.5, [[0.0, 0.0]])
        array([-4.])
        """
        return self._field("divergence", t, x)

    def sample(self, t: Array, size: int, rng: int | np.random.Generator | None = 0) -> np.ndarray:
        """`size` draws of x_t, as a (size, d) numpy array. `rng` is a seed or a numpy Generator.

        >>> MixturePath([[2.0, 1.0]]).sample(1.0, 2)
        array([[2., 1.],
               [2., 1.]])
        """
        if not isinstance(size, Integral) or size < 0:
            raise ValueError(f"size must be a whole number, at least 0, got {size!r}")
        moment = self._moment("t", to_numpy("t", t), (size,))
        rng = np.random.default_rng(rng)
        means, log_weights, variances, axes = self._fields.components
        picks = rng.choice(len(means), size, p=np.exp(log_weights[:, 0]))
        widths = np.sqrt(np.maximum(moment.blur(variances[picks % len(variances), :, 0].T), 0))
        offsets = widths.T * rng.standard_normal((size, self.dim))
        if axes is not None:
            for k in np.unique(picks):
                offsets[picks == k] @= axes[k].T
        return (moment.alpha * means[picks, :, 0].T).T + offsets

    def transport(self, x: Array, start: float = 0.0, end: float = 1.0) -> Array:
        """Where the exact flow carries x from one time to another, forwards or back.

        If the law at `end` has no density, the result is the limit. It is computed in numpy, and carries
        no gradient. A `RuntimeError` says that the ODE solver could not reach 1e-8.

        >>> MixturePath([-2.0, 2.0]).transport([[-0.1], [0.3]])
        array([[-2.],
               [ 2.]])
        """
        points = to_numpy("x", x)
        self._check_points(points)
        times = to_numpy("start", start), to_numpy("end", end)
        first, last = self._moment("start", times[0], ()), self._moment("end", times[1], ())
        if times[0] == times[1]:
            return like(points.copy(), x)
        self._check_density("start", first)
        with np.errstate(all="ignore"):
            carried = transport(self._fields, points.reshape(-1, self.dim), first, last)
            return like(carried.reshape(points.shape), x)

    def _field(self, name: str, t: Array, x: Array) -> Array:
        points, times = frameworks.operands(x, t)
        self._check_points(points)
        batch = tuple(points.shape[:-1])
        moment = self._moment("t", times, batch)
        self._check_density("t", moment)
        if times.ndim and namespace(times) is not namespace(points):
            moment = Moment._make(frameworks.constant(np.array(value), points) for value in moment)
        with frameworks.full_precision(points):
            result = self._fields.evaluate(name, moment, points.reshape(-1, self.dim))
            return like(result.reshape(-1).reshape((*batch, *result.shape[1:])), x)

    def _check_points(self, x: Array) -> None:
        if x.shape[-1:] != (self.dim,):
            raise ValueError(f"x must have shape (..., {self.dim}), got {tuple(x.shape)}")

    def _moment(self, name: str, t: Array, batch: tuple[int, ...]) -> Moment:
        if t.shape not in ((), batch):
            rule = f"a scalar or have shape {batch}" if batch else "a scalar"
            raise ValueError(f"{name} must be {rule}, got shape {tuple(t.shape)}")
        t = t.reshape(-1) if t.ndim else t[()]
        inside = (t >= 0) & (t <= 1)
        if all_true(inside) == 0:
            raise ValueError(f"{name} must be in [0, 1], got {t[~inside][0].item()}")
        return Moment.of(self.schedule, t)

    def _check_density(self, name: str, moment: Moment) -> None:
        if all_true(moment.blur(self._fields.least_variance) > 0) == 0:
            raise ValueError(
                f"the law has no density at this {name}: σ² is 0, "
                "and a component is a point or has a singular covariance"
            )
