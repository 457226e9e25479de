import math
from fractions import Fraction

import numpy as np
import pytest

import cfm_impl
from cfm_check.subject import FUNCTIONS
from cfm_impl.ranges import within

POINT = {"t": 0.5, "x": 1.0, "a": 2.0, "sigma_min": 0.25}
NOT_REAL = "must hold integers or floats of at most 64 bits, got"
NO_WIDTH = "t=1 with sigma_min=0 leaves the path no width to divide by"

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"t": 1.5}, ValueError, "t must be in [0, 1], got 1.5"),
        ({"t": [0.5, -5e-324]}, ValueError, "t must be in [0, 1], got -5e-324"),
        ({"t": [0.5, math.nan, 1]}, ValueError, "t must be in [0, 1], got nan"),
        ({"t": np.float16([0.5, math.nan])}, ValueError, "t must be in [0, 1], got nan"),
        ({"sigma_min": np.array([0, 2])}, ValueError, "sigma_min must be in [0, 1], got 2.0"),
        ({"a": np.float32([1, -np.inf])}, ValueError, "a must be finite, got -inf"),
        ({"a": math.nan}, ValueError, "a must be finite, got nan"),
        ({"x": 2**1024}, ValueError, "x must fit in a float, got an integer of 1025 bits"),
        ({"x": [[1], [1, 2]]}, ValueError, "x must be a rectangular array, got [[1], [1, 2]]"),
        ({"t": 1, "sigma_min": 0}, ValueError, NO_WIDTH),
        ({"t": [0.5, 1], "sigma_min": 0.0}, ValueError, NO_WIDTH),
        ({"t": [[0.5], [1]], "sigma_min": [0, 1]}, ValueError, NO_WIDTH),
        (
            {"t": [0, 1], "x": [1, 2, 3]},
            ValueError,
            "the arguments do not broadcast: t has shape (2,), x has shape (3,), "
            "a has shape (), sigma_min has shape ()",
        ),
        ({"x": "1"}, TypeError, f"x {NOT_REAL} '1' (<U1)"),
        ({"t": 1j}, TypeError, f"t {NOT_REAL} 1j (complex128)"),
        ({"x": np.complex64(1)}, TypeError, f"x {NOT_REAL} np.complex64(1+0j) (complex64)"),
        ({"a": None}, TypeError, f"a {NOT_REAL} None (object)"),
        ({"a": Fraction(1, 3)}, TypeError, f"a {NOT_REAL} Fraction(1, 3) (object)"),
        (
            {"x": np.longdouble(1)},
            TypeError,
            f"x {NOT_REAL} np.longdouble('1.0') ({np.dtype(np.longdouble)})",
        ),
    ],
    ids=range(19),
)
def test_bad_arguments_are_named(change, error, message):
    with pytest.raises(error) as caught:
        cfm_impl.marginal_velocity(**POINT | change)
    assert str(caught.value) == message


def test_an_endpoint_must_be_finite():
    with pytest.raises(ValueError, match=r"^x1 must be finite, got inf$"):
        cfm_impl.transport_cost(x1=math.inf, sigma_min=0)


def test_zero_width_is_refused_only_where_one_element_divides_by_it():
    assert cfm_impl.sigma(1, sigma_min=0) == 0
    assert cfm_impl.conditional_flow(1, 5, x1=2, sigma_min=0) == 2
    assert cfm_impl.conditional_velocity([1, 0.5], 1, x1=2, sigma_min=[0.5, 0]).tolist() == [3, 2]


def test_the_range_is_closed_and_excludes_nan():
    assert [within(value, 0.0, 1.0) for value in (-0.1, 0.0, 1.0, 1.1, math.nan)] == [
        False,
        True,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("t", "x", "dtype"),
    [
        (0.5, 1, np.float64),
        (True, 2**70, np.float64),
        (0.5, [1, 2], np.float64),
        (0.5, np.int8([1, 2]), np.float64),
        (np.array([True]), np.uint8(1), np.float64),
        (0.5, np.float32(1), np.float32),
        (1, np.array(1, np.float16), np.float16),
        (0.5, np.ones(20, ">f4"), np.float32),
        (np.float16([0.5]), np.float32([1]), np.float32),
        (np.float64(0.5), np.float32([1]), np.float64),
        (np.float32(0.5), np.int64([1]), np.float64),
    ],
)
def test_the_result_has_numpys_promoted_dtype(t, x, dtype):
    got = cfm_impl.posterior_mean(t, x, a=2.0, sigma_min=0.25)
    assert got.dtype == dtype
    assert type(got) is (np.ndarray if np.ndim(t) or np.ndim(x) else dtype)
    assert np.allclose(
        got, cfm_impl.posterior_mean(np.float64(t), np.float64(x), a=2.0, sigma_min=0.25), rtol=1e-3
    )


@pytest.mark.parametrize("size", [4, 50])
@pytest.mark.parametrize("name", [name for name, takes in FUNCTIONS.items() if {"x", "z"} & set(takes)])
def test_a_position_that_is_not_finite_spoils_itself_alone(name, size):
    def call(x):
        every = POINT | {"x": x, "z": x, "x1": [2.0] * size}
        return getattr(cfm_impl, name)(**{key: every[key] for key in FUNCTIONS[name]})

    x = np.linspace(-2, 3, size)
    want = call(x)
    x[:3], want[:3] = (np.nan, np.inf, -np.inf), np.nan
    x.flags.writeable = False
    with np.errstate(all="raise"):
        assert np.array_equal(call(x), want, equal_nan=True)
        assert np.isnan(call(math.nan)).all()
