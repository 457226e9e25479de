"""Least squares, as the trials and the diagnoses need it."""

import numpy as np


def regress(y: np.ndarray, *columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least squares along the last axis, for each index of the others: the factors, and what is left of y."""
    basis = np.nan_to_num(np.stack(np.broadcast_arrays(*columns), axis=-1), posinf=0, neginf=0)
    factors = np.linalg.pinv(basis) @ y[..., None]
    return np.moveaxis(factors[..., 0], -1, 0), y - (basis @ factors)[..., 0]


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.divide(np.square(values).sum(), values.size)))


def multiple(got: np.ndarray, want: np.ndarray) -> float:
    """The factor by which `want` comes nearest to `got`."""
    rows = np.isfinite(got + want)
    return float(np.divide((got * want)[rows].sum(), (want * want)[rows].sum()))
