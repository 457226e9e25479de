"""Floats near given ones, in calls that mix scalars and arrays."""

from collections.abc import Collection
from typing import Any

import numpy as np

from cfm_check.floats import FORMATS
from cfm_check.precision.trial import Batch, Trial
from cfm_check.subject import FUNCTIONS, USUAL_ARRAYS


def any_mix(trial: Trial, rng: np.random.Generator) -> list[str]:
    """Which arguments to pass as arrays: any for `cfm_impl`, and the usual ones for other subjects."""
    names = FUNCTIONS[trial.function]
    usual = USUAL_ARRAYS[rng.integers(len(USUAL_ARRAYS))]
    chosen = [name for name in names if (rng.random() < 0.5 if trial.subject.promises else name in usual)]
    return chosen or list(names)


def around(
    centre: Batch, arrays: Collection[str], size: int, bits: float, dtype: str, rng: np.random.Generator
) -> dict[str, Any]:
    """`size` points whose arguments in `arrays` lie up to 2^`bits` ULP from the centre's, at every scale."""
    floats = FORMATS[dtype]
    moved = dict(centre)
    for name in arrays:
        steps = np.rint(2 ** rng.uniform(-1, bits, size)) * rng.integers(-1, 2, size)
        spacing = np.maximum(abs(centre[name]) * floats.eps / 2, floats.smallest)
        with np.errstate(over="ignore"):
            moved[name] = centre[name] + steps * spacing
    return in_domain(moved, centre, dtype)


def in_domain(batch: Batch, fallback: Batch, dtype: str) -> dict[str, Any]:
    """The batch's arrays, clipped to their ranges and rounded. A point where σ = 0 becomes the fallback's."""
    floats = FORMATS[dtype]
    arrays = {}
    for name, values in batch.items():
        if np.ndim(values):
            low, high = (0, 1) if name in ("t", "sigma_min") else (-floats.largest, floats.largest)
            arrays[name] = floats.round(np.clip(values, low, high))
    inside = {**batch, **arrays}
    collapsed = (inside.get("t") == 1) & (inside["sigma_min"] == 0)
    return inside | {name: np.where(collapsed, fallback[name], values) for name, values in arrays.items()}
