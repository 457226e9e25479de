"""Work through the points a block at a time, so that memory stays bounded."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from cfm_impl.ladder.chunks import thread_limit
from cfm_impl.mixture.frameworks import Array, namespace
from cfm_impl.mixture.moment import Moment

LEAST_FOR_THREADS = 8  # blocks
_threads_in_use = threading.Lock()  # BLAS's thread count is global, so one call at a time may change it


def in_blocks(
    work: Callable[..., Array],
    moment: Moment,
    *arrays: Array,
    step: int,
    shape: tuple[int, ...],
    threads: bool,
) -> Array:
    """`work(moment, *arrays)`, `step` rows at a time. Each row of the result has `shape`.

    numpy's exp takes most of the time, and uses one core. So with `threads`, several share the blocks, and
    BLAS's own, which would be in their way, rest meanwhile.
    """
    total, step = arrays[0].shape[0], max(step, 1)
    if total <= step:
        return work(moment, *arrays)
    blocks = [slice(first, first + step) for first in range(0, total, step)]

    def result_at(rows: slice) -> Array:
        return work(moment.at(rows), *[array[rows] for array in arrays])

    if (xp := namespace(arrays[0])) is not np:
        return xp.concat(list(map(result_at, blocks)))
    result = np.empty((total, *shape))

    @np.errstate(all="ignore")  # a new thread does not inherit the caller's
    def fill(rows: slice) -> None:
        result[rows] = result_at(rows)

    if threads and len(blocks) >= LEAST_FOR_THREADS and _threads_in_use.acquire(blocking=False):
        try:
            with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(thread_limit()) as pool:
                list(pool.map(fill, blocks))
        finally:
            _threads_in_use.release()
    else:
        list(map(fill, blocks))
    return result


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
