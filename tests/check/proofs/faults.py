"""Kernels with other bodies, for the tests of contracts and proofs alike."""

import ast
import inspect
import sys

import pytest

from cfm_check.symbolic import replay
from cfm_check.symbolic.replay import plain_points
from cfm_impl import kernels

SIGMA = "sigma(ops, t, s=s)"
TANH = "ops.tanh(steepness(ops, t, a=a, s=s) * x)"
MIXTURE = "(conditional_density(ops, t, x, x1=a, s=s) + conditional_density(ops, t, x, x1=-a, s=s))"
KERNELS = [name for name, f in vars(kernels).items() if inspect.isfunction(f)]

# Each is wrong only on a small part of the domain, or by very little.
SUBTLE = {
    "only at s = 0": ("transport_map", "(x1 * s + s * s * z) / s"),
    "only at t = 0": ("posterior_mean", f"a * t * {TANH} / t"),
    "only for a < 0": ("posterior_mean", f"abs(a) * {TANH}"),
    "only for x < 0": ("nonlinearity_gap", f"-2 * a / {SIGMA} * abs({TANH}) ** 3 / (1 + {TANH} ** 2)"),
    "only for t > 0.999": ("sigma", "(1 - t) + t * s + (abs(1000 * t - 999) + (1000 * t - 999))"),
    "an epsilon in a divisor": ("conditional_velocity", f"(x1 + (s - 1) * x) / ({SIGMA} + 1e-12)"),
    "a rounded π": (
        "conditional_density",
        f"ops.exp(log_decay(ops, t, x, x1=x1, s=s) - ops.log(2 * 3.141592653589793) / 2) / {SIGMA}",
    ),
}

# Each has the kernel's own value, by another route.
HARMLESS = [
    ("conditional_flow", "z + t * (x1 + (s - 1) * z)"),
    ("conditional_velocity", f"x1 + (s - 1) * (x - t * x1) / abs({SIGMA})"),
    ("conditional_log_density", f"-(ops.log(2 * ops.pi * {SIGMA} ** 2) + ((x - t * x1) / {SIGMA}) ** 2) / 2"),
    (
        "conditional_log_density",
        f"-((x - t * x1) ** 2 / {SIGMA} + {SIGMA} * (2 * ops.log({SIGMA}) + ops.log(2) + ops.log(ops.pi)))"
        f" / (2 * {SIGMA})",
    ),
    ("marginal_density", f"{MIXTURE} / 2"),
    ("marginal_log_density", f"ops.log({MIXTURE}) - ops.log(2)"),
    (
        "marginal_log_density",
        "conditional_log_density(ops, t, abs(x), x1=abs(a), s=s) - ops.log(2)"
        f" + ops.softplus(-abs(2 * a * x) * t / {SIGMA} / {SIGMA})",
    ),
    ("posterior_mean", f"a - 2 * a / (1 + ops.exp((2 * x / {SIGMA}) * (a * t / {SIGMA})))"),
    ("nonlinearity_gap", f"a * (ops.tanh(2 * x * steepness(ops, t, a=a, s=s)) - 2 * {TANH}) / {SIGMA}"),
]


@pytest.fixture
def plant(monkeypatch, tmp_path):
    """plant(function, result) makes that function, or the kernel of that name, return another expression."""

    def plant(function, result):
        function = getattr(kernels, function) if isinstance(function, str) else function
        (definition,) = ast.parse(inspect.getsource(function)).body
        if isinstance(result, str):
            definition.body[1:] = ast.parse(f"return {result}").body
        else:
            definition = result
        # CrossHair reads a contract from the source file.
        path = tmp_path / f"planted_{len(list(tmp_path.iterdir()))}.py"
        path.write_text(ast.unparse(definition), encoding="utf-8")
        module = sys.modules[function.__module__]
        monkeypatch.setattr(module, function.__name__, function)  # so that it is put back
        exec(compile(path.read_text(encoding="utf-8"), path, "exec"), vars(module))
        return getattr(module, function.__name__)

    return plant


@pytest.fixture
def solvers_alone(monkeypatch):
    """No trial at plain points, which would refute most faults before a solver saw them."""
    monkeypatch.setattr(replay, "plain_points", lambda names: [])


def operator_slips(name, plant):
    """Plant in turn each swap of + with −, or of × with ÷, that alters the value, and yield its source."""
    swaps = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
    original = getattr(kernels, name)
    want = _values(original)
    (definition,) = ast.parse(inspect.getsource(original)).body
    for node in ast.walk(definition):
        if isinstance(node, ast.BinOp):
            node.op = swaps[type(node.op)]()
            if _values(plant(original, definition)) != want:
                yield ast.unparse(node)
            node.op = swaps[type(node.op)]()


def _values(kernel):
    ops = replay.Numbers()
    points = plain_points(list(inspect.signature(kernel).parameters)[1:])[:3]
    return [float(replay.value(kernel(ops, **ops.terms(point)).expression)) for point in points]
