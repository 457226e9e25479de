"""Ways in which one row's answer comes to depend on the other rows. Paths and conversions share them."""

from collections.abc import Callable

import numpy as np

from cfm_check.user_code.trials.linear import Comparison


def misplaced_times(result: Comparison, shape: tuple[int, ...]) -> str | None:
    """`result` has one row of the batch for each time."""
    rows, t = len(result.t), result.t[:, 0]
    if rows == 1 or result.holds:
        return None
    layouts = {
        "every row is given the time of the first row": t[0],
        "every row is given the mean time": t.mean(),
    }
    for axis in np.flatnonzero(np.array(shape) == rows):
        text = f"t is broadcast along axis {axis + 1} of the batch, not its rows: reshape it to (B, 1, ...)"
        layouts[text] = t.reshape(-1, *[1] * (len(shape) - 1 - axis))
    convention = result.convention
    for text, layout in layouts.items():
        each = np.broadcast_to(layout, (rows, *shape)).reshape(rows, -1)
        p, q = result.factors(convention.coefficients(convention.progress(each)))
        if result.equals(p * result.u + q * result.v, slack=2):
            return text
    return None


def depends_on_others(
    call: Callable[..., np.ndarray], arguments: dict[str, np.ndarray], eps: float
) -> str | None:
    """Change all rows but one, an argument at a time, and see whether that one's answer moves."""
    kept = len(arguments["t"]) // 2
    first = call(**arguments)[kept]

    def same(other: np.ndarray) -> bool:
        return np.allclose(other[kept], first, rtol=4 * eps + 1e-6, atol=4 * eps + 1e-6, equal_nan=True)

    if not same(call(**arguments)):  # random code tells us nothing here
        return None
    for name, values in arguments.items():
        changed = values / 2
        changed[kept] = values[kept]
        if not same(call(**arguments | {name: changed})):
            return f"rows are not independent: one row's answer changes with the {name} of the other rows"
    return None
