"""For each property, a mistake that people make, and the reason for which that property must refuse it."""

from types import SimpleNamespace

import numpy as np

from cfm_check import textbook as right
from cfm_check.subject import FUNCTIONS

FAULTS = {}


def textbook_with(**functions):
    return SimpleNamespace(**{name: getattr(right, name) for name in FUNCTIONS} | functions)


def breaks(name, function, reason):
    def plant(faulty):
        FAULTS[name] = function, faulty, reason
        return faulty

    return plant


def width(t, sigma_min):
    return right.sigma(t, sigma_min=sigma_min)


@breaks("sigma-positive", "sigma", "want at least .*against: s ≤ σ ≤ 1")
def forgets_sigma_min(t, *, sigma_min):
    return 1 - t


@breaks("sigma-affine", "sigma", "against: σ is affine")
def interpolates_the_variance(t, *, sigma_min):
    return np.sqrt((1 - t) + t * sigma_min**2)


@breaks("flow-endpoints", "conditional_flow", "against: X_0 = z")
def runs_from_data_to_noise(t, z, *, x1, sigma_min):
    return right.conditional_flow(1 - t, z, x1=x1, sigma_min=sigma_min)


@breaks("conditional-law", "conditional_density", "against: .*(change of variables|density of N)")
def takes_sigma_for_the_variance(t, x, *, x1, sigma_min):
    variance = width(t, sigma_min)
    return np.exp(-((x - t * x1) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)


@breaks("particle-velocity", "conditional_velocity", r"against: u\(X_t \| x1\)")
def field_forgets_sigma_min(t, x, *, x1, sigma_min):
    return (x1 - x) / width(t, sigma_min)


@breaks("transport-cost", "transport_cost", "against: The transport cost")
def subtracts_variances(*, x1, sigma_min):
    return x1**2 + 1 - sigma_min**2


@breaks("transport-optimal", "transport_map", "against: T pairs the quantiles")
def reflects_the_noise(z, *, x1, sigma_min):
    return x1 - sigma_min * z  # it reaches the right law, by a dearer road


@breaks("conditional-normalized", "conditional_density", "want 1.0.*against: ∫ρ dx = 1")
def drops_sigma_from_the_constant(t, x, *, x1, sigma_min):
    return right.conditional_density(t, x, x1=x1, sigma_min=sigma_min) * width(t, sigma_min)


@breaks("conditional-continuity", "conditional_velocity", "against: ∂ρ/∂t")
def uses_the_training_target_as_a_field(t, x, *, x1, sigma_min):
    return right.particle_velocity(x, x1=x1, sigma_min=sigma_min)


@breaks("marginal-positive", "marginal_log_density", "got  -inf.*against: p > 0")
def takes_the_log_of_the_density(t, x, *, a, sigma_min):
    return np.log(right.marginal_density(t, x, a=a, sigma_min=sigma_min))


@breaks("marginal-normalized", "marginal_density", r"got  (2\.0|1\.9999).*against: ∫p dx = 1")
def forgets_the_weights(t, x, *, a, sigma_min):
    return 2 * right.marginal_density(t, x, a=a, sigma_min=sigma_min)


@breaks("marginal-continuity", "marginal_velocity", "against: ∂p/∂t")
def heads_for_the_nearer_endpoint(t, x, *, a, sigma_min):
    return right.conditional_velocity(t, x, x1=abs(a) * np.sign(x), sigma_min=sigma_min)


@breaks("marginal-endpoints", "marginal_density", "against: At t = 1")
def stops_short_of_the_end(t, x, *, a, sigma_min):
    return right.marginal_density(np.minimum(t, 1 - 1e-5), x, a=a, sigma_min=sigma_min)


@breaks("posterior-tanh", "posterior_mean", r"against: m = a\(ρ₊")
def does_not_square_sigma(t, x, *, a, sigma_min):
    return a * np.tanh(a * t * x / width(t, sigma_min))


@breaks("tanh-bounds", "posterior_mean", r"want at most .*against: \|m\|")
def leaves_t_out_of_tanh(t, x, *, a, sigma_min):
    return a * np.tanh(a * x / width(t, sigma_min) ** 2)


@breaks("conditional-affine", "conditional_velocity", r"against: u\(x \| x1\) = cx")
def forgets_to_centre_x(t, x, *, x1, sigma_min):
    return x1 + (sigma_min - 1) * x / width(t, sigma_min)


@breaks("marginal-velocity", "marginal_velocity", "against: u is the posterior mean")
def averages_by_the_prior(t, x, *, a, sigma_min):
    return sum(right.conditional_velocity(t, x, x1=end, sigma_min=sigma_min) for end in (a, -a)) / 2


@breaks("odd", "posterior_mean", r"against: m\(−x\) = −m\(x\)")
def guards_one_side_against_overflow(t, x, *, a, sigma_min):
    return a * np.tanh(np.minimum(a * t * x / width(t, sigma_min) ** 2, 5))


@breaks("tanh-doubling", "posterior_mean", r"against: With h = m\(x\)/a")
def takes_a_sigmoid_for_tanh(t, x, *, a, sigma_min):
    return a / (1 + np.exp(-a * t * x / width(t, sigma_min) ** 2))


@breaks("strict-nonlinearity", "nonlinearity_gap", r"want below 0.0.*against: u\(2x\) − 2u\(x\)")
def subtracts_the_other_way(t, x, *, a, sigma_min):
    return -right.nonlinearity_gap(t, x, a=a, sigma_min=sigma_min)


@breaks("not-affine", "marginal_velocity", "want well apart from 0.0.*off one line")
def linearizes_tanh(t, x, *, a, sigma_min):
    return ((sigma_min - 1) * x + a * a * t * x / width(t, sigma_min) ** 2) / width(t, sigma_min)


def slip(function):
    """A small slip, which the function's agreement with the spec must find with no other function at hand."""
    return breaks(f"agreement-{function}", function, "wrong: off by")


@slip("sigma")
def clamps_sigma(t, *, sigma_min):
    return np.maximum(width(t, sigma_min), 2e-4)


@slip("conditional_flow")
def keeps_t_off_zero(t, z, *, x1, sigma_min):
    return right.conditional_flow(np.where(t == 0, 1e-7, t), z, x1=x1, sigma_min=sigma_min)


@slip("particle_velocity")
def takes_zero_for_unset(z, *, x1, sigma_min):
    return right.particle_velocity(z, x1=x1, sigma_min=sigma_min or 1e-5)


@slip("conditional_velocity")
def pads_the_divisor(t, x, *, x1, sigma_min):
    return (x1 + (sigma_min - 1) * x) / (width(t, sigma_min) + 1e-12)


@slip("conditional_density")
def rounds_pi(t, x, *, x1, sigma_min):
    return right.conditional_density(t, x, x1=x1, sigma_min=sigma_min) * np.sqrt(np.pi / 3.14159265)


@slip("conditional_log_density")
def pads_the_logarithm(t, x, *, x1, sigma_min):
    return np.log(right.conditional_density(t, x, x1=x1, sigma_min=sigma_min) + 1e-300)


@slip("transport_map")
def clips_the_noise(z, *, x1, sigma_min):
    return x1 + sigma_min * np.clip(z, -50, 50)


@slip("transport_cost")
def passes_through_float32(*, x1, sigma_min):
    return right.transport_cost(x1=x1, sigma_min=np.float32(sigma_min))


@slip("marginal_density")
def floors_the_density(t, x, *, a, sigma_min):
    return np.maximum(right.marginal_density(t, x, a=a, sigma_min=sigma_min), 1e-30)


@slip("marginal_log_density")
def drops_the_far_endpoint_for_negative_x(t, x, *, a, sigma_min):
    nearer = right.conditional_log_density(t, x, x1=-abs(a), sigma_min=sigma_min) - np.log(2)
    return np.where(x < -1, nearer, right.marginal_log_density(t, x, a=a, sigma_min=sigma_min))


@slip("posterior_mean")
def clips_tanh(t, x, *, a, sigma_min):
    return a * np.tanh(np.clip(a * t * x / width(t, sigma_min) ** 2, -10, 10))


@slip("marginal_velocity")
def pads_the_variance(t, x, *, a, sigma_min):
    mean = a * np.tanh(a * t * x / (width(t, sigma_min) ** 2 + 1e-12))
    return right.conditional_velocity(t, x, x1=mean, sigma_min=sigma_min)


@slip("nonlinearity_gap")
def uses_a_series_too_far(t, x, *, a, sigma_min):
    y = a * t * x / width(t, sigma_min) ** 2
    series = -2 * a / width(t, sigma_min) * y**3
    return np.where(abs(y) < 0.05, series, right.nonlinearity_gap(t, x, a=a, sigma_min=sigma_min))
