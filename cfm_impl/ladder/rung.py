"""One rung: a formula recorded in one arithmetic, with the test that says which elements it got right."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfm_impl.ladder import exact
from cfm_impl.ladder.bounded import MODERATE
from cfm_impl.ladder.folding import scalar
from cfm_impl.ladder.pairs import total
from cfm_impl.ladder.recorder import Recorder
from cfm_impl.ladder.tape import Program

CONSTANT_BITS = 110  # a head and a tail hold 106


class Rung:
    """`formula`, where the arguments in `columns` are arrays and those in `scalars` are not."""

    def __init__(
        self, formula: Callable[..., Any], scalars: Sequence[str], columns: Sequence[str], ops: Recorder
    ) -> None:
        arrays = {name: ops.column(name) for name in columns}
        result = formula(ops, **arrays, **{name: scalar(name) for name in scalars})
        value = total(result.pair)

        self.needs_test = not result.worst <= ops.tolerance
        if self.needs_test:
            room = ops.tolerance - result.relative
            ops.require(room > 0 and (result.slack * (1 / room)).value() <= abs(value))
        else:
            ops.require(np.equal(value, value))  # not NaN

        self._constants = list(ops.constants)
        self._program = Program(ops.tape, [value, ops.sure])

    def answer(
        self, scalars: Mapping[str, float], columns: Sequence[NDArray[Any]], out: NDArray[Any]
    ) -> NDArray[np.intp]:
        """Fill `out`, and return the positions where it cannot be trusted."""
        words: list[float] = []
        for constant in self._constants:
            ball = exact.settle(constant.formula, scalars, CONSTANT_BITS)
            if ball.top and not 1 / MODERATE <= abs(float(ball)) <= MODERATE:
                return np.arange(len(out))
            words += ball.pair()
        sure = np.empty(len(out), bool)
        self._program.run(words, columns, [out, sure])
        return np.flatnonzero(~sure)
