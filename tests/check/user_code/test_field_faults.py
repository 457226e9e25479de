"""Faults that flow-matching code really has, each beside its repaired twin."""

from itertools import pairwise

import numpy as np
import pytest

from cfm_check import Convention
from cfm_impl import Cosine
from tests.check.user_code.cases import Cases, bfloat16, judge, rows

PATHS, CONVERSIONS, SAMPLERS, LIKELIHOODS = Cases(), Cases(), Cases(), Cases()
RNG = np.random.default_rng(48611)

# Paths

COSINE = Convention(schedule=Cosine())


@PATHS.faulty("data − noise, as on a straight path", convention=COSINE)
def target_not_derivative(t, noise, data):
    """A curved path keeps the straight path's target."""
    angle = rows(t, data) * np.pi / 2
    return np.sin(angle) * data + np.cos(angle) * noise, data - noise


@PATHS.correct(convention=COSINE)
def target_not_derivative_repaired(t, noise, data):
    """The target is the derivative of x_t."""
    angle = rows(t, data) * np.pi / 2
    sin, cos = np.sin(angle), np.cos(angle)
    return sin * data + cos * noise, (cos * data - sin * noise) * np.pi / 2


@PATHS.faulty("the target is −dx/dt", convention="openpi")
def target_sign(t, noise, data):
    """The target has the opposite clock's sign."""
    t = rows(t, data)
    return t * noise + (1 - t) * data, data - noise


@PATHS.correct(convention="openpi")
def target_sign_repaired(t, noise, data):
    """With noise at t = 1 the target is noise - data."""
    t = rows(t, data)
    return t * noise + (1 - t) * data, noise - data


@PATHS.faulty("data − x_t")
def target_is_remainder(t, noise, data):
    """The target is the way left to go, not the speed."""
    x = noise + rows(t, data) * (data - noise)
    return x, data - x


@PATHS.correct()
def target_is_remainder_repaired(t, noise, data):
    """The target spans the whole way."""
    x = noise + rows(t, data) * (data - noise)
    return x, data - noise


@PATHS.faulty("not the noise in x_t")
def target_from_fresh_noise(t, noise, data):
    """The target's noise is not the noise in x_t."""
    t = rows(t, data)
    return t * data + (1 - t) * noise, data - RNG.standard_normal(noise.shape)


@PATHS.correct()
def target_from_fresh_noise_repaired(t, noise, data):
    """One draw serves x_t and the target."""
    t = rows(t, data)
    return t * data + (1 - t) * noise, data - noise


@PATHS.faulty("broadcast along axis 1")
def time_on_wrong_axis(t, noise, data):
    """t = (0.3, 0.8) runs along the columns."""
    return t * data + (1 - t) * noise, data - noise


@PATHS.correct()
def time_on_wrong_axis_repaired(t, noise, data):
    """t runs along the rows."""
    return rows(t, data) * data + rows(1 - t, data) * noise, data - noise


@PATHS.faulty("not finite at t = 1", dtype="float16")
def target_divides_by_sigma(t, noise, data):
    """1 uniform t in 4096 rounds to 1, where the target is NaN against 1.5."""
    t = rows(t, data)
    x = t * data + (1 - t) * noise
    return x, (data - x) / (1 - t)


@PATHS.correct(dtype="float16")
def target_divides_by_sigma_repaired(t, noise, data):
    """Nothing is divided, so t = 1 is safe."""
    t = rows(t, data)
    return t * data + (1 - t) * noise, data - noise


# Conversions


@CONVERSIONS.faulty("other clock's formula")
def data_from_other_clock(t, x, velocity):
    """x - t v belongs to the clock with noise at t = 1."""
    return x - rows(t, x) * velocity


@CONVERSIONS.correct()
def data_from_other_clock_repaired(t, x, velocity):
    """With noise at t = 0 the data is x + (1 - t) v."""
    return x + (1 - rows(t, x)) * velocity


# Samplers


def euler(model, x, grid, clock):
    """Step along `grid`, telling the model the times in `clock`."""
    for t, dt in zip(clock, np.diff(grid), strict=False):
        x = x + dt * model(t, x)
    return x


def shift(level):
    return 3 * level / (1 + 2 * level)


