"""torch and JAX: the same values, with gradients, under their transformations."""

import numpy as np
import pytest

from cfm_impl.mixture import Cosine, Linear, MixturePath, VariancePreserving, fields
from tests.impl.mixture.cases import FIELDS, KINDS, MEANS, error, lopsided

pytestmark = pytest.mark.peers
SCHEDULES = [Linear(0.01), Cosine(), VariancePreserving()]


@pytest.fixture
def torch():
    import torch

    return torch


@pytest.fixture
def jax():
    import jax

    return jax


@pytest.fixture
def jax64(jax):
    with jax.enable_x64(True):
        yield jax


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("schedule", SCHEDULES, ids=repr)
@pytest.mark.parametrize("t", [0.5, 0.9999, np.array([0, 0.3, 0.9, 0.999])], ids=str)
def test_torch_gives_numpys_values(torch, kind, schedule, t):
    path = lopsided(kind, schedule, shift=5)
    x = path.sample(t, 4)
    for name in FIELDS:
        field = getattr(path, name)
        for time in t, torch.tensor(t, dtype=torch.float64):
            got = field(time, torch.tensor(x))
            assert got.dtype == torch.float64
            assert got.is_contiguous()
            assert error(got, field(t, x)) <= 1e-10


@pytest.mark.parametrize("field", FIELDS)
def test_torch_in_blocks_and_shortlists_with_gradients(torch, monkeypatch, field):
    monkeypatch.setattr(fields, "OTHER_BLOCK", 2**8)
    monkeypatch.setattr(fields, "SMALL_JOB", 0)
    means = np.random.default_rng(0).normal(size=(20, 4))
    path = MixturePath(np.vstack([means, means[:9] + 1e-5]) * 10, np.arange(29) % 2 * 1e-5)
    t = np.tile([0.01, 0.9999], 20)
    x = path.sample(t, 40)
    tensor = torch.tensor(x, requires_grad=True)
    got = getattr(path, field)(torch.tensor(t), tensor)
    assert error(got.detach(), getattr(path, field)(t, x)) <= 1e-10
    [gradient] = torch.autograd.grad(got.sum(), tensor)
    assert error(gradient, path.score(t, x)) <= 1e-9 if field == "log_density" else gradient.isfinite().all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("field", FIELDS)
