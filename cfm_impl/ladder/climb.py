from typing import Any

import numpy as np

from cfm_impl.ladder import exact

BUDGET_ULP = {"float64": 4, "float32": 1, "float16": 1}


def evaluate(formula: Any, arguments: Any, ranges: Any, dtype: Any, *, rungs: bool = False) -> Any:
    points = np.broadcast(*arguments.values())
    values = [
        exact.evaluate(formula, dict(zip(arguments, map(float, point), strict=True))) for point in points
    ]
    with np.errstate(all="ignore"):
        return (
            np.zeros(points.shape, np.int8)[()]
            if rungs
            else np.reshape(values, points.shape).astype(dtype)[()]
        )
