import numpy as np
import pytest

from cfm_check import textbook
from cfm_check.subject import FUNCTIONS, PROBE


def arguments(function, array):
    """Only x is an array, as in a sampler."""
    return {n: array([PROBE[n]] * 3) if n in ("x", "z") else PROBE[n] for n in FUNCTIONS[function]}


OF_POSITION = [function for function, names in FUNCTIONS.items() if {"x", "z"} & set(names)]


@pytest.mark.parametrize("function", OF_POSITION)
def test_float32_stays_float32(function):
    assert getattr(textbook, function)(**arguments(function, np.float32)).dtype == np.float32


@pytest.mark.peers
@pytest.mark.parametrize("function", OF_POSITION)
def test_tensors_stay_tensors(function):
    import torch

    got = getattr(textbook, function)(**arguments(function, torch.tensor))
    assert got.dtype == torch.float32
    assert got.numpy() == pytest.approx(
        getattr(textbook, function)(**arguments(function, np.array)), rel=1e-5
    )
