"""Which method serves which points, and that blocks, threads and shortlists change no answer."""

import threading
import tracemalloc
from collections import Counter

import numpy as np
import pytest
import threadpoolctl

from cfm_impl.mixture import Linear, MixturePath, blocks, components, fields
from cfm_impl.mixture.direct import Direct
from cfm_impl.mixture.expanded import Expanded, is_accurate
from cfm_impl.mixture.frameworks import exp_from_top
from cfm_impl.mixture.moment import Moment
from tests.impl.mixture.cases import FIELDS, KINDS, error, error_from_spec, lopsided, pair


@pytest.fixture
def calls(monkeypatch):
    """The (method, components, points) of each block that is evaluated."""
    seen, apply = [], fields.Evaluator._apply

    def spy(self, method, constants, field, moment, rows):
        seen.append((method, len(constants.means), len(rows)))
        return apply(self, method, constants, field, moment, rows)

    monkeypatch.setattr(fields.Evaluator, "_apply", spy)
    return seen


def cloud(count, dim, seed=0):
    return np.random.default_rng(seed).normal(size=(count, dim))


def run(path, t, size):
    path.velocity(t, path.sample(t, size))


@pytest.mark.parametrize(
    ("count", "dim", "t", "size", "want"),
    [
        (8, 2, 0.5, 2**14, [(Expanded, 8, 2**14)]),
        (8, 2, 0.5, 2**14 + 1, [(Expanded, 8, 2**14), (Expanded, 8, 1)]),
        (2, 64, 0.5, 2**11 + 1, [(Expanded, 2, 2**11), (Expanded, 2, 1)]),
        (600, 400, 0.2, 401, [(Expanded, 600, 400), (Expanded, 600, 1)]),
        (400, 600, 0.2, 401, [(Expanded, 400, 400), (Expanded, 400, 1)]),
        (16, 2, 1 - 1e-7, 2**12 + 1, [(Direct, 16, 2**12), (Direct, 16, 1)]),
        (16, 4, 1 - 1e-7, 2**9, [(Direct, 16, 2**9)]),
        (16, 4, 1 - 1e-7, 2**9 + 1, [(Direct, 1, 2**9 + 1)]),
    ],
)
def test_the_method_and_its_blocks(calls, count, dim, t, size, want):
    run(MixturePath(cloud(count, dim)), t, size)
    assert calls == want


def test_centring_keeps_far_data_on_the_fast_method(calls):
    run(MixturePath(cloud(8, 2) + 1000), 0.9, 10)
    assert calls == [(Expanded, 8, 10)]


def test_data_around_the_origin_is_not_copied_to_centre_it():
    near, far = MixturePath([-1, 1 + 1e9]), MixturePath([1, 1e9])
    assert np.shares_memory(near._fields.table.means, near.means)
    assert far._fields.table.centre == 0.5e9 + 0.5


def test_an_outlier_slows_no_point_but_its_own(calls):
    path = MixturePath(np.vstack([cloud(98, 2), [[1e4, 0], [-1e4, 0]]]))
    path.velocity(0.5, cloud(500, 2))
    path.velocity(0.5, np.vstack([cloud(500, 2), [[5e3, 0]]]))
    assert calls == [(Expanded, 100, 500), (Expanded, 100, 500), (Direct, 1, 1)]


@pytest.mark.parametrize(
    ("field", "limit"),
    [("velocity", 3), ("posterior_mean", 3), ("log_density", 1), ("score", 1 / 5), ("divergence", 1 / 5)],
)
def test_where_the_expansion_stops_being_accurate(field, limit):
    moment, variance, eps = Moment(1, 0, 0, 0, 0, tolerance=1e-3), 1 / 16, 1e-6
    square = limit * variance * (250 + 256)
    assert is_accurate(field, moment, variance, 9, eps, square * 0.9999)
    assert not is_accurate(field, moment, variance, 9, eps, square * 1.0001)


def test_the_tolerance_is_the_one_promised():
    tolerance = Moment.of(Linear(), np.array([0, 0.9, 0.9001, 1])).tolerance
    np.testing.assert_allclose(tolerance, [1e-12, 1e-12, 1e-9, 1e-9], rtol=1e-12)


