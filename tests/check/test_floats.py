import math

import mpmath
import numpy as np
import pytest

from cfm_check.floats import FORMATS

DTYPES = ["float64", "float32", "float16"]


@pytest.mark.parametrize("dtype", DTYPES)
def test_formats_are_numpys(dtype):
    floats, info = FORMATS[dtype], np.finfo(dtype)
    assert (floats.eps, floats.largest, floats.smallest) == (info.eps, info.max, info.smallest_subnormal)
    for value in np.array([0, info.smallest_subnormal, info.tiny, 0.3, 1, 1000], dtype):
        assert floats.spacing(-float(value)) == np.spacing(value)
        assert floats.holds(float(value))
    assert not floats.holds(math.inf)
    assert floats.holds(0.1) == (dtype == "float64")


def test_rounding_to_half_is_numpys_through_subnormals_ties_and_overflow():
    rng = np.random.default_rng(0)
    values = np.ldexp(rng.integers(-(2**13), 2**13, 20_000).astype(float), rng.integers(-40, 6, 20_000))
    with np.errstate(over="ignore"):
        assert np.array_equal(FORMATS["float16"].round(values), values.astype(np.float16))


def test_nearest_rounds_once():
    double, single = FORMATS["float64"], FORMATS["float32"]
    with mpmath.workprec(200):
        hair = mpmath.mpf(2) ** -100
        assert double.nearest(mpmath.mpf(5e-324) * (2.5 + hair)) == 1.5e-323
        assert double.nearest(mpmath.mpf(5e-324) * (0.5 + hair)) == 5e-324
        assert single.nearest(-1 - mpmath.mpf(2) ** -24 - hair) == -1 - 2**-23
    assert single.nearest(mpmath.mpf(2) ** 128 - mpmath.mpf(2) ** 100) == math.inf
    assert double.nearest(-mpmath.mpf("1e600")) == -math.inf
    assert double.nearest(mpmath.exp(-mpmath.mpf("1e600"))) == 0
    assert math.isnan(double.nearest(mpmath.nan))
