"""Wrong calls, the command line, and what a check imports."""

import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import cfm_check
from cfm_check import Convention
from cfm_check.cli import app
from cfm_check.errors import BadCall
from cfm_impl import Cosine, MixturePath, VariancePreserving

PATH = MixturePath([1.0], schedule=Cosine())


@pytest.mark.parametrize(
    ("kind", "options", "says"),
    [
        ("path", {"convention": "difusers"}, "did you mean 'diffusers'"),
        ("path", {"convention": {"noise_at": 1}}, "must be a Convention"),
        ("path", {"dtype": "bf16"}, "bfloat16"),
        ("path", {"dtype": float}, "must be a name"),
        ("path", {"framework": "pytorch"}, "did you mean 'torch'"),
        ("path", {"dtype": "bfloat16"}, "numpy has no bfloat16"),
        ("path", {"shape": (3, 0)}, "positive whole numbers"),
        ("path", {"shape": (3, 512, 512)}, "more than 65,536 elements"),
        ("path", {"seed": -1}, "seed must be"),
        ("sampler", {"order": 2, "stochastic": True}, "does not go with"),
        ("sampler", {"order": 0}, "positive number"),
        ("conversion", {"source": "velocty"}, "did you mean 'velocity'"),
        ("likelihood", {"gradient": True}, "numpy has no gradients"),
        ("model", {"mixture_path": [1.0]}, "must be a MixturePath"),
        ("model", {"mixture_path": PATH, "tolerance": -1}, "positive number"),
        ("model", {"mixture_path": PATH, "convention": Convention(schedule=VariancePreserving())}, "Cosine"),
    ],
)
def test_a_bad_option_is_refused(kind, options, says):
    with pytest.raises(BadCall, match=says):
        getattr(cfm_check, f"check_{kind}")(print, **options)


@pytest.mark.parametrize(
    "field", [{"noise_at": 2}, {"time_scale": 0}, {"predicts": "x0"}, {"schedule": Cosine}]
)
def test_a_bad_convention_is_refused(field):
    with pytest.raises(BadCall, match=next(iter(field))[:7]):
        Convention(**field)


@pytest.mark.parametrize(("framework", "module"), [("torch", "torch"), ("jax", "jax.numpy")])
def test_a_missing_framework_says_what_to_install(monkeypatch, framework, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(BadCall, match=f"pip install {framework}"):
        cfm_check.check_path(print, framework=framework)


MINE = """
from cfm_impl import Cosine
from tests.check.user_code.test_likelihood import log_density
from tests.check.user_code.test_sampler import euler

def path(t, noise, data):
    print("chatter")
    t = t.reshape(-1, *[1] * (data.ndim - 1)) / 1000
    return (1 - t) * data + (0.01 + 0.99 * t) * noise, noise

def to_noise(t, x, velocity):
    return x + (1 - t[:, None]) * velocity
"""


@pytest.fixture
def cfm(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)

    def run(line):
        words = [f"{tmp_path}/{word}" if word.startswith("mine.py") else word for word in line.split()]
        return CliRunner().invoke(app, words)

    return run


@pytest.mark.parametrize(
    ("line", "status", "says"),
    [
        (
            "check path mine.py:path --convention diffusers --predicts noise --sigma-min 0.01 --shape 3,4",
            0,
            "passed",
        ),
        ("check path mine.py:path --convention diffusers --predicts noise", 1, "looks like 0.01, not 0"),
        ("check conversion mine.py:to_noise --target noise --noise-at 1", 0, "velocity to noise"),
        ("check sampler mine.py:euler --order 2 --schedule mine.py:Cosine", 1, "observed order is 1"),
        ("check likelihood mine.py:log_density --schedule vp --beta-max 18", 0, "log density"),
        ("identify mine.py:to_noise", 1, "must return"),
        ("check path mine.py:pth", 2, "did you mean 'path'"),
        ("check path mine.py:path --schedule cosin", 2, "did you mean 'cosine'"),
        ("check path mine.py:path --schedule cosine --sigma-min 0.1", 2, "sigma_min"),
        ("check path mine.py:path --shape 3x4", 2, "whole numbers"),
    ],
)
def test_command_line(cfm, line, status, says):
    result = cfm(line)
    assert (result.exit_code, says in result.output) == (status, True), result.output


def test_the_flags_that_identify_prints_make_the_check_pass(cfm):
    (check,) = json.loads(cfm("identify mine.py:path --json").stdout)["checks"]
    assert check["convention"]["sigma_min"] == 0.01
    flags = check["message"][check["message"].index("--") :]
    assert cfm(f"check path mine.py:path {flags}").exit_code == 0


def test_a_check_of_a_path_imports_nothing_heavy():
    script = """
import sys, cfm_check
str(cfm_check.check_path(lambda t, noise, data: (noise + t[:, None] * (data - noise), data - noise)))
print({"z3", "sympy", "crosshair", "matplotlib", "hypothesis", "scipy", "torch"} & set(sys.modules))
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip()
        == "set()"
    )
