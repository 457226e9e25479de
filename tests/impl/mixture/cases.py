"""Lopsided mixtures of every kind, and their comparison with the spec."""

import numpy as np

import cfm_impl.mixture as impl
import cfm_spec.mixture as spec

FIELDS = ("velocity", "score", "posterior_mean", "log_density", "divergence")
SCHEDULES = {"Linear": (0.125,), "Cosine": (), "VariancePreserving": (0.2, 12.0)}

MEANS = np.array([[1.5, 0.4, -0.7], [-1.1, -0.9, 0.2], [1.2, 0.6, -0.5]])
WEIGHTS = [3.0, 1.0, 2.0]
_FACTORS = np.random.default_rng(0).normal(size=(3, 3, 3)) / 2
KINDS = {
    "points": {},
    "alike": {"scales": 0.3},
    "unequal": {"scales": [0.1, 0.7, 0.3]},
    "full": {"covariances": _FACTORS @ _FACTORS.mT},
    "singular": {"covariances": 9 * _FACTORS[..., :1] @ _FACTORS[..., :1].mT},
}


def pair(means, schedule="Linear", arguments=(), **options):
    """The same path in `cfm_impl` and in `cfm_spec`."""
    return [m.MixturePath(means, schedule=getattr(m, schedule)(*arguments), **options) for m in (impl, spec)]


def lopsided(kind, schedule=None, shift=0):
    return impl.MixturePath(MEANS + shift, weights=WEIGHTS, schedule=schedule or impl.Linear(), **KINDS[kind])


def error(got, want):
    """The largest ‖got − want‖/(1 + ‖want‖) over the rows. NaN if any is."""
    assert np.shape(got) == np.shape(want)
    got, want = (np.reshape(np.asarray(value, float), (len(want), -1)) for value in (got, want))
    return np.max(np.linalg.norm(got - want, axis=1) / (1 + np.linalg.norm(want, axis=1)))


def error_from_spec(path, exact, field, t, x, rows=slice(None)):
    times = np.broadcast_to(t, len(x))[rows]
    want = [getattr(exact, field)(*at, digits=17) for at in zip(times, x[rows], strict=True)]
    return error(getattr(path, field)(t, x)[rows], np.array(want, float))
