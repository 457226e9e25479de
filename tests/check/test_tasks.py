"""Tasks give the same checks in one process as in several."""

import os
from functools import partial

import pytest

from cfm_check import Check
from cfm_check.errors import BadCall
from cfm_check.tasks import run


@pytest.mark.parametrize("jobs", [1, 2])
def test_checks_keep_the_order_of_their_tasks(jobs):
    checks, ended = tuple(Check(str(n), "proof", "passed") for n in range(9)), []
    tasks = [partial(list, [check]) for check in checks]
    assert run(tasks, jobs=jobs, advance=lambda: ended.append(1)) == checks
    assert len(ended) == 9


def test_a_worker_that_dies_is_an_error_and_no_hang():
    with pytest.raises(BadCall, match="a worker process died"):
        run([partial(os._exit, 1)] * 2, jobs=2)
