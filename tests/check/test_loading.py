"""Users' files load as Python itself would run them."""

import sys

import pytest

from cfm_check.errors import BadCall
from cfm_check.loading import load_function, load_module


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_a_file_in_a_package_may_import_relatively(tmp_path):
    package = tmp_path / "users_package"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "constants.py").write_text("TWO = 2")
    (package / "paths.py").write_text("from .constants import TWO\ndef double(v): return TWO * v")
    assert load_function(f"{package / 'paths.py'}:double")(4) == 8


def test_a_file_may_share_a_librarys_name(tmp_path):
    (tmp_path / "random.py").write_text("MINE = True")
    assert load_module(str(tmp_path / "random.py")).MINE
    assert hasattr(sys.modules["random"], "shuffle")


def test_a_misspelt_function_is_answered_with_the_near_match(tmp_path):
    (tmp_path / "solvers.py").write_text("def euler(): pass")
    with pytest.raises(BadCall, match="did you mean 'euler'"):
        load_function(f"{tmp_path / 'solvers.py'}:eular")


def test_a_missing_framework_is_answered_with_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    (tmp_path / "needs_jax.py").write_text("import jax")
    with pytest.raises(BadCall, match=r"pip install jax$"):
        load_module(str(tmp_path / "needs_jax.py"))
