"""What runs: the worked example and Gaussian mixtures in numpy, fast and accurate."""

from cfm_impl.functions import (
    conditional_density,
    conditional_flow,
    conditional_log_density,
    conditional_velocity,
    marginal_density,
    marginal_log_density,
    marginal_velocity,
    nonlinearity_gap,
    particle_velocity,
    posterior_mean,
    sigma,
    transport_cost,
    transport_map,
)
from cfm_impl.ladder.climb import BUDGET_ULP
from cfm_impl.mixture import Cosine, Linear, MixturePath, Schedule, VariancePreserving

__all__ = [
    "BUDGET_ULP",
    "Cosine",
    "Linear",
    "MixturePath",
    "Schedule",
    "VariancePreserving",
    "conditional_density",
    "conditional_flow",
    "conditional_log_density",
    "conditional_velocity",
    "marginal_density",
    "marginal_log_density",
    "marginal_velocity",
    "nonlinearity_gap",
    "particle_velocity",
    "posterior_mean",
    "sigma",
    "transport_cost",
    "transport_map",
]
