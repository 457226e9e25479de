"""Replay a tape over cache-sized blocks, without allocating.

On a million elements, an array expression spends most of its time fetching and allocating temporaries.
On a few blocks that are used again and again, a pass is several times cheaper.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfm_impl.ladder.tape import Node, Tape, Var, identity

# Observed: smaller blocks leave threads waiting for the interpreter, larger ones fall out of the cache.
BLOCK = 32_768
# Short blocks are kept for the next call, since setting them up costs as much as running them.
LONGEST_KEPT = 2048
CACHE_LINE = 64

# These refuse an output that is passed by position.
_BY_KEYWORD: dict[Any, Any] = {
    np.minimum: lambda a, b, out: np.minimum(a, b, out=out),
    np.maximum: lambda a, b, out: np.maximum(a, b, out=out),
}


class _Stage:
    """Steps that work on one set of registers. They find their arguments by position in a list of slots."""

    def __init__(self) -> None:
        self.steps: list[tuple[Any, Any]] = []
        self.views: list[tuple[int, int, np.dtype[Any]]] = []  # slot, register, dtype
        self.registers = 0

    def bind(self, slots: list[Any], shape: tuple[int, ...]) -> None:
        """Give each register memory that starts on a cache line: a vector load across two is slower."""
        width = (8 * math.prod(shape) // CACHE_LINE + 1) * CACHE_LINE
        memory = np.empty(self.registers * width + CACHE_LINE, np.uint8)
        start = -memory.ctypes.data % CACHE_LINE
        for slot, register, dtype in self.views:
            slots[slot] = np.ndarray(shape, dtype, memory, start + register * width)

    def run(self, slots: list[Any]) -> None:
        for function, arguments in self.steps:
            function(*arguments(slots))


class Program:
    """What `outputs` need of a tape: its scalar part once for each run, the rest once for each block."""

    def __init__(self, tape: Tape, outputs: Sequence[Var]) -> None:
        self._once, self._each = _Stage(), _Stage()
        self._registers: dict[Node, int] = {}
        self._slots: dict[Hashable, int] = {}
        self._contents: list[Any] = []
        self._kept: dict[int, list[Any]] = {}

        last_use: dict[Node, Node | None] = {var.node: None for var in outputs}
        for var in reversed(tape.results.values()):
            if var.node in last_use:
                for parent in _parents(var.node):
                    last_use.setdefault(parent, var.node)

        # A block is used again as soon as it is free, in place if possible. numpy would copy an operand
        # that overlaps an output of another item size.
        free: dict[int, list[int]] = defaultdict(list)
        sizes: dict[Node, int] = {}
        for var in itertools.chain(tape.inputs.values(), tape.results.values()):
            node, stage = var.node, self._stage(var)
            if node not in last_use:
                continue
            for parent in _parents(node):
                if last_use[parent] is node and not parent.scalar:
                    free[sizes[parent]].append(self._registers[parent])
            sizes[node] = var.dtype.itemsize
            spare = [] if node.scalar else free[sizes[node]]
            self._registers[node] = spare.pop() if spare else stage.registers
            stage.registers = max(stage.registers, self._registers[node] + 1)
            if node.function:
                arguments = itemgetter(*map(self._slot, (*node.operands, var)))
                stage.steps.append((_BY_KEYWORD.get(node.function, node.function), arguments))

        inputs = {label: var for label, var in tape.inputs.items() if var.node in last_use}
        self.scalars = {label: self._slot(var) for label, var in inputs.items() if var.node.scalar}
        self._columns = {label: self._slot(var) for label, var in inputs.items() if not var.node.scalar}
        self._outputs = [self._slot(var) for var in outputs]

    def _stage(self, var: Var) -> _Stage:
        return self._once if var.node.scalar else self._each

    def _slot(self, value: Any) -> int:
        """The place of a constant, or of a register seen as one dtype."""
        is_var = isinstance(value, Var)
        key = (self._stage(value), self._registers[value.node], value.dtype) if is_var else identity(value)
        if key not in self._slots:
            self._slots[key] = len(self._contents)
            self._contents.append(None if is_var else np.asarray(value))
            if is_var:
                self._stage(value).views.append((self._slots[key], self._registers[value.node], value.dtype))
        return self._slots[key]

    def run(
        self,
        scalars: Mapping[Any, float],
        columns: Mapping[Any, NDArray[Any]],
        outputs: Sequence[NDArray[Any]],
    ) -> None:
        """Fill `outputs` from the inputs, by label. All columns and outputs are of one length."""
        # Blocks are of one length, so the last may overlap the one before.
        size = len(outputs[0])
        length = math.ceil(size / math.ceil(size / BLOCK))
        slots = self._kept.pop(length, None) or self._bind(
            length
        )  # taken out, so that no two threads share it

        for label, slot in self.scalars.items():
            slots[slot][()] = scalars[label]
        self._once.run(slots)
        for start in (*range(0, size - length, length), size - length):
            for label, slot in self._columns.items():
                slots[slot][:] = columns[label][start : start + length]
            self._each.run(slots)
            for slot, output in zip(self._outputs, outputs, strict=True):
                output[start : start + length] = slots[slot]

        if length <= LONGEST_KEPT:
            self._kept = {length: slots}

    def _bind(self, length: int) -> list[Any]:
        slots = self._contents.copy()
        self._once.bind(slots, ())
        self._each.bind(slots, (length,))
        return slots


def _parents(node: Node) -> list[Node]:
    return list(dict.fromkeys(operand.node for operand in node.operands if isinstance(operand, Var)))
