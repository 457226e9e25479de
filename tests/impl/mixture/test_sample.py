import numpy as np
import pytest

from cfm_impl.mixture import Cosine, MixturePath
from tests.impl.mixture.cases import KINDS, lopsided

SIZE = 40_000


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("t", [0.6, 1])
def test_samples_have_the_laws_mean_and_covariance(kind, t):
    path = lopsided(kind, Cosine())
    own = path.covariances if path.scales is None else path.scales[:, None, None] ** 2 * np.eye(3)
    data = np.tensordot(path.weights, own, 1) + np.cov(path.means.T, aweights=path.weights, ddof=0)
    alpha, sigma = np.sin(np.pi * t / 2), np.cos(np.pi * t / 2)
    covariance = alpha**2 * data + sigma**2 * np.eye(3)

    x = path.sample(t, SIZE)
    widths = np.sqrt(np.diag(covariance))
    assert (abs(x.mean(axis=0) - alpha * path.weights @ path.means) <= 5 * widths / SIZE**0.5).all()
    assert (abs(np.cov(x.T) - covariance) <= 10 * np.outer(widths, widths) / SIZE**0.5).all()


def test_each_row_has_its_own_time():
    x = MixturePath([[5.0, 7.0]]).sample([1, 0, 1], 3)
    assert x.flags.c_contiguous
    assert x[::2].tolist() == [[5, 7], [5, 7]]
    assert abs(x[1]).max() < 4


def test_a_seed_or_a_generator():
    path, rng = lopsided("full"), np.random.default_rng(0)
    first = path.sample(0.5, 4)
    assert (first == path.sample(0.5, 4, rng)).all()
    assert (first != path.sample(0.5, 4, rng)).all()
    assert (first != path.sample(0.5, 4, rng=1)).all()
    assert path.sample(0.5, 0).shape == (0, 3)
