import inspect

import pytest

from cfm_check.subject import FUNCTIONS
from cfm_impl import kernels
from cfm_impl.ladder.exact import Ball, BallOps
from tests.handing_on import first_arguments


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_kernel_hands_on_its_ops(name, monkeypatch):
    _, *parameters = inspect.signature(getattr(kernels, name)).parameters
    ops, seen = BallOps(60), first_arguments(kernels, "ops", monkeypatch)
    getattr(kernels, name)(ops, **dict.fromkeys(parameters, Ball(1, 3)))
    assert seen == {ops}
