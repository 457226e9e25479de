"""Each branch of `frameworks` alone, on torch and on JAX."""

import numpy as np
import pytest

from cfm_impl.mixture import Cosine, Linear, MixturePath, VariancePreserving, frameworks
from cfm_impl.mixture.blocks import in_blocks
from cfm_impl.mixture.moment import Moment

pytestmark = pytest.mark.peers


def test_torch_operands_and_results():
    import torch

    half, double = torch.ones(2, dtype=torch.bfloat16), torch.ones(2, dtype=torch.float64)
    for x, t, dtypes in [
        (half, 0.1, [torch.float32, np.float64]),
        (half, half, [torch.float32, torch.float32]),
        (half, double, [torch.float64, torch.float64]),
        (np.ones(2), half, [np.float64, np.float64]),
    ]:
        assert [array.dtype for array in frameworks.operands(x, t)] == dtypes
    assert all(array is double for array in frameworks.operands(double, double))
    for name, x, t in [("x", double * 1j, 0.5), ("x", double * 1j, double), ("t", double, double * 1j)]:
        with pytest.raises(TypeError, match=rf"^{name} must hold real numbers, got dtype torch.complex128$"):
            frameworks.operands(x, t)
    with pytest.raises(TypeError, match=r"^t must hold real numbers"):
        frameworks.operands(double, "late")

    assert frameworks.to_numpy("x", half.clone().requires_grad_()).tolist() == [1, 1]
    with pytest.raises(TypeError, match=r"^x must hold real numbers"):
        frameworks.to_numpy("x", double * 1j)
    assert frameworks.to_numpy("x", np.ones(2, np.longdouble)).dtype == np.float64
    assert frameworks.like(double, double) is double
    assert [frameworks.like(double, x).dtype for x in (half, half.int())] == [torch.bfloat16, torch.float32]
    assert frameworks.like(np.ones(2), half).dtype == torch.bfloat16
    assert frameworks.like(np.ones(2), half.to("meta")).device.type == "meta"


def test_torch_constants_and_products():
    import torch

    x = torch.ones(2, 2)
    with torch.inference_mode():
        kept = frameworks.constant(np.ones(2), x.to("meta"))
    assert (kept.dtype, kept.device, kept.is_inference()) == (torch.float32, frameworks.device(kept), False)
    assert kept.is_meta
    with torch.autocast("cpu"), frameworks.full_precision(x):
        assert (x @ x).dtype == torch.float32
    with frameworks.full_precision(kept):
        assert frameworks.compiled(abs, frameworks.namespace(x)) is abs
    assert frameworks.all_true(kept > 0) is None
    for dtype, floor in [(torch.float32, -70), (torch.float64, -500)]:
        odds, top = frameworks.exp_from_top(
            frameworks.namespace(x), torch.tensor([[3, 1], [2, -999]], dtype=dtype)
        )
        assert (odds.log().round().tolist(), top.tolist()) == ([[0, 0], [-1, floor]], [3, 1])


def test_jax():
    import jax

    x = jax.device_put(np.ones(2, np.float16))
    assert [type(array) for array in frameworks.operands(x, x)] == [np.ndarray, np.ndarray]
    assert frameworks.device(x) is None
    constant = frameworks.constant(np.ones(2), x)
    assert (type(constant), constant.dtype) == (np.ndarray, np.float16)
    for given in (x, jax.device_put(x, jax.devices()[0])):
        result = frameworks.like(np.ones(2), given)
        assert (isinstance(result, jax.Array), result.dtype, result.committed) == (
            True,
            np.float16,
            given.committed,
        )
    with frameworks.full_precision(x):
        assert jax.config.jax_default_matmul_precision == "highest"

    def traced(t, name):
        assert (name, frameworks.all_true(t > 0)) == ("static", None)
        return frameworks.operands(x, t)[0]

    assert frameworks.compiled(traced, frameworks.namespace(x), "name")(x, "static").dtype == np.float32


@pytest.mark.parametrize("schedule", [Linear(0.1), Cosine(), VariancePreserving()], ids=repr)
def test_schedules_stay_in_torchs_graph(schedule):
    import torch

    t = torch.tensor(0.3, dtype=torch.float64, requires_grad=True)
    for name in ("alpha", "sigma", "alpha_rate", "sigma_rate", "shortfall", "variance", "variance_rate"):
        assert getattr(schedule, name)(t).item() == pytest.approx(getattr(schedule, name)(0.3))


def test_a_float32_tensor_may_be_as_lopsided_as_its_rounding():
    import torch

    nearly = torch.tensor([[[1.0, 0.5], [0.5 + 1e-7, 1.0]]])
    assert MixturePath([[0, 0]], covariances=nearly).dim == 2
    with pytest.raises(ValueError, match="must be symmetric"):
        MixturePath([[0, 0]], covariances=nearly.double())


def test_a_field_in_torch_after_numpy():
    import torch

    path, t, x = MixturePath([[1.0, 2.0], [-1.0, 0.0]], 0.5), np.array([0.2, 0.6]), np.ones((2, 2))
    want = path.velocity(t, x)
    for time in (t, torch.tensor(t)):
        assert np.allclose(path.velocity(time, torch.tensor(x, requires_grad=True)).detach(), want)
    with torch.autocast("cpu"):
        assert np.allclose(path.velocity(0.2, torch.ones(2, 2))[0], want[0], rtol=1e-5)
    assert path.velocity(0.2, torch.ones(2, 2, device="meta")).is_meta
    time = torch.tensor(t, requires_grad=True)
    assert torch.autograd.grad(path.velocity(time, torch.tensor(x)).sum(), time)[0].all()
    with pytest.raises(TypeError, match=r"^x must hold real numbers"):
        path.velocity(0.2, torch.ones(2, 2) * 1j)


def test_a_field_under_jit():
    import jax

    path = MixturePath([2.0])
    assert jax.jit(path.velocity)(0.5, np.zeros(1)).tolist() == [4]


def test_torch_blocks_are_joined_in_its_graph():
    import torch

    x, moment = torch.arange(5.0, requires_grad=True), Moment.of(Linear(), 0.5)
    got = in_blocks(lambda now, rows: now.alpha * rows, moment, x, step=2, shape=(), threads=False)
    assert (got.tolist(), got.requires_grad) == ([0, 0.5, 1, 1.5, 2], True)
