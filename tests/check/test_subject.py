import importlib
import math
import pickle
import sys
import warnings
from types import SimpleNamespace

import mpmath
import numpy as np
import pytest

import cfm_impl
from cfm_check.errors import BadCall
from cfm_check.subject import Fault, Subject, pasteable

AT = {"t": 0.5, "sigma_min": 0.25}


def of(sigma, framework="numpy"):
    return Subject(SimpleNamespace(sigma=sigma), framework)


def several():
    return {"t": np.array([0, 0.5, 1]), "sigma_min": np.full(3, 0.25)}


def overwrites(t, *, sigma_min):
    t[:] = 1 + t * (sigma_min - 1)
    return t


def warns(t, *, sigma_min):
    warnings.warn("deprecated", stacklevel=1)
    return 1 + t * (sigma_min - 1) + 1 / (1 / np.zeros_like(t))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
@pytest.mark.parametrize(
    "sigma",
    [
        lambda t, sigma_min: 1 + t * (sigma_min - 1),
        lambda t, sigma_min: math.fsum([1, -t, t * sigma_min]) if t else 1,
        lambda t, sigma_min: 1 + mpmath.mpf(t) * (mpmath.mpf(sigma_min) - 1),
        lambda t, sigma_min: np.sum([1 - t, t * sigma_min]),
        lambda t, sigma_min: np.ones(len(t)) + t * (math.fabs(sigma_min) - 1),
        overwrites,
        warns,
    ],
)
def test_every_style_answers_for_a_point_and_for_a_batch(sigma, dtype):
    subject, arguments = of(sigma), several()
    assert subject.at("sigma", AT, dtype) == 0.625
    assert subject.batch("sigma", arguments, dtype).tolist() == [1, 0.625, 0.25]
    assert arguments["t"].tolist() == [0, 0.5, 1]


def test_arguments_arrive_in_the_dtype():
    subject = of(lambda t, sigma_min: t + sigma_min)
    tiny = {"t": 1.0, "sigma_min": 2.0**-30}
    assert (subject.at("sigma", tiny, "float32"), subject.at("sigma", tiny, "float64")) == (1, 1 + 2.0**-30)
    assert of(lambda t, sigma_min: t.itemsize).at("sigma", AT, "float16") == 2


@pytest.mark.parametrize(
    ("sigma", "reason"),
    [
        (lambda t, sigma_min: {}[3], r"raised KeyError: 3 \(test_subject.py, line \d+\)"),
        (lambda t, sigma_min: sys.exit(0), "raised SystemExit"),
        (lambda t, s: t, "raised TypeError.*sigma_min"),
        (lambda t, sigma_min: None, "returned None"),
        (lambda t, sigma_min: "0.625", "returned '0.625'"),
        (lambda t, sigma_min: t + 0j, "not made of real numbers"),
        (lambda t, sigma_min: np.stack([t, t]), r"returned shape \(2,\)"),
        (lambda t, sigma_min: np.asarray(t)[..., None], r"returned shape \(1,\)"),
    ],
)
def test_a_call_without_an_answer_is_a_fault_and_nan_in_a_batch(sigma, reason):
    with pytest.raises(Fault, match=r"^sigma\(0.5, sigma_min=0.25\)\n.*" + reason):
        of(sigma).at("sigma", AT, "float64")
    assert np.isnan(of(sigma).batch("sigma", several(), "float64")).all()


def test_one_refused_point_spoils_only_itself():
    def picky(t, *, sigma_min):
        assert np.all(t < 1)
        return t

    np.testing.assert_equal(of(picky).batch("sigma", several(), "float64"), [0, 0.5, np.nan])


def test_ctrl_c_gets_through():
    def interrupted(t, *, sigma_min):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        of(interrupted).at("sigma", AT, "float64")


def test_no_functions_is_a_bad_call_with_near_matches():
    with pytest.raises(
        BadCall, match=r"none of the functions.*'marginal_velocty' meant to be 'marginal_velocity'"
    ):
        Subject(SimpleNamespace(marginal_velocty=print, sigma=0.1))


def test_a_named_subject_pickles(tmp_path):
    path = tmp_path / "my formulas.py"
    path.write_text("def sigma(t, *, sigma_min):\n    return 1 - t + t * sigma_min\n")
    for source in (path, str(path), "cfm_impl"):
        assert pickle.loads(pickle.dumps(Subject(source))).at("sigma", AT, "float64") == 0.625


def test_only_our_own_packages_have_a_budget_unasked():
    ours, lookalike = Subject(cfm_impl), Subject(SimpleNamespace(**vars(cfm_impl)))
    assert [ours.budget("float64", limit) for limit in (None, 100, 2)] == [4, 4, 2]
    assert ours.budget("float32", None) == 1
    assert [lookalike.budget("float64", limit) for limit in (None, 100)] == [None, 100]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("t", [float(np.float32(0.1)), np.array([0.5, 1] * 3), np.array([0.5, 1, 0])])
def test_a_pasted_call_is_the_call(t, dtype):
    arguments = {"t": t, "sigma_min": 2.0**-140}
    pasted = eval(pasteable("sigma", arguments, dtype), {"np": np, "sigma": cfm_impl.sigma})
    assert pasted.dtype == dtype
    assert np.array_equal(pasted, np.asarray(cfm_impl.sigma(**arguments)).astype(dtype))


@pytest.mark.peers
@pytest.mark.parametrize("dtype", ["float64", "bfloat16"])
@pytest.mark.parametrize(("framework", "module"), [("torch", "torch"), ("jax", "jax.numpy")])
def test_other_frameworks_get_their_own_arrays(framework, module, dtype):
    xp = importlib.import_module(module)

    def sigma(t, *, sigma_min):
        assert t.dtype == getattr(xp, dtype)
        return xp.ones_like(t) + t * (sigma_min - 1)

    assert of(sigma, framework).at("sigma", AT, dtype) == 0.625
    assert of(sigma, framework).batch("sigma", several(), dtype).tolist() == [1, 0.625, 0.25]


@pytest.mark.peers
@pytest.mark.parametrize("t", [0.5, [0.5, 0.5]])
@pytest.mark.parametrize(
    ("framework", "dtype"), [("torch", "float64"), ("torch", "bfloat16"), ("jax", "float16")]
)
def test_a_call_is_pasted_in_the_subjects_framework(framework, dtype, t):
    import jax.numpy as jnp
    import torch

    source = pasteable("sigma", {"t": t, "sigma_min": 0.25}, dtype, framework)
    got = eval(source, {"torch": torch, "jnp": jnp, "sigma": lambda t, sigma_min: 1 - t + t * sigma_min})
    assert type(got).__module__.startswith(framework)
    assert str(got.dtype).endswith(dtype)
    assert (got == 0.625).all()
