"""`check_model`, with exact fields bent by hand in place of trained networks."""

import numpy as np
import pytest

from cfm_check import Convention, check_model
from cfm_impl import Cosine, Linear, MixturePath
from tests.check.user_code.cases import judge

PATH = MixturePath([[2.0, 1.0], [-1.0, 0.0]], scales=[0.3, 0.6], weights=[0.7, 0.3])


def only(report):
    (check,) = report.checks
    return check.figures


def test_the_floor_is_that_of_a_gaussian_in_closed_form():
    # For standard data, Var(data − noise | x_t) = 1/(t² + (1 − t)²), whose mean over t is π/2.
    path = MixturePath([[0.0, 0.0]], scales=1.0)
    figures = only(check_model(lambda t, x: path.velocity(t, x) + 0.5, path))
    assert figures["floor"] == pytest.approx(np.pi / 2, rel=0.03)
    assert figures["excess"] == pytest.approx(0.25)


def test_the_tolerance_bounds_the_relative_error():
    def model(t, x):
        return 1.08 * PATH.velocity(t, x)

    assert only(check_model(model, PATH))["error"] == pytest.approx(0.08)
    assert check_model(model, PATH).ok
    assert not check_model(model, PATH, tolerance=0.07).ok


def test_the_error_is_placed_on_the_users_clock():
    def model(t, x):
        return -PATH.velocity(1 - t / 1000, x) * (t[:, None] < 900)

    figures = only(check_model(model, PATH, convention="diffusers"))
    assert figures["times"][-1] == 950
    assert figures["errors"] == pytest.approx([0] * 9 + [1], abs=1e-9)


@pytest.mark.parametrize("dtype", ["float64", "float16"])
@pytest.mark.parametrize("schedule", [Linear(), Linear(0.1), Cosine()], ids=repr)
def test_the_schedule_is_the_paths_and_points_are_data_too(schedule, dtype):
    path = MixturePath([-2.0, 2.0], schedule=schedule)
    check_model(path.velocity, path, dtype=dtype).assert_ok()
    check_model(path.posterior_mean, path, convention=Convention(predicts="data"), dtype=dtype).assert_ok()


@pytest.mark.parametrize(
    ("model", "says"),
    [
        (lambda t, x: -PATH.velocity(1 - t, x), "pass convention='openpi'"),
        (lambda t, x: -PATH.velocity(1 - t / 1000, x), "pass convention='diffusers'"),
        (PATH.posterior_mean, "the prediction is the data"),
        (lambda t, x: -PATH.velocity(t, x), "has the wrong sign"),
        (lambda t, x: 0 * x, "no other direction"),
        (lambda t, x: x * np.nan, "not finite"),
        (lambda x, t: PATH.velocity(t, x), r"runs as model\(x, t\)"),
        (lambda t, x: x[:, 0], "must have shape"),
    ],
)
def test_a_failure_is_explained(model, says):
    judge("model", model, says, {"mixture_path": PATH})
