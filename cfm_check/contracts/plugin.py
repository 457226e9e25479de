"""For `crosshair check --extra_plugin`: importing the exact reals registers them."""

import cfm_check.contracts.exact_reals  # noqa: F401
