"""Recording and replaying."""

import inspect

import numpy as np
import pytest

from cfm_impl import kernels
from cfm_impl.ladder import climb, program
from cfm_impl.ladder.program import Program
from cfm_impl.ladder.tape import Tape, lookup

TABLE = np.array([10.0, 20.0, 30.0])


def formula(x, c):
    index = (x.view(np.int64) >> 52) - 1023
    return np.maximum(lookup(TABLE, index), c * c) + np.minimum(x, 2.0) * x, x > c


@pytest.mark.parametrize("size", [1, 7, 8, 9, 100])
def test_a_replay_equals_plain_numpy(size, monkeypatch):
    monkeypatch.setattr(program, "BLOCK", 8)
    tape = Tape()
    replay = Program(tape, formula(tape.input("x", scalar=False), tape.input("c", scalar=True)))
    for c in (4.0, 5.0):  # the second run finds the blocks of the first
        x = 2 ** np.random.default_rng(size).uniform(-2, 5, size)
        outputs = [np.empty(size), np.empty(size, bool)]
        replay.run({"c": c}, {"x": x}, outputs)
        assert np.array_equal(outputs, formula(x, c))


def test_nothing_is_done_twice_or_in_vain():
    tape = Tape()
    x, y, unused = tape.input("x", scalar=False), tape.input("y", scalar=False), tape.input("c", scalar=True)
    _ = x / unused
    assert x * y is y * x
    assert x - y is not y - x
    assert (x + 0.0) * 1 is x
    assert x * 0 == 0
    replay = Program(tape, [(x * y + 2) * 3])
    assert (len(replay._each.steps), replay._each.registers, replay.scalars) == (3, 2, {})


def test_blocks_start_on_cache_lines_and_only_short_ones_are_kept():
    tape = Tape()
    replay = Program(tape, [tape.input("x", scalar=False) * tape.input("y", scalar=False)])
    for size in (2048, 2049):
        replay.run({}, dict.fromkeys("xy", np.ones(size)), [np.empty(size)])
    assert list(replay._kept) == [2048]
    assert [block.ctypes.data % 64 for block in replay._kept[2048]] == [0, 0]


@pytest.mark.parametrize(
    ("kernel", "columns", "passes"),
    [
        (kernels.posterior_mean, ("x",), 41),
        (kernels.marginal_velocity, ("x",), 60),
        (kernels.marginal_velocity, ("t", "x"), 143),
        (kernels.marginal_log_density, ("x",), 85),
        (kernels.conditional_velocity, ("x",), 18),
        (kernels.nonlinearity_gap, ("x",), 96),
    ],
)
def test_the_first_float64_rung_takes_few_passes(kernel, columns, passes):
    scalars = tuple(name for name in list(inspect.signature(kernel).parameters)[1:] if name not in columns)
    problem = climb.Problem(kernel, scalars, columns, (("t", (0, 1)), ("s", (0, 1))), climb.TOLERANCE_FLOAT64)
    assert len(climb._rung(problem, 1)._program._each.steps) <= passes