@SAMPLERS.faulty("clock runs the wrong way", convention="openpi")
def time_flipped_twice(model, noise, steps):
    """The grid already runs backwards, and is flipped again."""
    grid = np.linspace(1, 0, steps + 1)
    return euler(model, noise, grid, 1 - grid)


@SAMPLERS.correct(convention="openpi")
def time_flipped_twice_repaired(model, noise, steps):
    """Time is reversed once."""
    grid = np.linspace(1, 0, steps + 1)
    return euler(model, noise, grid, grid)


@SAMPLERS.faulty("model's times are shifted by a factor of 3 more", convention="diffusers")
def shift_applied_twice(model, noise, steps):
    """The model's times are shifted twice, the steps once."""
    grid = shift(np.linspace(1, 0, steps + 1))
    return euler(model, noise, grid, 1000 * shift(grid))


@SAMPLERS.correct(convention="diffusers")
def shift_applied_twice_repaired(model, noise, steps):
    """One shift serves the model and the steps."""
    grid = shift(np.linspace(1, 0, steps + 1))
    return euler(model, noise, grid, 1000 * grid)


@SAMPLERS.faulty("steps are shifted by a factor of 3 more", convention="diffusers")
def clock_differs_from_step(model, noise, steps):
    """The steps are shifted, the model's times are not."""
    times = np.linspace(1000, 0, steps + 1)
    return euler(model, noise, shift(times / 1000), times)


@SAMPLERS.correct(convention="diffusers")
def clock_differs_from_step_repaired(model, noise, steps):
    """The steps are derived from the model's times."""
    times = 1000 * shift(np.linspace(1, 0, steps + 1))
    return euler(model, noise, times / 1000, times)


@SAMPLERS.faulty("steps=1, the model was told t = nan")
def one_step_is_nan(model, noise, steps):
    """Stretching a one-point grid is 0/0."""
    times = np.arange(steps) / steps
    times = 0.999 * times / times[-1]
    return euler(model, noise, np.append(times, 1), times)


@SAMPLERS.correct()
def one_step_is_nan_repaired(model, noise, steps):
    """A one-point grid is left alone."""
    times = np.arange(steps) / steps
    if steps > 1:
        times = 0.999 * times / times[-1]
    return euler(model, noise, np.append(times, 1), times)


@SAMPLERS.faulty("sticks at 0.5: it is rounded to bfloat16")
def clock_in_bfloat16(model, noise, steps):
    """A clock summed in bfloat16 drifts, then sticks at 0.5."""
    x, t = noise, 0.0
    for _ in range(steps):
        x, t = x + model(t, x) / steps, bfloat16(t + 1 / steps)
    return x


@SAMPLERS.correct()
def clock_in_bfloat16_repaired(model, noise, steps):
    """The clock is summed in full precision."""
    x, t = noise, 0.0
    for _ in range(steps):
        x, t = x + model(t, x) / steps, t + 1 / steps
    return x


TORCH_BFLOAT16 = {"framework": "torch", "dtype": "bfloat16"}


@SAMPLERS.faulty("the state is rounded to bfloat16", **TORCH_BFLOAT16)
def state_in_bfloat16(model, noise, steps):
    """Small steps are rounded away, so more steps do worse."""
    x = noise
    for i in range(steps):
        x = (x + model(i / steps, x) / steps).to(noise.dtype)
    return x


@SAMPLERS.correct(**TORCH_BFLOAT16)
def state_in_bfloat16_repaired(model, noise, steps):
    """The state is summed in float32."""
    x = noise.float()
    for i in range(steps):
        x = x + model(i / steps, x.to(noise.dtype)).float() / steps
    return x.to(noise.dtype)


@SAMPLERS.faulty("told 0 while the state was at 0.04", order=2)
def order_lost(model, noise, steps):
    """Heun's second slope is taken at the old time."""
    x = noise
    for t, later in pairwise(np.linspace(0, 1, steps + 1)):
        slope, dt = model(t, x), later - t
        x = x + dt * (slope + model(t, x + dt * slope)) / 2
    return x


@SAMPLERS.correct(order=2)
def order_lost_repaired(model, noise, steps):
    """The second slope is taken at the new time."""
    x = noise
    for t, later in pairwise(np.linspace(0, 1, steps + 1)):
        slope, dt = model(t, x), later - t
        x = x + dt * (slope + model(later, x + dt * slope)) / 2
    return x


