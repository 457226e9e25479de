from types import SimpleNamespace

import numpy as np
import pytest
from mpmath import MPContext
from scipy.integrate import solve_ivp

from cfm_impl.mixture import Cosine, Linear, MixturePath, VariancePreserving, transport
from tests.impl.mixture.cases import KINDS, MEANS, error, lopsided

LINE, WIDTHS, WEIGHTS = np.array([-2, 0.5, 0.9, 3]), np.array([0.3, 0.1, 0.2, 0.6]), [1, 2, 3, 4]


def column(*values):
    return np.array(values, float)[:, None]


def integrated(path, x, start, end):
    """The flow of `velocity`, in the path's own time."""

    def slope(t, state):
        return path.velocity(t, state.reshape(x.shape)).ravel()

    return (
        solve_ivp(slope, (start, end), x.ravel(), "DOP853", rtol=1e-12, atol=1e-12).y[:, -1].reshape(x.shape)
    )


@pytest.mark.parametrize(
    ("path", "start", "end"),
    [
        (lopsided("unequal", VariancePreserving()), 0, 1),
        (lopsided("full", Cosine(), shift=3), 1, 0.2),
        (lopsided("points", Linear(0.1)), 0.3, 0.8),
        (MixturePath(MEANS, 3.0), 0.2, 1),
        (MixturePath(MEANS[:1], 0.5, schedule=Cosine()), 0.9, 0.1),
        (MixturePath(MEANS[:1], covariances=KINDS["singular"]["covariances"][:1]), 0.2, 0.9),
        (MixturePath(LINE, WIDTHS, WEIGHTS, VariancePreserving()), 1, 0.1),
        (MixturePath(LINE, covariances=WIDTHS.reshape(4, 1, 1)), 0, 1),
    ],
    ids=str,
)
def test_it_is_the_flow_of_the_velocity(path, start, end):
    x = path.sample(start, 3)
    assert error(path.transport(x, start, end), integrated(path, x, start, end)) <= 1e-9


@pytest.mark.parametrize(("start", "end"), [(0, 1), (1, 0.5)])
def test_on_a_line_the_mass_beyond_a_point_is_kept(start, end):
    ctx = MPContext()
    ctx.dps = 30

    def log_tail(t, x, side):
        widths = [ctx.hypot(t * ctx.mpf(width), 1 - t) for width in WIDTHS]
        parts = zip(WEIGHTS, t * LINE, widths, strict=True)
        return ctx.log(sum(w * ctx.ncdf(side * (mean - ctx.mpf(x)) / width) / 10 for w, mean, width in parts))

    x = column(-1e8, -50, -1.2, 0.1, 0.6, 7, 50, 1e8)
    carried = MixturePath(LINE, WIDTHS, WEIGHTS).transport(x, start, end)
    for [before], [after] in zip(x, carried, strict=True):
        side = np.sign(before - 0.7)
        assert abs(log_tail(end, after, side) / log_tail(start, before, side) - 1) <= 2e-14


def test_tails_too_far_for_a_logarithm_follow_the_widest_component():
    np.testing.assert_allclose(
        MixturePath(LINE, WIDTHS).transport(column(1e200, -1e300)), column(6e199, -6e299)
    )


def test_a_point_in_a_gap_between_modes():
    """The mass to its left differs from the first mode's by 1e-38 at most, and it follows the nearer mode."""
    got = MixturePath([-2, 2], weights=[1, 3]).transport(column(-0.5, 0.5), 0.9, 0.95)
    np.testing.assert_allclose(got, column(-1.25, 1.25), rtol=1e-14)


def test_on_a_line_the_limit_is_the_very_point():
    assert MixturePath([-2, 2]).transport(column(-40, -1e-300, 0, 1e200)).tolist() == [[-2], [-2], [0], [2]]
    quartile = 0.6744897501960817
    got = MixturePath([0.3, 0, -1e-9], weights=[1, 2, 1]).transport(
        column(-quartile - 1e-9, -quartile + 1e-9, quartile - 1e-9, quartile + 1e-9)
    )
    assert got.tolist() == [[-1e-9], [0], [0], [0.3]]
    assert MixturePath([0, 0]).transport([1]) == 0


def test_a_point_beside_a_gaussian():
    got = MixturePath([0, 0], [0, 1]).transport(column(-0.6, 1.1503493803760079))  # Φ is 7/8 at the second
    assert got[0] == 0
    assert got[1] == pytest.approx(0.6744897501960817, rel=1e-14)


def test_one_gaussian_is_flattened_onto_its_support():
    got = MixturePath([[1, 2]], covariances=[[[2, 2], [2, 2]]]).transport([1.5, 0.5])
    np.testing.assert_allclose(got, [3, 4], rtol=1e-14)
    assert np.isfinite(
        MixturePath(MEANS[:1], covariances=KINDS["singular"]["covariances"][:1]).transport(MEANS)
    ).all()


def on_a_line_and_in_a_plane(widths, across, shift=0, schedule=None):
    """The first coordinate of the second path flows as the first path does."""
    schedule = schedule or Linear()
    covariances = [np.diag([width**2, across**2]) for width in widths]
    plane = MixturePath(np.c_[LINE + shift, 0 * LINE], None, WEIGHTS, schedule, covariances=covariances)
    return MixturePath(LINE + shift, widths, WEIGHTS, schedule), plane


