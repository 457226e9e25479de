"""The contracts of the kernels and of the range predicate, confirmed over all paths by CrossHair."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from cfm_check.report import Check
from cfm_check.tasks import Task
from cfm_impl import kernels, ranges


def tasks() -> list[Task]:
    """One task a function. It gives a check for each postcondition, so a function without any is undecided.

    >>> [(check.name, check.status) for check in tasks()[-1]()]
    [('within', 'passed')]
    """
    return [
        partial(_confirm, function)
        for module in (kernels, ranges)
        for function in vars(module).values()
        if inspect.isfunction(function) and function.__module__ == module.__name__
    ]


def _confirm(function: Callable[..., Any]) -> list[Check]:
    # Imported here so that listing the tasks loads no prover.
    from cfm_check.contracts.confirmation import confirm

    return confirm(function)