def diffuse(model, x, steps, drift):
    """Euler-Maruyama with variance 2 (1 - t) dt, for which the right drift is v + (1 - t) score."""
    for t in np.arange(steps) / steps:
        kick = np.sqrt(2 * (1 - t) / steps) * RNG.standard_normal(x.shape)
        x = x + drift(t, x, model(t, x)) / steps + kick
    return x


@SAMPLERS.faulty("no score term", stochastic=True)
def sde_drift_missing(model, noise, steps):
    """Noise is added with no score term to offset it."""
    return diffuse(model, noise, steps, lambda t, x, v: v)


@SAMPLERS.correct(stochastic=True)
def sde_drift_missing_repaired(model, noise, steps):
    """The score term keeps the marginals."""
    return diffuse(model, noise, steps, lambda t, x, v: v + (t * v - x))


@SAMPLERS.faulty("call at t = 0, the noise's end", stochastic=True)
def one_over_t(model, noise, steps):
    """The score goes through 1/t, and the grid starts at 0."""
    return diffuse(model, noise, steps, lambda t, x, v: v + t * (v - x / t))


@SAMPLERS.correct(stochastic=True)
def one_over_t_repaired(model, noise, steps):
    """t is cancelled before it can divide."""
    return diffuse(model, noise, steps, lambda t, x, v: (1 + t) * v - x)


# Likelihoods


def flow_back(rates, x, steps=48):
    """log p(x), by RK4 from data to noise on `rates(t, x) -> (velocity, divergence)`."""
    change, dt = 0, -1 / steps
    for t, earlier in pairwise(np.linspace(1, 0, steps + 1).tolist()):
        v1, d1 = rates(t, x)
        v2, d2 = rates(t + dt / 2, x + dt / 2 * v1)
        v3, d3 = rates(t + dt / 2, x + dt / 2 * v2)
        v4, d4 = rates(earlier, x + dt * v3)
        x = x + dt * (v1 + 2 * v2 + 2 * v3 + v4) / 6
        change = change + dt * (d1 + 2 * d2 + 2 * d3 + d4) / 6
    return change - (x * x + np.log(2 * np.pi)).sum(1) / 2


def hutchinson(model, x, combine):
    probes = RNG.choice([-1.0, 1.0], (3, *x.shape))

    def rates(t, y):
        v = model(t, y)
        return v, combine([(z * (model(t, y + 1e-6 * z) - v)).sum(1) / 1e-6 for z in probes], axis=0)

    return flow_back(rates, x)


@LIKELIHOODS.faulty("3 probes are summed", stochastic=True)
def probes_summed(model, x):
    """Three trace probes are added up."""
    return hutchinson(model, x, np.sum)


@LIKELIHOODS.correct(stochastic=True)
def probes_summed_repaired(model, x):
    """The probes are averaged."""
    return hutchinson(model, x, np.mean)


def autograd_rates(model, t, x):
    from torch.autograd import grad

    x = x if x.requires_grad else x.detach().requires_grad_()
    v = model(t, x)
    return v, sum(grad(v[:, i].sum(), x, create_graph=True)[0][:, i] for i in range(x.shape[1]))


TORCH_GRADIENT = {"framework": "torch", "gradient": True}


@LIKELIHOODS.faulty("divergence are detached", **TORCH_GRADIENT)
def gradient_detached(model, x):
    """The value is right, but the rates are detached."""
    return flow_back(lambda t, y: [rate.detach() for rate in autograd_rates(model, t, y)], x)


@LIKELIHOODS.correct(**TORCH_GRADIENT)
def gradient_detached_repaired(model, x):
    """The rates stay in the graph."""
    return flow_back(lambda t, y: autograd_rates(model, t, y), x)


@pytest.mark.parametrize(("code", "says", "options"), PATHS)
def test_path(code, says, options):
    judge("path", code, says, options)


@pytest.mark.parametrize(("code", "says", "options"), CONVERSIONS)
def test_conversion(code, says, options):
    judge("conversion", code, says, options)


@pytest.mark.parametrize(("code", "says", "options"), SAMPLERS)
def test_sampler(code, says, options):
    judge("sampler", code, says, options)


@pytest.mark.parametrize(("code", "says", "options"), LIKELIHOODS)
def test_likelihood(code, says, options):
    judge("likelihood", code, says, options)
