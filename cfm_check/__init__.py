"""What judges: checks of the worked example and of your own code. Each gives a `Report`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cfm_check.properties import check_formulas as check_formulas
    from cfm_check.properties import formula_tests as formula_tests
    from cfm_check.report import Check as Check
    from cfm_check.report import Report as Report
    from cfm_check.user_code.convention import Convention as Convention
    from cfm_check.user_code.conversion import check_conversion as check_conversion
    from cfm_check.user_code.identify import identify as identify
    from cfm_check.user_code.likelihood import check_likelihood as check_likelihood
    from cfm_check.user_code.model import check_model as check_model
    from cfm_check.user_code.path import check_path as check_path
    from cfm_check.user_code.sampler import check_sampler as check_sampler

# A name's module loads on first use, so that no check pays for the libraries of another.
_HOMES = {
    "Check": "report",
    "Report": "report",
    "check_formulas": "properties",
    "formula_tests": "properties",
    "Convention": "user_code.convention",
    "identify": "user_code.identify",
    "check_path": "user_code.path",
    "check_sampler": "user_code.sampler",
    "check_conversion": "user_code.conversion",
    "check_likelihood": "user_code.likelihood",
    "check_model": "user_code.model",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
