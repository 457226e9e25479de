"""The flow map: in closed form for one Gaussian, by quantiles on a line, and otherwise by an ODE solver."""

import math

import numpy as np

from cfm_impl.mixture.components import EPS, Components
from cfm_impl.mixture.fields import Fields
from cfm_impl.mixture.moment import Moment

ACCURACY = 1e-8  # of the ODE's solution, relative to 1 + |x|. Two solutions must agree to a quarter of it.
TOLERANCES = (1e-10, 1e-12, 3e-14)  # the solver takes nothing below 100 eps
MAX_STEPS = 2000
LAST_NOISE = 1e-12  # where the solver stops short of a law with no density, relative to the data's size
TRACE = 1e-150  # what lies below this in a limit is left by the other components, whose odds stop at a floor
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
    from scipy.special import erf, log_ndtr, logsumexp

    components = fields.components
    means, variances = components.means[:, 0], components.variances[:, 0]
    log_weights = components.log_weights
    weights = np.exp(log_weights)

    def masses(moment: Moment, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each component's mass left of y, as none, half or all of it, plus or minus a remainder.

        Gives that round part, whether the remainder adds to it, and the remainder's logarithm.
        """
        offsets = moment.offset(y, means)
        z = np.abs(offsets) / np.sqrt(moment.blur(variances))
        central, passed = z < 1, offsets > 0
        logs = np.where(central, np.log(erf(z / math.sqrt(2)) / 2), log_ndtr(-np.fmin(z, np.inf)))
        return weights * np.where(central, 0.5, passed), passed == central, log_weights + logs

    # A tail's logarithm overflows from 1e154 on. Long before that the map is linear, or constant.
    shrink = np.maximum(1, np.abs(x[:, 0]) / 1e100)
    near = x[:, 0] / shrink
    before = masses(start, near)

    def excess(y: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Has the sign of F_end(y) − F_start(x).

        The round parts are summed apart from the remainders, so that no digit is lost far out in a tail, in
        a gap between two modes, or at the middle of one.
        """
        round_end, adds_end, logs_end = masses(end, y)
        round_start, adds_start, logs_start = (part[:, columns] for part in before)
        whole = (round_end - round_start).sum(axis=0)
        logs = np.vstack([np.log(np.abs(whole)), logs_end, logs_start])
        adds = np.vstack([whole > 0, adds_end, ~adds_start])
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
    """Solve the ODE on the straight path, from the data's centre.

    On any schedule, x/(α + σ) moves along (1 − λ)·data + λ·noise, with λ = σ/(α + σ). That path has no
    singular end, and λ resolves the data's end as t cannot.
    """
    first_size, last_size = (moment.alpha + math.sqrt(moment.variance) for moment in (start, end))
    first, last = math.sqrt(start.variance) / first_size, math.sqrt(end.variance) / last_size
    singular = end.blur(fields.least_variance) <= 0
    if singular:  # stop just short: the posterior mean there is the limit, to within λ
        last = min(first, LAST_NOISE * fields.extent)

    centre = np.zeros((1, 1)) if fields.table.centre is None else fields.table.centre
    centred = Fields(fields.components._replace(means=fields.table.means[..., None]), fields.least_variance)
    state = start.offset(x, centre.T) / first_size
    result = _solve(centred, state, first, last, TOLERANCES[0])

    # The solver bounds only a step's error, averaged over the rows, and the flow may magnify it. So each row
    # is solved at ever tighter tolerances, until two of its solutions agree.
    unsure = np.arange(len(x))
    for tolerance in TOLERANCES[1:]:
        finer = _solve(centred, state[unsure], first, last, tolerance)
        gaps = np.abs(finer - result[unsure]).max(axis=1) / (1 + np.abs(finer).max(axis=1))
        result[unsure] = finer
        if not len(unsure := unsure[~(gaps <= ACCURACY / 4)]):
            break
    else:
        raise RuntimeError(
            f"transport did not converge to {ACCURACY:g} at {len(unsure)} of the points, "
            f"such as x = {x[unsure[0]].tolist()}"
        )

    result += (1 - last) * centre.T
    if singular:
        result = fields.evaluate("posterior_mean", _straight(last), result)
        result[np.abs(result) < TRACE] = 0
    return last_size * result


def _straight(noise: float) -> Moment:
    """The straight path at λ = `noise`, with rates per unit of λ."""
    return Moment(1 - noise, noise, noise**2, -1, 2 * noise)


def _solve(fields: Fields, x: np.ndarray, first: float, last: float, tolerance: float) -> np.ndarray:
    """Carry x from one λ to another, or give NaN if the solver gives up.

    Its clock is log(λ + the narrowest width), which gives every scale its share of the steps.
    """
    from scipy.integrate import DOP853

    width = math.sqrt(np.clip(fields.least_variance, 0, 1))

    # Towards the noise the flow magnifies errors by 1/width, so they are held to the way travelled.
    origin, unit = (x, first + width) if first < last else (0, 1)
    least_error = np.maximum(tolerance * unit, EPS * np.abs(origin)).ravel().squeeze()

    def slope(clock: float, way: np.ndarray) -> np.ndarray:
        rate = math.exp(clock)
        return (
            rate * fields.evaluate("velocity", _straight(rate - width), origin + way.reshape(x.shape)).ravel()
        )

    clocks = math.log(first + width), math.log(last + width)
    solver = DOP853(slope, clocks[0], (x - origin).ravel(), clocks[1], rtol=tolerance, atol=least_error)
    for _ in range(MAX_STEPS):
        if solver.status == "running":
            solver.step()
    return origin + solver.y.reshape(x.shape) if solver.status == "finished" else np.full(x.shape, np.nan)
