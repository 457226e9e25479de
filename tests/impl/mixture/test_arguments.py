"""What `MixturePath` takes, gives back and refuses."""

import pickle

import numpy as np
import pytest

from cfm_impl.mixture import Cosine, Linear, MixturePath
from tests.impl.mixture.cases import FIELDS, KINDS, MEANS, lopsided

TWO = [[0, 1], [2, 3]]
EYE = np.eye(2)
NO_DENSITY = (
    "the law has no density at this {}: σ² is 0, and a component is a point or has a singular covariance"
)


def refusal(call, *arguments, kind=ValueError, **options):
    with pytest.raises(kind) as caught:
        call(*arguments, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"means": []}, "means must have shape (K, d) or (K,), and not be empty, got (0,)"),
        ({"means": 1.0}, "means must have shape (K, d) or (K,), and not be empty, got ()"),
        ({"means": [TWO]}, "means must have shape (K, d) or (K,), and not be empty, got (1, 2, 2)"),
        ({"means": [[0, 1], [2]]}, "means must be a rectangular array, but its rows differ in length"),
        ({"means": [0, np.nan]}, "means must be finite, got nan"),
        ({"weights": [1]}, "weights must have shape (2,), one for each mean, got (1,)"),
        ({"weights": [1, -0.5]}, "weights must not be negative, got -0.5"),
        ({"weights": [0, 0]}, "weights must not all be zero"),
        ({"weights": [np.inf, 1]}, "weights must be finite, got inf"),
        ({"scales": [1, 1, 1]}, "scales must be one number or have shape (2,), got (3,)"),
        ({"scales": -0.5}, "scales must not be negative, got -0.5"),
        ({"scales": np.nan}, "scales must be finite, got nan"),
        ({"scales": 1, "covariances": [EYE, EYE]}, "give scales or covariances, not both"),
        ({"covariances": EYE}, "covariances must have shape (2, 2, 2), got (2, 2)"),
        ({"covariances": [EYE, EYE * np.nan]}, "covariances must be finite, got nan"),
        ({"covariances": [1e9 * EYE, [[4, 1e-10], [0, 1]]]}, "covariances[1] must be symmetric"),
        ({"covariances": np.float32([EYE, [[4, 1e-4], [0, 1]]])}, "covariances[1] must be symmetric"),
        (
            {"covariances": [np.diag([1e-9, -1.234e-19]), EYE]},
            "covariances[0] must be positive semi-definite, but has eigenvalue -1.23e-19",
        ),
    ],
)
def test_bad_parameters(options, message):
    assert refusal(MixturePath, **{"means": TWO} | options) == message


@pytest.mark.parametrize("schedule", ["cosine", Cosine])
def test_what_is_no_schedule(schedule):
    message = refusal(MixturePath, TWO, schedule=schedule, kind=TypeError)
    assert message == f"schedule must be a Schedule, such as Linear() or Cosine(), got {schedule!r}"


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("velocity", (0.5, [1, 2, 3]), "x must have shape (..., 2), got (3,)"),
        ("velocity", (0.5, 1), "x must have shape (..., 2), got ()"),
        ("score", ([0.5], TWO), "t must be a scalar or have shape (2,), got shape (1,)"),
        ("score", ([0.5], [0, 1]), "t must be a scalar, got shape (1,)"),
        ("posterior_mean", (1.5, TWO), "t must be in [0, 1], got 1.5"),
        ("log_density", ([0.5, -0.25], TWO), "t must be in [0, 1], got -0.25"),
        ("divergence", (np.nan, TWO), "t must be in [0, 1], got nan"),
        ("velocity", ([0.5, 1], TWO), NO_DENSITY.format("t")),
        ("velocity", ("0", TWO), "t must hold real numbers, got dtype <U1"),
        ("velocity", (0, [1j, 0]), "x must hold real numbers, got dtype complex128"),
        ("sample", (2, 1), "t must be in [0, 1], got 2.0"),
        ("sample", (1j, 1), "t must hold real numbers, got dtype complex128"),
        ("sample", ([0, 1], 3), "t must be a scalar or have shape (3,), got shape (2,)"),
        ("sample", (0, -1), "size must be a whole number, at least 0, got -1"),
        ("sample", (0, 2.0), "size must be a whole number, at least 0, got 2.0"),
        ("transport", ([1],), "x must have shape (..., 2), got (1,)"),
        ("transport", ([1j, 0],), "x must hold real numbers, got dtype complex128"),
        ("transport", (TWO, -1), "start must be in [0, 1], got -1.0"),
        ("transport", (TWO, 1j), "start must hold real numbers, got dtype complex128"),
        ("transport", (TWO, 0, [1, 1]), "end must be a scalar, got shape (2,)"),
        ("transport", (TWO, 0, 1j), "end must hold real numbers, got dtype complex128"),
        ("transport", (TWO, 1, 0), NO_DENSITY.format("start")),
    ],
)
def test_bad_calls(method, arguments, message):
    kind = TypeError if "real" in message else ValueError
    assert refusal(getattr(MixturePath(TWO), method), *arguments, kind=kind) == message


