"""A function's error over two of its arguments, with the others fixed: one point in each cell of a grid."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cfm_check.floats import FORMATS, Floats
from cfm_check.precision.tally import Tally, classes_of
from cfm_check.precision.trial import Trial
from cfm_check.report import Check
from cfm_check.subject import FUNCTIONS

FIXED = {"a": 1.2, "x1": 1.2, "sigma_min": 1e-5}
REACH = 2  # of the position axis, on each side of zero
ASPECT = 0.6  # rows to a column


class Axis(NamedTuple):
    """`value` takes a place along the axis, from 0 to 1, to the argument there."""

    value: Callable[[Floats], Floats]
    ticks: tuple[tuple[float, str], ...]


# Each fifth of the time axis comes ten times nearer to t = 1.
_TIME = Axis(lambda u: 1 - 1e-5**u, ((0, "0"), (0.2, "0.9"), (0.4, "0.99"), (0.6, "0.999"), (1, "0.99999")))
_WIDTH = Axis(lambda u: 1e-5 ** (1 - u), ((0, "1e-5"), (0.2, "1e-4"), (0.8, "0.1"), (1, "1")))
_POSITION = Axis(lambda u: REACH * (2 * u - 1), ((0, f"−{REACH}"), (0.5, "0"), (1, f"{REACH}")))
AXES = {"t": _TIME, "sigma_min": _WIDTH, "x": _POSITION, "z": _POSITION, "x1": _POSITION}


def columns_for(points: int) -> int:
    """The width of a map that suits a sweep of this many points. The spec is called at every cell."""
    return int(np.clip(0.75 * points**0.5, 10, 55))


def chart(trial: Trial, columns: int) -> list[Check]:
    """The check whose `map` holds a digit for each cell: its error's index in `ULP_CLASSES`."""
    names, rng, floats = FUNCTIONS[trial.function], trial.generator("map"), FORMATS[trial.dtype]
    across = "t" if "t" in names else "sigma_min"
    up = next(name for name in ("x", "z", "x1", "sigma_min") if name in names)
    rows = round(ASPECT * columns)
    row, column = np.divmod(np.arange(rows * columns), columns)  # the top row comes first

    fixed = {name: FIXED[name] for name in names if name not in (across, up)}
    free = {
        across: AXES[across].value((column + rng.random(row.size)) / columns),
        up: AXES[up].value(1 - (row + rng.random(row.size)) / rows),
    }
    if up == "x":
        # Late on, the path is far narrower than a cell. Where it crosses one, the point is drawn from it.
        t, centre = free["t"], _POSITION.value(1 - (row + 0.5) / rows)
        mean = t * FIXED["a"] * (np.sign(centre) if "a" in names else 1)
        on_path = mean + (1 - t + t * FIXED["sigma_min"]) * rng.standard_normal(row.size)
        free["x"] = np.where(abs(on_path - centre) < REACH / rows, on_path, free["x"])

    tally = Tally(trial)
    tally.add({name: floats.round((fixed | free)[name])[()] for name in names}, sample=row.size)

    def digits(errors: list[float]) -> list[str]:
        return ["".join(map(str, line)) for line in classes_of(errors).reshape(rows, columns)]

    picture: dict[str, Any] = {
        "across": {"name": across, "ticks": AXES[across].ticks},
        "up": {"name": up, "ticks": AXES[up].ticks},
        "fixed": fixed,
        "subject": digits([reading.error for reading in tally.sample]),
        "textbook": digits([reading.textbook_error for reading in tally.sample]),
    }
    return [tally.check("map", "map", map=picture)]
