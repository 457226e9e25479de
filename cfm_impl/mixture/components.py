"""The data's law: its arguments checked, and each covariance taken apart into axes and variances."""

from typing import NamedTuple

import numpy as np

from cfm_impl.mixture.frameworks import Array, namespace, to_numpy

EPS = float(np.finfo(np.float64).eps)


class Components(NamedTuple):
    """K Gaussians, shaped to meet a block of points that is (d, B): one point in each column."""

    means: Array  # (K, d, 1)
    log_weights: Array  # (K, 1)
    variances: Array  # along the axes, (K, d, 1); if round, (K, 1, 1); if also alike, (1, 1, 1)
    axes: Array | None  # (K, d, d), one in each column; None if round


def checked_means(means: Array) -> np.ndarray:
    given = _finite("means", means)
    if given.ndim not in (1, 2) or given.size == 0:
        raise ValueError(f"means must have shape (K, d) or (K,), and not be empty, got {given.shape}")
    return given.reshape(len(given), given.size // len(given)).copy()


def checked_weights(weights: Array | None, count: int) -> np.ndarray:
    given = np.ones(count) if weights is None else _not_negative("weights", weights)
    if given.shape != (count,):
        raise ValueError(f"weights must have shape ({count},), one for each mean, got {given.shape}")
    if not given.any():
        raise ValueError("weights must not all be zero")
    given = given / given.max()  # so that the sum cannot overflow
    return given / given.sum()


def checked_scales(scales: Array, count: int) -> np.ndarray:
    given = _not_negative("scales", scales)
    if given.shape not in ((), (1,), (count,)):
        raise ValueError(f"scales must be one number or have shape ({count},), got {given.shape}")
    return np.full(count, given)


def checked_covariances(covariances: Array, count: int, dim: int) -> np.ndarray:
    given = _finite("covariances", covariances)
    if given.shape != (count, dim, dim):
        raise ValueError(f"covariances must have shape {(count, dim, dim)}, got {given.shape}")

    # Products such as A·Aᵀ are symmetric and semi-definite only up to the rounding of their own dtype.
    single = getattr(covariances, "dtype", None) == namespace(covariances).float32
    slack = (1e-5 if single else 1e-11) * np.abs(given).max(axis=(1, 2))
    symmetric = (given + given.mT) / 2
    for k, matrix in enumerate(symmetric):
        if np.abs(given[k] - matrix).max() > slack[k]:
            raise ValueError(f"covariances[{k}] must be symmetric")
        if (least := np.linalg.eigvalsh(matrix)[0]) < -slack[k]:
            raise ValueError(
                f"covariances[{k}] must be positive semi-definite, but has eigenvalue {least:.3g}"
            )
    return symmetric


def round_components(means: np.ndarray, weights: np.ndarray, scales: np.ndarray) -> tuple[Components, float]:
    """The components, and their least variance in any direction."""
    variances = (scales[:1] if (scales == scales[0]).all() else scales) ** 2
    components = Components(means[..., None], np.log(weights)[:, None], variances[:, None, None], None)
    return components, float(variances.min())


def full_components(
    means: np.ndarray, weights: np.ndarray, covariances: np.ndarray
) -> tuple[Components, float]:
    """The components, and their least variance in any direction: at most 0 if rounding can explain it."""
    variances, axes = map(np.stack, zip(*map(_principal_axes, covariances), strict=True))
    rounding = 4 * EPS * (np.abs(axes) * (np.abs(covariances) @ np.abs(axes))).sum(axis=1)
    variances[variances < -rounding] = 0
    least = np.where(variances > rounding, variances, np.minimum(variances, 0)).min()
    return Components(means[..., None], np.log(weights)[:, None], variances[..., None], axes), float(least)


def _principal_axes(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues and eigenvectors.

    `eigh` errs by eps times the largest eigenvalue, which a thin direction feels once σ² is small. So the
    thin directions are solved again among themselves, from a product whose leading part is exact.
    """
    variances, axes = np.linalg.eigh(covariance)
    thin = variances < 1e-3 * variances[-1]
    if thin.any():
        basis = axes[:, thin]
        head, basis_head = _head(covariance), _head(basis)
        image = head @ basis_head + (head @ (basis - basis_head) + (covariance - head) @ basis)
        variances[thin], turn = np.linalg.eigh(basis.T @ image)
        axes[:, thin] = basis @ turn
    return variances, axes


def _head(matrix: np.ndarray) -> np.ndarray:
    """The leading 22 bits, on one grid for the whole matrix, so that products and their sums are exact."""
    shift = 22 - np.frexp(np.abs(matrix).max())[1]
    return np.ldexp(np.round(np.ldexp(matrix, shift)), -shift)


def _finite(name: str, value: Array) -> np.ndarray:
    array = to_numpy(name, value)
    if not (finite := np.isfinite(array)).all():
        raise ValueError(f"{name} must be finite, got {array[~finite][0]}")
    return array


def _not_negative(name: str, value: Array) -> np.ndarray:
    array = _finite(name, value)
    if (array < 0).any():
        raise ValueError(f"{name} must not be negative, got {array.min()}")
    return array
