"""Three arithmetics on a pair (head, tail) of float64 arrays, which stands for their sum.

Each states its own relative error, in units of U; all are derived, barring overflow and underflow. An
operation also rounds the tails that it is given. That is paid for by one invariant: a pair's error bound
is at least 8U·|tail|. Two roundings of the tails then enlarge a bound by a quarter at most.

Every operation commutes with a change of sign, so an odd formula stays exactly odd.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

U = 2.0**-53  # the relative error of one rounding
MANTISSA_BITS = 52

Pair = tuple[Any, Any]


@dataclass(frozen=True)
class Arithmetic:
    """`enter` takes in a finer pair. A result errs by `growth` times what it inherits, plus its own error."""

    enter: Callable[[Pair], Pair]
    add: Callable[[Pair, Pair], Pair]
    multiply: Callable[[Pair, Pair], Pair]
    divide: Callable[[Pair, Pair], Pair]
    growth: float
    sum_error: float  # of `enter` and `add`
    product_error: float  # of `multiply` and `divide`


def total(a: Pair) -> Any:
    return a[0] + a[1]


def scale(a: Pair, factor: Any) -> Pair:
    """Exact, for a factor that is a power of two of either sign."""
    return a[0] * factor, a[1] * factor


def bits(value: Any) -> Any:
    return (np.float64(value) if isinstance(value, float) else value).view(np.int64)


def truncate(value: Any, kept: int) -> Any:
    """`value` cut toward zero, to its leading bit and `kept` more."""
    return (bits(value) & -(1 << MANTISSA_BITS - kept)).view(np.float64)


def _add(a: Pair, b: Pair) -> Pair:
    """Knuth's two-sum recovers the rounding error of the heads' sum, exactly."""
    head = a[0] + b[0]
    b_share = head - a[0]
    return head, ((a[0] - (head - b_share)) + (b[0] - b_share)) + (a[1] + b[1])


# Split: heads are cut to 26 bits, so that the product of two is exact. Tails are 2^−25 of the whole, and
# a product or a quotient makes seven roundings of that size.


def _narrow(a: Pair) -> Pair:
    head = truncate(total(a), 25)
    return head, (a[0] - head) + a[1]


def _split_multiply(a: Pair, b: Pair) -> Pair:
    (a_head, a_tail), (b_head, b_tail) = _narrow(a), _narrow(b)
    return a_head * b_head, a_head * b_tail + a_tail * total(b)


def _split_divide(a: Pair, b: Pair) -> Pair:
    b_head, b_tail = _narrow(b)
    head = truncate(total(a) / total(b), 25)
    return head, ((a[0] - head * b_head) + (a[1] - head * b_tail)) / total(b)


# Double-double: heads keep all 53 bits, and Dekker's product recovers what their product loses. A result's
# tail is at most 3U of the whole.


def normalize(a: Pair) -> Pair:
    head = total(a)
    return head, a[1] if head is a[0] else (a[0] - head) + a[1]


def _halves(value: Any) -> Pair:
    """Veltkamp's split into two floats of 26 bits each."""
    large = value * (2.0**27 + 1)
    head = large - (large - value)
    return head, value - head


def _exact_product(a: Any, b: Any) -> Pair:
    (a_head, a_tail), (b_head, b_tail) = _halves(a), _halves(b)
    head = a * b
    return head, (((a_head * b_head - head) + a_head * b_tail) + a_tail * b_head) + a_tail * b_tail


def _double_multiply(a: Pair, b: Pair) -> Pair:
    a, b = normalize(a), normalize(b)
    head, lost = _exact_product(a[0], b[0])
    return head, lost + (a[0] * b[1] + a[1] * b[0])


def _double_divide(a: Pair, b: Pair) -> Pair:
    a, b = normalize(a), normalize(b)
    head = a[0] / b[0]
    back, lost = _exact_product(head, b[0])
    return head, (((a[0] - back) - lost) + (a[1] - head * b[1])) / b[0]


PLAIN = Arithmetic(
    enter=lambda a: (total(a), 0.0),
    add=lambda a, b: (a[0] + b[0], 0.0),
    multiply=lambda a, b: (a[0] * b[0], 0.0),
    divide=lambda a, b: (a[0] / b[0], 0.0),
    growth=1 + 2.0**-20,  # for terms of second order
    sum_error=U,
    product_error=U,
)
SPLIT = Arithmetic(lambda a: a, _add, _split_multiply, _split_divide, 1.25, 16 * U * U, 16 * U * 2.0**-25)
DOUBLE = Arithmetic(lambda a: a, _add, _double_multiply, _double_divide, 1.25, 16 * U * U, 32 * U * U)