def test_torch_differentiates_twice_in_x_and_t(torch, kind, field):
    path = lopsided(kind, Cosine())
    t, x = (torch.tensor(v, requires_grad=True) for v in (np.array([0.3, 0.7]), path.sample(0.5, 2)))
    assert torch.autograd.gradcheck(getattr(path, field), (t, x), check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(getattr(path, field), (t, x), fast_mode=True)


@pytest.mark.parametrize("schedule", SCHEDULES, ids=repr)
@pytest.mark.parametrize("t", [0.0, 1.0])
def test_continuity_by_autograd_at_both_ends(torch, schedule, t):
    path, time = lopsided("unequal", schedule), torch.tensor(t, dtype=torch.float64, requires_grad=True)
    x = MEANS[0] + 0.1
    [rate] = torch.autograd.grad(path.log_density(time, torch.tensor(x)), time)
    assert -float(rate) == pytest.approx(path.divergence(t, x) + path.velocity(t, x) @ path.score(t, x))


def test_torch_vmap(torch):
    path, t = lopsided("unequal"), np.array([0.1, 0.5, 0.9])
    jacobians = torch.func.vmap(torch.func.jacrev(path.velocity, 1))(torch.tensor(t), torch.tensor(MEANS))
    assert error(np.trace(jacobians.numpy(), axis1=1, axis2=2), path.divergence(t, MEANS)) <= 1e-12
    assert error(path.score(t, torch.tensor(MEANS)), path.score(t, MEANS)) <= 1e-12


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_low_precision_is_computed_in_float32(torch, jax, kind, dtype):
    path = lopsided(kind)
    x = torch.tensor(path.sample(0.8, 50)).to(getattr(torch, dtype))
    same = jax.numpy.asarray(x.float().numpy(), dtype)
    allowed = max(torch.finfo(x.dtype).eps, 1e-4)
    for name in "velocity", "log_density":
        field = getattr(path, name)
        want = field(0.8, x.double().numpy())
        with torch.autocast("cpu"):
            got = field(0.8, x)
        assert got.dtype == x.dtype
        assert error(got.double(), want) <= allowed
        for got in field(0.8, same), jax.jit(field, static_argnums=0)(0.8, same):
            assert isinstance(got, jax.Array)
            assert got.dtype == dtype
            assert error(got, want) <= allowed


def test_a_finer_time_is_not_rounded(torch):
    path, t = MixturePath([0.0]), 1 - 1e-9
    for time in t, np.array([t]), torch.tensor([t], dtype=torch.float64):
        got = path.velocity(time, torch.ones(1, 1))
        assert got.dtype == torch.float32
        assert got.item() == pytest.approx(-1e9, rel=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_far_tails_in_float32(torch, kind):
    x = torch.tensor([[1e6], [-1e25]]) * torch.tensor([1, -0.3, 0.6])
    for name in FIELDS:
        assert not getattr(lopsided(kind), name)(0.7, x).isnan().any()


def test_use_in_inference_mode_does_not_spoil_autograd(torch):
    path, x = lopsided("full"), torch.ones(3, requires_grad=True)
    with torch.inference_mode():
        path.log_density(0.5, torch.ones(3))
    path.log_density(0.5, x).backward()
    torch.testing.assert_close(x.grad, path.score(0.5, x))


def test_torch_arguments(torch):
    path = MixturePath(torch.tensor(MEANS, requires_grad=True), covariances=torch.eye(3).expand(3, 3, 3))
    assert path.velocity(torch.tensor(0), torch.ones(3, dtype=torch.int64)).dtype == torch.float32
    assert path.velocity(torch.tensor(0.5), MEANS).dtype == np.float64
    assert path.score(0.5, torch.ones(0, 3)).shape == (0, 3)
    assert path.score(0.5, torch.ones(2, 3, device="meta")).device.type == "meta"
    got = path.transport(torch.ones(2, 3, dtype=torch.bfloat16))
    torch.testing.assert_close(got, torch.tensor(path.transport(np.ones((2, 3)))).bfloat16())
    with pytest.raises(ValueError, match=r"^t must be in \[0, 1\], got 1.5$"):
        path.velocity(torch.tensor([0, 1.5]), torch.ones(2, 3))
    with pytest.raises(ValueError, match=r"^t must be in \[0, 1\], got 1.5$"):
        path.velocity(torch.tensor(1.5), torch.ones(2, 3))
    with pytest.raises(ValueError, match="no density"):
        lopsided("points").velocity(torch.tensor(1.0), torch.ones(3))
    with pytest.raises(TypeError, match=r"^x must hold real numbers, got dtype torch.complex64$"):
        path.velocity(0, torch.ones(3) * 1j)


@pytest.mark.parametrize(
    ("kind", "schedule"), list(zip(["points", "unequal", "singular"], SCHEDULES, strict=True))
)
def test_jax_jit_with_traced_times(jax64, kind, schedule):
    path, t = lopsided(kind, schedule, shift=1000), np.array([0, 0.5, 0.999])
    x = path.sample(t, 3)
    results = jax64.jit(lambda t, x: [getattr(path, name)(t, x) for name in FIELDS])(t, x)
    for name, got in zip(FIELDS, results, strict=True):
        assert got.dtype == np.float64
        assert error(got, getattr(path, name)(t, x)) <= 1e-9


@pytest.mark.parametrize("kind", ["alike", "unequal", "full"])
def test_jax_differentiates_twice(jax64, kind):
    path, x = lopsided(kind), np.zeros(3)

    def derivatives(x):
        hessian = jax64.hessian(lambda x: path.log_density(0.6, x))(x)
        return (
            hessian,
            jax64.jacfwd(lambda x: path.score(0.6, x))(x),
            jax64.hessian(path.divergence, 1)(0.6, x),
        )

    hessian, jacobian, of_divergence = jax64.jit(derivatives)(x)
    assert error(hessian, jacobian) <= 1e-12
    assert np.isfinite(of_divergence).all()


def test_jax_grad_through_a_shortlist(jax64, monkeypatch):
    monkeypatch.setattr(fields, "SMALL_JOB", 0)
    path = MixturePath(np.random.default_rng(0).normal(size=(20, 2)) * 100)
    x = path.sample(0.9, 2)
    got = jax64.grad(lambda x: path.log_density(0.9, x).sum())(jax64.numpy.asarray(x))
    assert error(got, path.score(0.9, x)) <= 1e-12


def test_one_path_serves_every_framework_in_turn(torch, jax64):
    path = lopsided("alike")
    want = path.velocity(0.5, MEANS)
    assert error(jax64.jit(lambda x: path.velocity(0.5, x))(MEANS), want) <= 1e-14
    assert error(path.velocity(0.5, torch.tensor(MEANS)), want) <= 1e-14
    np.testing.assert_array_equal(path.velocity(0.5, MEANS), want, strict=True)


def test_jax_arguments(jax):
    path, x = lopsided("unequal", VariancePreserving()), jax.numpy.ones((2, 3))
    want = path.velocity(0.5, np.ones((2, 3)))
    assert error(jax.jit(lambda t: path.velocity(t, x))(0.5), want) <= 1e-5
    assert error(jax.jit(lambda x: path.velocity(np.full(2, 0.5), x))(x), want) <= 1e-5
    assert path.velocity(jax.numpy.full(2, 0.5), x.astype(int)).dtype == np.float32
    assert isinstance(path.transport(x), jax.Array)
    assert path.log_density(0.5, x[0]).shape == ()
    with pytest.raises(ValueError, match=r"^t must be in \[0, 1\], got 1.5$"):
        path.velocity(jax.numpy.asarray(1.5), x)
