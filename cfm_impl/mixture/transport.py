"""The flow map: in closed form for one Gaussian, by quantiles on a line, and otherwise by an ODE solver."""

import math

import numpy as np

from cfm_impl.mixture.components import EPS, Components
from cfm_impl.mixture.fields import Fields
from cfm_impl.mixture.moment import Moment

ACCURACY = 1e-8  # two solutions of the ODE must agree to this, relative to 1 + |x|
TOLERANCES = (1e-10, 1e-12, 3e-14)  # the solver takes nothing below 100 eps
MAX_STEPS = 5000
BLOCK = 2**18  # elements in the solver's state, or in the root finder's (K, B) arrays


def transport(fields: Fields, x: np.ndarray, start: Moment, end: Moment) -> np.ndarray:
    """Carry the rows of x. A row that is not finite gives NaN."""
    count, dim, _ = fields.components.means.shape
    carry = _affine if count == 1 else _by_quantiles if dim == 1 else _by_solver
    result = np.full(x.shape, np.nan)
    rows = np.flatnonzero(np.isfinite(x).all(axis=1))
    step = math.ceil(BLOCK / (count if dim == 1 else dim))
    for first in range(0, len(rows), step):
        block = rows[first : first + step]
        result[block] = carry(fields, x[block], start, end)
    return result


def _each_alone(components: Components, x: np.ndarray, start: Moment, end: Moment) -> np.ndarray:
    """Where each component's own flow carries x, as (K, d, B): it stretches the offset along its axes."""
    means, _, variances, axes = components
    stretch = np.sqrt(np.maximum(end.blur(variances), 0) / start.blur(variances))
    offsets = start.offset(x.T, means)
    return end.alpha * means + (stretch * offsets if axes is None else axes @ (stretch * (axes.mT @ offsets)))


def _affine(fields: Fields, x: np.ndarray, start: Moment, end: Moment) -> np.ndarray:
    return _each_alone(fields.components, x, start, end)[0].T


def _by_quantiles(fields: Fields, x: np.ndarray, start: Moment, end: Moment) -> np.ndarray:
    """Paths on a line cannot cross, so the mass to the left of a particle stays what it was."""
    from scipy.optimize.elementwise import find_root
    from scipy.special import log_ndtr, logsumexp

    components = fields.components
    means, variances = components.means[:, 0], components.variances[:, 0]
    log_weights = components.log_weights
    weights = np.exp(log_weights)

    def masses(moment: Moment, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which components y has passed, and the log of the mass in the tail that y cuts from each."""
        offsets = moment.offset(y, means)
        z = np.nan_to_num(np.abs(offsets) / np.sqrt(moment.blur(variances)), nan=np.inf, posinf=np.inf)
        return offsets > 0, log_weights + log_ndtr(-z)

    # A tail's logarithm overflows from 1e154 on. Long before that the map is linear, or constant.
    shrink = np.maximum(1, np.abs(x[:, 0]) / 1e100)
    near = x[:, 0] / shrink
    passed_before, tails_before = masses(start, near)

    def excess(y: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Has the sign of F_end(y) − F_start(x).

        Whole components are counted apart from their tails, and tails as logarithms, so that no digit is
        lost far out, or in a gap between two modes.
        """
        passed, tails = masses(end, y)
        before = passed_before[:, columns]
        whole = (weights * passed - weights * before).sum(axis=0)
        logs = np.vstack([np.log(np.abs(whole)), tails, tails_before[:, columns]])
        adds = np.vstack([whole > 0, ~passed, before])
        gain, loss = (logsumexp(np.where(side, logs, -np.inf), axis=0) for side in (adds, ~adds))
        return np.arcsinh(np.nan_to_num(gain - loss))

    # The answer lies among those of the components alone. The margin covers their rounding.
    alone = _each_alone(components, near[:, None], start, end)[:, 0]
    size = np.abs(means).max() + math.sqrt(end.blur(variances).max()) or 1
    margin = 1e-6 * (np.abs(alone).max(axis=0) + size)
    bracket = alone.min(axis=0) - margin, alone.max(axis=0) + margin
    root = find_root(excess, bracket, args=(np.arange(len(x)),), tolerances={"xatol": EPS**2 * size})
    if not root.success.all():
        raise RuntimeError(f"transport found no quantile for x = {x[~root.success][0].tolist()}")

    # At a point mass F jumps, and the bracket closes around the jump.
    points = end.alpha * means
    caught = (end.blur(variances) == 0) & (root.bracket[0] <= points) & (points <= root.bracket[1])
    caught &= root.f_x != 0
    return np.where(caught.any(axis=0), points[caught.argmax(axis=0), 0], root.x * shrink)[:, None]


def _by_solver(fields: Fields, x: np.ndarray, start: Moment, end: Moment) -> np.ndarray:
    """Solve at ever tighter tolerances, each row until two of its solutions agree.

    The solver bounds only a step's error, averaged over the rows, and the flow may magnify it.
    """
    result = _solve(fields, x, start, end, TOLERANCES[0])
    unsure = np.arange(len(x))
    for tolerance in TOLERANCES[1:]:
        finer = _solve(fields, x[unsure], start, end, tolerance)
        gaps = np.abs(finer - result[unsure]).max(axis=1) / (1 + np.abs(finer).max(axis=1))
        result[unsure] = finer
        unsure = unsure[~(gaps <= ACCURACY)]
        if not len(unsure):
            return result
    raise RuntimeError(
        f"transport did not converge to {ACCURACY:g} at {len(unsure)} of the points, "
        f"such as x = {x[unsure[0]].tolist()}"
    )


def _solve(fields: Fields, x: np.ndarray, start: Moment, end: Moment, tolerance: float) -> np.ndarray:
    """One solution, or NaN if the solver gives up.

    On any schedule x/(α + σ) moves along the straight path (1 − λ)·data + λ·noise, with λ = σ/(α + σ). That
    path has no singular end, and λ resolves the data's end as t cannot. The solver's clock is
    log(λ + the narrowest width), which gives every scale its share of the steps.
    """
    from scipy.integrate import DOP853

    def straight(noise: float) -> Moment:
        return Moment(1 - noise, noise, noise**2, -1.0, 2 * noise)

    def slope(clock: float, state: np.ndarray) -> np.ndarray:
        rate = math.exp(clock)
        return rate * fields.evaluate("velocity", straight(rate - width), state.reshape(x.shape)).ravel()

    sizes = [moment.alpha + math.sqrt(moment.variance) for moment in (start, end)]
    first, last = math.sqrt(start.variance) / sizes[0], math.sqrt(end.variance) / sizes[1]
    width = min(1, math.sqrt(max(fields.least_variance, 0)))
    # With no density at the end, stop just short. The posterior mean is the limit, to within that λ.
    singular = last + width == 0
    if singular:
        last = min(first, 1e-12 * (1 + np.abs(fields.components.means).max()))

    clocks = math.log(first + width), math.log(last + width)
    solver = DOP853(slope, clocks[0], x.ravel() / sizes[0], clocks[1], rtol=tolerance, atol=tolerance)
    for _ in range(MAX_STEPS):
        solver.step()
        if solver.status != "running":
            break
    state = solver.y.reshape(x.shape) if solver.status == "finished" else np.full(x.shape, np.nan)
    return sizes[1] * (fields.evaluate("posterior_mean", straight(last), state) if singular else state)
