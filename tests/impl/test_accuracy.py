"""The budgets, against the spec: in every region, for every mix of scalars and arrays."""

import itertools

import numpy as np
import pytest

import cfm_impl
import cfm_spec
from cfm_check.regions import REGIONS, sample
from cfm_check.subject import FUNCTIONS
from cfm_check.ulp import ulp_error

BUDGETS = {"float64": 4, "float32": 1, "float16": 1}
# Enough for an array to stay on each rung in turn, instead of going straight to the exact one.
COPIES = 12

pytestmark = pytest.mark.filterwarnings("error")


def points(name, dtype, each, seed):
    rng = np.random.default_rng(seed)
    samples = [sample(region, name, dtype, each, rng) for region in REGIONS]
    return {key: np.concatenate([columns[key] for columns in samples]) for key in FUNCTIONS[name]}


def require_within_budget(got, want, dtype, where):
    assert got.dtype == dtype
    assert ulp_error(float(got), want, dtype) <= BUDGETS[dtype], where


@pytest.mark.parametrize("dtype", BUDGETS)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_arrays_are_within_budget(name, dtype):
    columns = points(name, dtype, 25 if dtype == "float64" else 8, seed=3)
    values = getattr(cfm_impl, name)(
        **{key: np.tile(column, COPIES).astype(dtype) for key, column in columns.items()}
    )
    for got, *point in zip(values, *columns.values(), strict=False):
        point = dict(zip(columns, point, strict=True))
        require_within_budget(got, getattr(cfm_spec, name)(**point, digits=20), dtype, point)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_mix_of_scalars_and_arrays_is_within_budget(name, dtype):
    columns = points(name, dtype, 2 if dtype == "float64" else 1, seed=4)
    for point in zip(*(column.astype(dtype) for column in columns.values()), strict=True):
        point = dict(zip(columns, point, strict=True))
        want = getattr(cfm_spec, name)(**point, digits=20)
        for sizes in itertools.product([(), COPIES], repeat=len(point)):
            mixed = {key: np.full(size, point[key]) for key, size in zip(point, sizes, strict=True)}
            require_within_budget(getattr(cfm_impl, name)(**mixed).flat[0], want, dtype, mixed)


def test_a_python_float_is_not_rounded_to_the_arrays_dtype():
    got = cfm_impl.conditional_velocity(1 - 1e-9, np.full(COPIES, 0.1, np.float32), x1=0.1, sigma_min=0.0)
    want = cfm_spec.conditional_velocity(1 - 1e-9, np.float32(0.1), x1=0.1, sigma_min=0.0)
    require_within_budget(got[0], want, "float32", "0.1")


@pytest.mark.parametrize("shape", [(), COPIES])
@pytest.mark.parametrize("dtype", BUDGETS)
def test_past_the_largest_float_is_the_infinity_of_the_right_sign(dtype, shape):
    largest = np.full(shape, np.finfo(dtype).max)
    assert (cfm_impl.transport_map(-largest, x1=-largest, sigma_min=1.0) == -np.inf).all()
    assert (cfm_impl.transport_cost(x1=largest, sigma_min=1.0) == np.inf).all()


@pytest.mark.parametrize("dtype", BUDGETS)
def test_the_exact_claims_hold_across_chunks_and_rungs(dtype):
    rng = np.random.default_rng(5)
    regions = [sample(r, "marginal_velocity", dtype, 8000, rng) for r in REGIONS if r != "whole range"]
    t, x, a, s = (
        np.concatenate([r[key] for r in regions]).astype(dtype) for key in FUNCTIONS["marginal_velocity"]
    )
    for function, sign in ((cfm_impl.marginal_velocity, -1), (cfm_impl.marginal_density, 1)):
        here, there = function(t, np.stack([x, -x]), a=a, sigma_min=s)
        assert np.array_equal(there, sign * here)
    assert (abs(cfm_impl.posterior_mean(t, x, a=a, sigma_min=s)) <= abs(a)).all()
    width = cfm_impl.sigma(t, sigma_min=s)
    assert ((s <= width) & (width <= 1)).all()
    assert np.array_equal(cfm_impl.sigma([[0], [1]], sigma_min=s), [np.ones_like(s), s])
    assert np.array_equal(cfm_impl.conditional_flow(0.0, x, x1=a, sigma_min=s), x)