@pytest.mark.parametrize("scales", [0, np.arange(24) % 3 * 2e-6], ids=["points", "unequal"])
@pytest.mark.parametrize("field", FIELDS)
def test_points_of_all_methods_come_back_in_order(calls, monkeypatch, field, scales):
    """Clusters of one to three close points give shortlists of every length."""
    monkeypatch.setattr(fields, "NUMPY_BLOCK", 2**8)
    monkeypatch.setattr(fields, "SMALL_JOB", 0)
    means = np.repeat(30 * cloud(12, 16), [1, 2, 3] * 4, axis=0) + 1e-6 * cloud(24, 16, seed=1)
    path = MixturePath(means, scales, np.arange(1, 25))
    t = np.tile([1 - 1e-5, 1e-3, 1 - 2e-5], 13)
    x = path.sample(t, len(t))
    x[3] = np.nan
    got = getattr(path, field)(t, x)
    assert (Direct, 3, 5) in calls
    assert (Expanded, 24, 13) in calls

    monkeypatch.setattr(fields, "SMALL_JOB", np.inf)
    want = getattr(path, field)(t, x)
    assert np.isnan(got[3]).all()
    assert error(np.delete(got, 3, axis=0), np.delete(want, 3, axis=0)) <= 1e-12


@pytest.mark.parametrize("scales", [0, np.arange(18) * 1e-8], ids=["points", "unequal"])
def test_a_shortlist_allows_for_the_rounding_of_its_logits(monkeypatch, scales):
    """Here they err by thousands of nats."""
    monkeypatch.setattr(fields, "SMALL_JOB", 0)
    means = np.repeat([[3e4, 1], [-3e4, 2]], 9, axis=0) + 1e-6 * cloud(18, 2)
    path, exact = pair(means, arguments=(1e-6,), scales=scales)
    assert error_from_spec(path, exact, "score", 1, path.sample(1, 4)) <= 1e-9


def test_a_shortlist_holds_the_components_within_75_nats(calls, monkeypatch):
    monkeypatch.setattr(fields, "SMALL_JOB", 0)
    behind = np.array([0, 74, 76, 300])
    means = 100 + np.sqrt(2 * behind) * 1e-3
    MixturePath(np.r_[means, np.full(40, -10.0)], schedule=Linear(1e-3)).velocity(1, [100])
    assert calls == [(Direct, 2, 1)]


def test_a_shortlist_of_nothing_but_nan_gives_nan(monkeypatch):
    monkeypatch.setattr(fields, "SMALL_JOB", 0)
    assert np.isnan(MixturePath(cloud(20, 2)).velocity(1 - 1e-7, [np.nan, 0])).all()


@pytest.mark.parametrize(("count", "method"), [(2**11, Direct), (2**11 + 1, Expanded)])
def test_hidden_values_take_the_accurate_method_if_it_is_affordable(calls, monkeypatch, count, method):
    monkeypatch.setattr(fields, "read", lambda value: None)
    run(MixturePath(cloud(count, 2)), 1 - 1e-7, 9)
    assert calls == [(method, count, 9)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [0, 1, 2, 3, 25])
def test_blocks_and_threads_change_no_answer(monkeypatch, kind, size):
    t = np.linspace(0, 0.8, size)
    x = lopsided(kind).sample(t, size)
    want = [getattr(lopsided(kind), field)(t, x) for field in FIELDS]
    monkeypatch.setattr(fields, "NUMPY_BLOCK", 8)
    for field, whole in zip(FIELDS, want, strict=True):
        got = getattr(lopsided(kind), field)(t, x)
        np.testing.assert_allclose(got, whole, rtol=1e-12, atol=1e-13, strict=True)
        assert got.flags.c_contiguous
        assert whole.flags.c_contiguous


def blas_threads():
    return {
        library["num_threads"] for library in threadpoolctl.threadpool_info() if library["user_api"] == "blas"
    }


@pytest.mark.parametrize(
    ("size", "allowed", "shared"), [(8, True, True), (7, True, False), (8, False, False)]
)
def test_many_blocks_go_to_threads_while_blas_has_one(monkeypatch, size, allowed, shared):
    monkeypatch.setattr(blocks, "thread_limit", lambda: 1)
    blocks._libraries.cache_clear()
    seen = Counter()

    def work(moment, x):
        seen[threading.current_thread().name, *(blas_threads() or {1 + (not shared)})] += 1
        return 1 / x

    with threadpoolctl.threadpool_limits(2), np.errstate(all="raise"):
        got = blocks.in_blocks(work, Moment(1, 0, 0, 0, 0), np.zeros(size), step=0, shape=(), threads=allowed)
        assert blas_threads() <= {2}
    [(thread, blas)] = seen
    assert (thread != "MainThread", blas) == (shared, 1 if shared else 2)
    assert got.tolist() == [np.inf] * size
    assert not blocks._threads_in_use.locked()


