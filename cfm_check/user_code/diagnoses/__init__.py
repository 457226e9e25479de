"""Explanations of a failure. Each is one function, which answers only if it fits the numbers."""

from cfm_check.user_code.diagnoses import conversion, likelihood, model, path, sampler  # noqa: F401
from cfm_check.user_code.diagnoses.table import explain

__all__ = ["explain"]
