"""Layouts, sizes, threads and memory."""

import multiprocessing
import os
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cfm_impl
from cfm_impl.ladder import chunks, program

RNG = np.random.default_rng(7)
X = RNG.standard_normal((12, 30, 10))


def velocity(x, t=0.4):
    return cfm_impl.marginal_velocity(t, x, a=0.95, sigma_min=0.0)


@pytest.fixture
def four_processors(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", {0: {0, 1, 2, 3}}.get, raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.usefixtures("four_processors")
@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        lambda x: x.T,
        lambda x: x[::-1, ::2, 3:],
        lambda x: x.transpose(1, 2, 0).astype(">f8"),
        lambda x: np.broadcast_to(x[:1], x.shape),
        lambda x: x[:, :0],
    ],
)
def test_the_layout_does_not_matter(view, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK", 700)
    monkeypatch.setattr(chunks, "LEAST_PER_THREAD", 500)
    monkeypatch.setattr(program, "BLOCK", 256)
    x = view(X)
    t = np.linspace(0.3, 0.5, len(x)).reshape(-1, 1, 1)
    flat = velocity(x.ravel(), np.broadcast_to(t, x.shape).ravel())
    assert np.array_equal(velocity(x, t), flat.reshape(x.shape))
    assert np.allclose(flat, ((0.95 * np.tanh(0.95 * t * x / (1 - t) ** 2) - x) / (1 - t)).ravel())


def test_the_result_is_a_plain_array():
    class Tagged(np.ndarray):
        __array_priority__ = 1.0

    assert type(chunks.for_each_chunk(lambda *_: None, [X.view(Tagged)], X.dtype)) is np.ndarray


@pytest.mark.usefixtures("four_processors")
@pytest.mark.parametrize(
    ("asked", "want"), [("1", 1), (" 2,1", 2), ("64", 4), ("", 4), ("many", 4), ("0", 1), (None, 4)]
)
def test_omp_num_threads_caps_the_threads(asked, want, monkeypatch):
    if asked is not None:
        monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert chunks.thread_limit() == want


@pytest.mark.parametrize(("processors", "want"), [(None, 1), (3, 3), (64, 4)])
def test_without_affinity_the_processor_count_serves(processors, want, monkeypatch):
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    monkeypatch.setattr(os, "cpu_count", lambda: processors)
    assert chunks.thread_limit() == want


@pytest.mark.usefixtures("four_processors")
@pytest.mark.parametrize(("size", "parts"), [(2**17 - 1, 1), (2**17, 2), (3 * 2**16, 3), (2**20, 4)])
def test_large_arrays_are_shared_out_and_no_thread_outlives_the_call(size, parts):
    seen, threads, before = [], set(), threading.active_count()

    def fill(columns, out, whole):
        threads.add(threading.get_ident())
        seen.append((len(out), whole))
        out[:] = columns[0]

    assert np.array_equal(chunks.for_each_chunk(fill, [np.arange(size)], np.dtype(float)), np.arange(size))
    assert seen == [(size // parts, parts == 1)] * parts
    assert (len(threads) > 1) == (parts > 1)
    assert threading.active_count() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.usefixtures("four_processors")
def test_a_forked_child_can_use_threads_too():
    x = np.resize(X, 2**17)
    want = velocity(x)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_equal(velocity(x), want)
    )
    child.start()
    child.join()
    assert child.exitcode == 0


def test_callers_on_several_threads_do_not_share_blocks():
    rows = RNG.standard_normal((40, 2000))
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(velocity, rows)), [velocity(row) for row in rows])


def test_extra_memory_does_not_grow_with_the_size(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    def extra(size):
        t, s = np.broadcast_to([0.5, 1.0], (size // 2, 2)), np.array([0.0, 0.5])
        tracemalloc.start()
        output = cfm_impl.conditional_velocity(t, 0.3, x1=1.5, sigma_min=s).nbytes
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - output

    assert extra(8 * chunks.CHUNK) < 1.05 * extra(2 * chunks.CHUNK)
