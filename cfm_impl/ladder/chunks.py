"""Walk broadcast arrays of any layout in flat chunks, on several threads when that pays."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

# All three are observed. A chunk bounds the memory, yet spreads the fixed costs of the finer rungs.
CHUNK = 2**19
LEAST_PER_THREAD = 2**16
MOST_THREADS = 4  # more would only queue for the interpreter

Fill = Callable[[Sequence[NDArray[Any]], NDArray[Any], bool], None]


def thread_limit() -> int:
    """The processors that we may use, capped by `OMP_NUM_THREADS`."""
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return max(1, min(processors, MOST_THREADS, int(asked) if asked.isdecimal() else processors))


def for_each_chunk(fill: Fill, arrays: Sequence[NDArray[Any]], dtype: np.dtype[Any]) -> NDArray[Any]:
    """A new array, made by `fill(columns, out, whole)`. `whole` says that this chunk is the only one."""
    operands: Any = [*arrays, None]
    roles: Any = [["readonly"]] * len(arrays) + [["writeonly", "allocate", "no_subtype"]]
    walk = np.nditer(
        operands,
        flags=["external_loop", "buffered", "delay_bufalloc", "ranged", "zerosize_ok"],
        op_flags=roles,
        op_dtypes=[None] * len(arrays) + [dtype],
        buffersize=CHUNK,
    )
    result, size = walk.operands[-1], walk.itersize

    def work(part: Any, span: tuple[int, int]) -> None:
        with part:
            part.iterrange = span
            for *columns, out in part:
                fill(columns, out, len(out) == size)

    threads = min(size // LEAST_PER_THREAD, thread_limit()) if size >= 2 * LEAST_PER_THREAD else 1
    mine, *theirs = pairwise(size * k // threads for k in range(threads + 1))
    if not theirs:
        work(walk, mine)
        return result
    # The threads end with the call, so a fork finds none.
    with ThreadPoolExecutor(len(theirs)) as pool:
        futures = [pool.submit(work, walk.copy(), span) for span in theirs]
        work(walk, mine)
        for future in futures:
            future.result()
    return result