@pytest.mark.parametrize(("count", "threads"), [(2**14, True), (2**14 + 1, False)])
def test_large_products_are_left_to_blas(monkeypatch, count, threads):
    monkeypatch.setattr(fields, "in_blocks", lambda *arguments, **options: options)
    options = MixturePath(np.zeros((count, 64)))._fields.evaluate(
        "score", Moment(1, 0, 1, 0, 0), cloud(1, 64)
    )
    assert options == {"step": 64, "shape": (64,), "threads": threads}


@pytest.mark.parametrize("t", [0.3, 1 - 1e-6])
def test_memory_holds_no_array_of_points_by_components(monkeypatch, t):
    monkeypatch.setattr(fields, "LARGEST_BLOCK", 2**15)
    path = MixturePath(cloud(4000, 64))
    x = path.sample(t, 600)
    tracemalloc.start()
    path.velocity(t, x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4000 * 600 * 8 / 4


@pytest.mark.parametrize(("x", "shifted"), [(124, False), (126, True), (-126, True)])
def test_moderate_logits_are_not_shifted(x, shifted):
    table, point = MixturePath([0.0, 2.0, -1.0])._fields.table, np.array([[x + 1.0]])
    _, shift = Expanded(np, table, Moment(1, 0, 1, 0, 0), point, point).exponentials()
    assert np.any(shift) == shifted


def test_exp_stops_at_a_floor_below_the_top():
    odds, top = exp_from_top(np, np.array([[3.0, -np.inf], [1.0, 900.0]]))
    np.testing.assert_allclose(np.log(odds), [[0, -500], [-2, 0]])
    assert top.tolist() == [3, 900]


@pytest.mark.parametrize("x", [-1e4, -100, 100, 1e4])
def test_logits_of_any_size_and_sign(x):
    path, exact = pair([-1.0, 1.0, 2.0], weights=[1, 1e-200, 1e-300])
    assert error_from_spec(path, exact, "log_density", 0.5, np.array([[x]])) <= 1e-14


@pytest.mark.parametrize("scales", [[0.5, 0.7], [0.5, 0.5, 0.6, 0.7, 0.4]])
def test_short_and_long_shortlists_side_by_side(scales):
    """Padding must count for nothing, whichever components a short list holds."""
    means = np.array([[0.0], [1.0], [1.5], [500.0], [501.0]])[: len(scales)]
    x = np.array([[0.6], [500.4]])
    for order in (1, -1):
        path = MixturePath(means[::order], scales[::order])
        evaluator, moment = fields.Evaluator(path._fields, x), Moment.of(path.schedule, 1.0)
        assert error(evaluator.shortlisted("score", moment, x), evaluator.direct("score", moment, x)) <= 1e-12


def test_a_point_far_beyond_data_that_is_off_centre():
    path, x = MixturePath([[100.0], [101.0]], 1.0), np.array([[1e90]])
    assert path.score(0.5, x) == pytest.approx(-2 * x)


@pytest.mark.parametrize("scale", [2.0**-9, 2.0**9])
def test_a_matrixs_head_has_22_bits_at_any_scale(scale):
    assert components._head(scale * np.array([1 / 3, 0.5])).tolist() == [scale * 1398101 / 2**22, scale / 2]


def test_the_choice_of_method_weighs_the_field_and_the_distances_from_the_centre(monkeypatch):
    asked = []

    def never(field, moment, variance, dim, eps, square):
        asked.append((field, np.ravel(square).tolist()))
        return square < 0

    monkeypatch.setattr(fields, "is_accurate", never)
    monkeypatch.setattr(fields, "SMALL_JOB", 0)
    path = MixturePath([-103.0, -97.0])
    path.score(0.5, [[-48.0]])
    assert asked == [("score", [2.25]), ("score", [4])]
    assert path._fields.extent == 104


def test_two_components_keep_their_own_widths():
    got = MixturePath([0.0, 0.0], [1.0, 2.0]).log_density(1.0, [0.0])
    assert got == pytest.approx(np.log(0.75 / np.sqrt(2 * np.pi)))
