import math
import sys

import numpy as np
import pytest
from mpmath import exp, mpf

from cfm_check.ulp import is_wrong, ulp_error

LARGEST = sys.float_info.max


@pytest.mark.parametrize(
    ("got", "want", "dtype", "error"),
    [
        (1 + 2**-52, mpf(1), "float64", 1),
        (1 - 2**-53, mpf(1), "float64", 0.5),  # the spacing is that at the exact value
        (1.0, mpf(1 - 2**-53), "float64", 1),
        (1.0, mpf(1 + 2**-25), "float32", 0.25),
        (-1.0, mpf(1), "float16", 2048),
        (0.0, mpf(0), "float64", 0),
        (1.5e-323, mpf(0), "float64", 3),
        (0.0, mpf(5e-324) / 4, "float64", 0.25),
        (5e-324, exp(-mpf("1e600")), "float64", 1),
        (1.0, mpf(0), "float64", math.inf),  # more ULP than a float holds
        (math.inf, mpf("1e600"), "float64", 0),
        (-math.inf, -mpf(70_000), "float16", 0),
        (-math.inf, mpf("1e600"), "float64", math.inf),
        (math.inf, mpf(LARGEST), "float64", math.inf),
        (LARGEST, mpf(2) ** 1024, "float64", 1),
        (LARGEST, exp(mpf("1e600")), "float64", math.inf),
        (math.nan, mpf(1), "float64", math.inf),
    ],
)
def test_error_in_ulp(got, want, dtype, error):
    assert ulp_error(got, want, dtype) == error


def test_only_the_box_makes_a_formula_wrong():
    arguments = {"t": np.ones(4), "x": np.array([1, 100, 101, 1]), "x1": np.ones(4)}
    arguments["sigma_min"] = np.array([1e-4, 1, 1, 9e-5])
    for got in (math.nan, math.inf, 1e9):
        assert is_wrong("conditional_velocity", arguments, got, 1.0, "float64").tolist() == [1, 1, 0, 0]


def test_what_float32_rounding_explains_is_wrong_in_float64():
    at = {"z": 1.0, "x1": 1.0, "sigma_min": 0.5}
    assert is_wrong("transport_map", at, 1.5 + 2**-23, 1.5, "float64")
    assert not is_wrong("transport_map", at, 1.5 + 2**-23, 1.5, "float32")
