"""Explanations of a failure. Each is one function, which answers only if it fits the numbers."""

# Importing a module enters its explanations in the table, so a sampler's are tried in this order.
from cfm_check.user_code.diagnoses import (  # noqa: F401
    conversion,
    likelihood,
    model,
    path,
    sampler,
    sampler_clock,
    sampler_output,
)
from cfm_check.user_code.diagnoses.table import explain

__all__ = ["explain"]
