"""Record numpy operations once, then replay them over cache-sized blocks without allocating.

On a million elements, an array expression spends most of its time fetching and allocating temporaries.
Replayed on a few reused blocks, a pass is several times cheaper. Recording also drops what is computed
twice or never used, so the code that is recorded need not care about either.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

# Observed: smaller blocks leave threads waiting for the interpreter, larger ones fall out of the cache.
BLOCK = 32_768
CACHE_LINE = 64


@dataclass(frozen=True, eq=False)
class Node:
    """`function(*operands)`; an input if it has no function. A scalar node is the same at every element."""

    scalar: bool
    function: Callable[..., Any] | None = None
    operands: tuple[Any, ...] = ()


class Var(NDArrayOperatorsMixin):
    """Stands in for an array while a `Tape` records."""

    def __init__(self, tape: Tape, node: Node, dtype: DTypeLike) -> None:
        self.tape = tape
        self.node = node
        self.dtype = np.dtype(dtype)

    def view(self, dtype: DTypeLike) -> Var:
        return Var(self.tape, self.node, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> Any:
        # A tail that is known to be zero is the number 0, and costs nothing.
        for one, other in (operands, operands[::-1]) if len(operands) == 2 else ():
            if isinstance(one, Var):
                continue
            if ufunc is np.multiply and one == 0:
                return 0.0
            if (ufunc, one) in _IDENTITIES or (ufunc is np.subtract and one == 0 and other is operands[0]):
                return other
        result = ufunc(*(np.ones((), o.dtype) if isinstance(o, Var) else o for o in operands))
        return self.tape.record(ufunc, operands, result.dtype)


_IDENTITIES = ((np.add, 0), (np.multiply, 1), (np.logical_and, True))
# These refuse an output that is passed by position.
_BY_KEYWORD: dict[Any, Callable[..., Any]] = {
    np.minimum: lambda a, b, out: np.minimum(a, b, out=out),
    np.maximum: lambda a, b, out: np.maximum(a, b, out=out),
}


def is_scalar(value: Any) -> bool:
    return not isinstance(value, Var) or value.node.scalar


def identity(value: Any) -> Hashable:
    """A key for dictionaries, since `==` on a `Var` records a comparison."""
    return (
        (value.node, value.dtype)
        if isinstance(value, Var)
        else (id(value) if np.ndim(value) else value, type(value))
    )


def lookup(table: NDArray[np.float64], index: Any) -> Any:
    """`table[index]`, where an index past either end gives the entry at that end."""
    return (
        index.tape.record(_take, (table, index), table.dtype)
        if isinstance(index, Var)
        else _take(table, index)
    )


def _take(table: NDArray[np.float64], index: Any, out: Any = None) -> Any:
    return table.take(index, None, out, "clip")


class Tape:
    """The operations recorded so far, each once, in an order in which they can run."""

    def __init__(self) -> None:
        self.inputs: list[Var] = []
        self.results: dict[Hashable, Var] = {}

    def input(self, *, scalar: bool) -> Var:
        self.inputs.append(Var(self, Node(scalar), np.float64))
        return self.inputs[-1]

    def record(self, function: Callable[..., Any], operands: tuple[Any, ...], dtype: DTypeLike) -> Var:
        keys = tuple(map(identity, operands))
        key = function, frozenset(keys) if function in (np.add, np.multiply) else keys
        if key not in self.results:
            node = Node(all(map(is_scalar, operands)), _BY_KEYWORD.get(function, function), operands)
            self.results[key] = Var(self, node, dtype)
        return self.results[key]


class Program:
    """What `outputs` need of a tape, on as few blocks of memory as will hold it."""

    def __init__(self, tape: Tape, outputs: Sequence[Var]) -> None:
        last_use: dict[Node, Node | None] = {var.node: None for var in outputs}
        for var in reversed(tape.results.values()):
            if var.node in last_use:
                last_use = dict.fromkeys(_parents(var.node), var.node) | last_use
        needed = [var for var in tape.results.values() if var.node in last_use]

        # A register is a block, or a single number for a scalar node. A slot is a register seen as a dtype.
        self._registers = _allocate([*tape.inputs, *needed], last_use)
        self._slots: dict[Hashable, int] = {}
        self._constants: list[Any] = []
        self._views: dict[bool, list[tuple[int, int, np.dtype[Any]]]] = {True: [], False: []}
        self._steps: dict[bool, list[tuple[Any, Any]]] = {True: [], False: []}
        for var in needed:
            arguments = itemgetter(*map(self._slot, (*var.node.operands, var)))
            self._steps[var.node.scalar].append((var.node.function, arguments))
        self._scalars = [self._slot(var) for var in tape.inputs if var.node.scalar]
        self._columns = [self._slot(var) for var in tape.inputs if not var.node.scalar]
        self._outputs = [self._slot(var) for var in outputs]
        self._counts = {
            kind: 1 + max((r for _, r, _ in views), default=0) for kind, views in self._views.items()
        }

    def _slot(self, value: Any) -> int:
        is_var = isinstance(value, Var)
        key = (value.node.scalar, self._registers[value.node], value.dtype) if is_var else identity(value)
        if key not in self._slots:
            self._slots[key] = len(self._constants)
            self._constants.append(None if is_var else np.asarray(value))
            if is_var:
                self._views[value.node.scalar].append(
                    (self._slots[key], self._registers[value.node], value.dtype)
                )
        return self._slots[key]

    def run(
        self, scalars: Sequence[float], columns: Sequence[NDArray[Any]], outputs: Sequence[NDArray[Any]]
    ) -> None:
        """Fill `outputs` from the tape's inputs. All columns and outputs are of one length."""
        slots = self._constants.copy()
        numbers = np.empty((self._counts[True], 1))
        for slot, register, dtype in self._views[True]:
            slots[slot] = np.ndarray((), dtype, numbers[register])
        for slot, scalar in zip(self._scalars, scalars, strict=True):
            slots[slot][()] = scalar
        for function, arguments in self._steps[True]:
            function(*arguments(slots))

        size = len(outputs[0])
        blocks = _aligned_rows(self._counts[False], min(size, BLOCK))
        for start in range(0, size, BLOCK):
            length = min(BLOCK, size - start)
            if start == 0 or length < BLOCK:
                for slot, register, dtype in self._views[False]:
                    slots[slot] = np.ndarray(length, dtype, blocks[register])
            for slot, column in zip(self._columns, columns, strict=True):
                slots[slot][:] = column[start : start + BLOCK]
            for function, arguments in self._steps[False]:
                function(*arguments(slots))
            for slot, output in zip(self._outputs, outputs, strict=True):
                output[start : start + BLOCK] = slots[slot]


def _parents(node: Node) -> list[Node]:
    return list(dict.fromkeys(operand.node for operand in node.operands if isinstance(operand, Var)))


def _allocate(variables: Sequence[Var], last_use: dict[Node, Node | None]) -> dict[Node, int]:
    """A register for each node. A block is reused as soon as it is free, in place if possible."""
    registers: dict[Node, int] = {}
    sizes = {var.node: var.dtype.itemsize for var in variables}
    free: dict[int, list[int]] = {size: [] for size in sizes.values()}
    fresh = {True: itertools.count(), False: itertools.count()}
    for node in sizes:
        for parent in _parents(node):
            if last_use[parent] is node and not parent.scalar:
                free[sizes[parent]].append(registers[parent])
        spare = [] if node.scalar else free[sizes[node]]
        registers[node] = spare.pop() if spare else next(fresh[node.scalar])
    return registers


def _aligned_rows(rows: int, length: int) -> NDArray[np.uint8]:
    """Room for `length` float64 in each row, on a cache line: vector loads that straddle two are slower."""
    width = (8 * length // CACHE_LINE + 1) * CACHE_LINE
    memory = np.empty(rows * width + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + rows * width].reshape(rows, width)
