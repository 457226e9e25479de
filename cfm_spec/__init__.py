"""What is true: the worked example and Gaussian mixtures by their definitions, in mpmath.

Each function takes scalars (int, float, `Fraction`, `mpf`) at their exact values, and returns an `mpf`
that is right to `digits` significant digits, 50 by default. `mpmath.mp` plays no part.
"""

from cfm_spec import definitions
from cfm_spec.evaluation import public
from cfm_spec.mixture import Cosine as Cosine
from cfm_spec.mixture import Linear as Linear
from cfm_spec.mixture import MixturePath as MixturePath
from cfm_spec.mixture import VariancePreserving as VariancePreserving

sigma = public(definitions.sigma)
conditional_flow = public(definitions.conditional_flow)
particle_velocity = public(definitions.particle_velocity)
conditional_velocity = public(definitions.conditional_velocity)
conditional_density = public(definitions.conditional_density)
conditional_log_density = public(definitions.conditional_log_density)
transport_map = public(definitions.transport_map)
transport_cost = public(definitions.transport_cost)
marginal_density = public(definitions.marginal_density)
marginal_log_density = public(definitions.marginal_log_density)
posterior_mean = public(definitions.posterior_mean)
marginal_velocity = public(definitions.marginal_velocity)
nonlinearity_gap = public(definitions.nonlinearity_gap)