@pytest.mark.parametrize(
    ("widths", "shift", "start", "end"),
    [(WIDTHS, 1e4, 0, 1), (1e-5 * WIDTHS, 0, 1, 0), (WIDTHS * [1, 0, 1, 0], 10, 0, 1)],
    ids=["far", "back from narrow modes", "the limit on lines and modes"],
)
def test_the_solver_agrees_with_the_quantiles(widths, shift, start, end):
    line, plane = on_a_line_and_in_a_plane(widths, 0.5, shift)
    x = plane.sample(start, 12)
    got = plane.transport(x, start, end)
    np.testing.assert_allclose(got[:, :1], line.transport(x[:, :1], start, end), atol=1e-8, rtol=0)
    np.testing.assert_allclose(got[:, 1], x[:, 1] * 0.5 ** (end - start), atol=1e-8, rtol=0)


def test_in_a_plane_the_limit_is_the_very_point():
    schedule = VariancePreserving()
    line, plane = (
        MixturePath(LINE, 0, WEIGHTS, schedule),
        MixturePath(np.c_[LINE, 0 * LINE], 0, WEIGHTS, schedule),
    )
    x = plane.sample(0, 12)
    np.testing.assert_array_equal(plane.transport(x), line.transport(x[:, :1]) * [1, 0])
    assert MixturePath([[0, 0], [1, 1]]).transport([1e-15, 0], start=1 - 1e-15).tolist() == [0, 0]


@pytest.mark.parametrize("dim", [1, 2])
def test_blocks_shapes_and_rows_that_are_not_finite(monkeypatch, dim):
    path = MixturePath(MEANS[:, :dim], 0.5)
    x = path.sample(0, 6)
    want = path.transport(x, 0, 0.2)
    x[1, 0], x[4, -1] = np.nan, np.inf
    want[[1, 4]] = np.nan
    monkeypatch.setattr(transport, "BLOCK", 5)
    np.testing.assert_allclose(
        path.transport(x.reshape(2, 3, dim), 0, 0.2), want.reshape(2, 3, dim), atol=1e-9
    )
    assert path.transport(x[:0]).shape == (0, dim)
    assert path.transport(np.float32(x[0])).dtype == np.float32


@pytest.mark.parametrize(("dim", "method", "want"), [(1, "_by_quantiles", [4, 1]), (2, "_by_solver", [5])])
def test_a_block_is_as_large_as_its_arrays_allow(monkeypatch, dim, method, want):
    sizes = []
    monkeypatch.setattr(transport, "BLOCK", 12)
    monkeypatch.setattr(transport, method, lambda fields, x, start, end: sizes.append(len(x)) or x)
    MixturePath(MEANS[:, :dim]).transport(np.zeros((5, dim)))
    assert sizes == want


def test_a_far_particle_keeps_its_digits_on_the_way_in():
    path = MixturePath([[1, 0], [-1, 0]], 1e-9)
    np.testing.assert_allclose(path.transport([1e9, 2e9]), [2, 2], atol=1e-8, rtol=0)


def test_no_time_passes():
    got = lopsided("points").transport(MEANS, 1, 1)
    assert (got == MEANS).all()
    assert not np.shares_memory(got, MEANS)


def test_only_rows_that_disagree_are_solved_again(monkeypatch):
    answers = iter([[[9, 0], [9, 0], [0, 0]], [[9, 2.4e-8], [9, 2.6e-8], [0, 1]], [[9, 2.7e-8], [0, 1]]])
    asked = []

    def solve(fields, x, first, last, tolerance):
        asked.append((x[:, 0].tolist(), tolerance))
        return np.array(next(answers), float)

    monkeypatch.setattr(transport, "_solve", solve)
    got = MixturePath([[1, 0], [-1, 0]], 0.5).transport([[1, 0], [2, 0], [3, 0]])
    assert got.tolist() == [[9, 2.4e-8], [9, 2.7e-8], [0, 1]]
    assert asked == [([1, 2, 3], 1e-10), ([1, 2, 3], 1e-12), ([2, 3], 3e-14)]


@pytest.mark.parametrize(("name", "value"), [("MAX_STEPS", 2), ("TOLERANCES", (1e-2, 1e-4))])
def test_an_unconverged_answer_is_never_returned(monkeypatch, name, value):
    monkeypatch.setattr(transport, name, value)
    with pytest.raises(RuntimeError) as caught:
        lopsided("unequal").transport(MEANS[:2])
    assert (
        str(caught.value)
        == "transport did not converge to 1e-08 at 2 of the points, such as x = [1.5, 0.4, -0.7]"
    )


def test_a_quantile_that_is_not_found_raises(monkeypatch):
    from scipy.optimize import elementwise

    failed = SimpleNamespace(success=np.array([True, False]))
    monkeypatch.setattr(elementwise, "find_root", lambda *args, **kwargs: failed)
    with pytest.raises(RuntimeError, match=r"^transport found no quantile for x = \[0.5\]$"):
        MixturePath([-1, 1], 0.5).transport([[0.1], [0.5]])


@pytest.mark.filterwarnings("error")
def test_the_limit_at_points_emits_no_warning():
    assert MixturePath([-2, 2]).transport([[0.3]]).tolist() == [[2]]


def test_a_solver_that_stops_short_gives_no_answer(monkeypatch):
    monkeypatch.setattr(transport, "MAX_STEPS", 1)
    fields = lopsided("singular")._fields
    fields.least_variance = -1e-18  # as rounding may leave it
    assert np.isnan(transport._solve(fields, MEANS, 1.0, 0.01, 1e-10)).all()