@pytest.mark.parametrize("field", FIELDS)
def test_no_field_where_one_component_has_no_density(field):
    for path in lopsided("points"), lopsided("singular"), MixturePath(MEANS, [1, 0, 1]):
        assert refusal(getattr(path, field), 1, MEANS) == NO_DENSITY.format("t")


@pytest.mark.parametrize("seed", range(8))
def test_a_covariance_that_is_singular_but_for_rounding_has_no_density(seed):
    factor = np.random.default_rng(seed).normal(size=(1, 3, 2)) * 100
    path = MixturePath(MEANS[:1], covariances=factor @ factor.mT)
    assert refusal(path.score, 1, MEANS) == NO_DENSITY.format("t")


def test_a_covariance_just_clear_of_rounding_has_a_density():
    path = MixturePath([[0, 0]], covariances=[[[1, 1 - 2**-47], [1 - 2**-47, 1]]])
    assert path.log_density(1, [0, 0]) == pytest.approx(23 * np.log(2) - np.log(2 * np.pi), rel=1e-10)


@pytest.mark.parametrize(("dtype", "slip"), [(np.float64, 3e-11), (np.float32, 3e-5)])
def test_covariances_may_be_off_by_their_own_rounding(dtype, slip):
    path = MixturePath(
        [[0, 0]], covariances=np.array([[[4, slip], [0, -slip]]], dtype), schedule=Linear(1e-6)
    )
    np.testing.assert_allclose(path.covariances[0], [[4, slip / 2], [slip / 2, -slip]], rtol=1e-6)
    assert path.log_density(1, [0, 0]) == pytest.approx(-np.log(2 * np.pi * 2e-6))


def test_covariances_of_zero_are_points():
    path = MixturePath(TWO, covariances=np.zeros((2, 2, 2)))
    np.testing.assert_allclose(path.velocity(0.5, TWO), MixturePath(TWO).velocity(0.5, TWO), atol=1e-15)


def test_the_parameters_are_kept_whole_and_safe():
    means = np.array([1.0, 2.0])
    path = MixturePath(means, [0.5], [1e308, 1.5e308], Cosine())
    means[0] = 7
    assert (path.means.tolist(), path.scales.tolist(), path.dim) == ([[1], [2]], [0.5, 0.5], 1)
    assert path.weights == pytest.approx([0.4, 0.6])
    assert path.covariances is None
    assert lopsided("full").scales is None
    assert repr(path) == "<MixturePath K=2, d=1, schedule=Cosine()>"
    for array in path.means, path.scales, path.weights, lopsided("full").covariances:
        assert not array.flags.writeable


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("batch", [(), (0,), (3,), (2, 3), (2, 0, 1)])
def test_any_batch_shape(kind, batch):
    path, rng = lopsided(kind), np.random.default_rng(0)
    t, x = rng.uniform(0, 0.8, batch), rng.normal(size=(*batch, 3))
    x.flags.writeable = False
    for name in FIELDS:
        field = getattr(path, name)
        got = field(t, x)
        assert got.shape == field(0.5, x).shape == (batch if name in FIELDS[3:] else x.shape)
        for index in np.ndindex(batch):
            np.testing.assert_allclose(got[index], field(t[index], x[index]), rtol=1e-12)


@pytest.mark.parametrize(
    ("given", "want"),
    [("float16",) * 2, ("float32",) * 2, ("int8", "float64"), ("uint8", "float64"), ("bool", "float64")],
)
def test_the_result_is_float64s_rounded_to_the_dtype(given, want):
    path, x = lopsided("full"), np.array([[1, 0, 1]], given)
    exact = x.astype(float)
    np.testing.assert_array_equal(path.score(0.3, x), path.score(0.3, exact).astype(want), strict=True)
    np.testing.assert_array_equal(path.transport(x, 0.3, 0.3), exact.astype(want), strict=True)
    assert type(path.log_density(0.3, x[0])) is np.dtype(want).type


def test_a_path_that_has_been_used_can_be_pickled():
    path = lopsided("unequal")
    want = path.velocity(0.5, MEANS)
    assert (pickle.loads(pickle.dumps(path)).velocity(0.5, MEANS) == want).all()
