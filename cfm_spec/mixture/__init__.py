"""The five fields of any Gaussian mixture by their definitions, for one point at a time."""

from cfm_spec.mixture.path import MixturePath
from cfm_spec.mixture.schedules import Cosine, Linear, VariancePreserving

__all__ = ["Cosine", "Linear", "MixturePath", "VariancePreserving"]
