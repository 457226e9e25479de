"""Run independent pieces of checking, in this process or in several, with the same result."""

import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import active_children, get_context, parent_process

from cfm_check.errors import BadCall
from cfm_check.interrupts import uninterrupted
from cfm_check.report import Check

# To run in another process a task must pickle: a `functools.partial` of a module's function does.
Task = Callable[[], list[Check]]


def run(
    tasks: Sequence[Task], *, jobs: int = 1, advance: Callable[[], object] = lambda: None
) -> tuple[Check, ...]:
    """The tasks' checks, in the tasks' order. `advance` is called as each task ends."""
    if min(jobs, len(tasks)) > 1:
        return _in_processes(tasks, jobs, advance)
    checks: list[Check] = []
    for task in tasks:
        checks += task()
        advance()
    return tuple(checks)


def _in_processes(tasks: Sequence[Task], jobs: int, advance: Callable[[], object]) -> tuple[Check, ...]:
    others = set(active_children())
    # Spawned, because a subject's libraries (torch, JAX) may hold threads that a fork would break.
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), _follow_parent)
    try:
        with uninterrupted():  # or Ctrl-C would make a worker that is still starting print a traceback
            futures = [pool.submit(task) for task in tasks]
        for future in as_completed(futures):
            future.result()
            advance()
        return tuple(check for future in futures for check in future.result())
    except BrokenProcessPool as error:
        raise BadCall("a worker process died: the subject crashed it, or memory ran out") from error
    finally:
        workers = set(active_children()) - others
        for worker in workers:
            worker.terminate()
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C for the parent to answer, and do not outlive a parent that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait_then_exit() -> None:
        parent = parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=wait_then_exit, daemon=True).start()
