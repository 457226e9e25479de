"""Exact flow-matching fields for any mixture of Gaussians, on any schedule."""

from cfm_impl.mixture.path import MixturePath
from cfm_impl.mixture.schedules import Cosine, Linear, Schedule, VariancePreserving

__all__ = ["Cosine", "Linear", "MixturePath", "Schedule", "VariancePreserving"]
