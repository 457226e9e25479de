"""One rung: a formula recorded in one arithmetic, with the test that says which elements it got right."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfm_impl.ladder import exact
from cfm_impl.ladder.bounded import MODERATE
from cfm_impl.ladder.folding import scalar
from cfm_impl.ladder.pairs import U, total
from cfm_impl.ladder.program import Program
from cfm_impl.ladder.recorder import Recorder

CONSTANT_BITS = 110  # a head and a tail hold 106


class Rung:
    """`formula`, where the arguments in `columns` are arrays and those in `scalars` are not."""

    def __init__(
        self, formula: Callable[..., Any], scalars: Sequence[str], columns: Sequence[str], ops: Recorder
    ) -> None:
        result = formula(
            ops, **{name: ops.column(name) for name in columns}, **{name: scalar(name) for name in scalars}
        )
        self.always_sure = result.worst <= ops.tolerance

        # The last operation may be rough if that fits the tolerance and leaves most of it to the test.
        value, spent = total(result.pair), 0.0
        if result.rough and result.rough[1] <= (ops.tolerance - result.worst if self.always_sure else U):
            value, spent = result.rough

        if self.always_sure:
            ops.require(np.equal(value, value))  # not NaN
        else:
            room = ops.tolerance - spent - result.relative
            ops.require(room > 0 and (result.slack * (1 / room)).value() <= abs(value))
        self._program = Program(ops.tape, [value, ops.sure])
        self._constants = {constant for constant, _ in self._program.scalars}

    def answer(
        self, scalars: Mapping[str, float], columns: Mapping[str, NDArray[Any]], out: NDArray[Any]
    ) -> NDArray[np.bool]:
        """Fill `out`, and say which of its elements are within the tolerance."""
        sure = np.zeros(len(out), bool)
        balls = exact.as_balls(scalars)
        words = {}
        for constant in self._constants:
            ball = exact.settle(constant.formula, balls, CONSTANT_BITS)
            if ball.top and not 1 / MODERATE <= abs(float(ball)) <= MODERATE:
                return sure
            words[constant, 0], words[constant, 1] = ball.pair()
        self._program.run(words, columns, [out, sure])
        return sure
