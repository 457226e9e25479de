"""Record what ordinary numpy code does, so that a `Program` can replay it.

What is computed twice is recorded once, and arithmetic with a known 0 or 1 not at all. So the code that
is recorded can stay plain.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

_NEUTRAL: dict[np.ufunc, int] = {np.add: 0, np.multiply: 1, np.logical_and: True}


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
        for known in (operand for operand in operands if not isinstance(operand, Var)):
            if ufunc is np.multiply and known == 0:
                return 0.0
            if known == _NEUTRAL.get(ufunc):
                return self
        kinds = (o.dtype if isinstance(o, Var) else np.result_type(o) for o in operands)
        return self.tape.record(ufunc, operands, ufunc.resolve_dtypes((*kinds, None))[-1])


class Tape:
    """The inputs by label, and the operations so far, in an order in which they can run."""

    def __init__(self) -> None:
        self.inputs: dict[Any, Var] = {}
        self.results: dict[Hashable, Var] = {}

    def input(self, label: Hashable, *, scalar: bool) -> Var:
        return self.inputs.setdefault(label, Var(self, Node(scalar), np.float64))

    def record(self, function: Callable[..., Any], operands: tuple[Any, ...], dtype: DTypeLike) -> Var:
        keys = tuple(map(identity, operands))
        key = function, frozenset(keys) if function in _NEUTRAL else keys  # those three commute
        node = Node(all(map(is_scalar, operands)), function, operands)
        return self.results.setdefault(key, Var(self, node, dtype))


def is_scalar(value: Any) -> bool:
    return not isinstance(value, Var) or value.node.scalar


def identity(value: Any) -> Hashable:
    """A key for dictionaries, since `==` on a `Var` records a comparison."""
    if isinstance(value, Var):
        return value.node, value.dtype
    return id(value) if isinstance(value, np.ndarray) else repr(value)


def lookup(table: NDArray[np.float64], index: Any) -> Any:
    """`table[index]`, where an index past either end gives the entry at that end."""
    return (
        index.tape.record(_take, (table, index), table.dtype)
        if isinstance(index, Var)
        else _take(table, index)
    )


def _take(table: NDArray[np.float64], index: Any, out: Any = None) -> Any:
    return table.take(index, out=out, mode="clip")
