import inspect

import numpy as np
import pytest

import cfm_impl
import cfm_spec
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


@pytest.mark.parametrize("x", [-0.7, 1.9])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_gives_the_specs_value(name, x):
    every = {"t": 0.3, "x": x, "z": x, "a": -1.3, "x1": -1.3, "sigma_min": 0.2}
    point = {key: every[key] for key in FUNCTIONS[name]}
    want = float(getattr(cfm_spec, name)(**point))
    assert getattr(cfm_impl, name)(**point) == want
    got = getattr(cfm_impl, name)(**{key: np.full(20, value) for key, value in point.items()})
    assert (abs(got - want) <= 4 * np.spacing(abs(want))).all()
