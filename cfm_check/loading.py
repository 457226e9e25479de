"""Find the user's code from its name on the command line."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from cfm_check.errors import USER_ERRORS, BadCall, describe, unknown


@cache
def load_module(source: str) -> ModuleType:
    """Import a module by name, or a `.py` file with its neighbours in reach, as Python itself would."""
    is_file = source.lower().endswith(".py") or Path(source).name != source
    if is_file and not Path(source).is_file():
        raise BadCall(f"no such file: {source}")
    if is_file and not source.lower().endswith(".py"):
        raise BadCall(f"{source} is not a .py file")
    try:
        if is_file:
            return _import_file(Path(source).resolve())
        sys.path.append(str(Path.cwd()))
        return importlib.import_module(source)
    except USER_ERRORS as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        remedy = f": pip install {missing}" if missing in ("torch", "jax") else ""
        raise BadCall(f"cannot import {source}: {describe(error)}{remedy}") from error


def load_function(target: str) -> Callable[..., Any]:
    """The callable that `FILE.py:FUNCTION` names."""
    source, _, name = target.rpartition(":")
    if not source or not name.isidentifier():
        raise BadCall(f"expected FILE.py:FUNCTION, got {target!r}")
    module = load_module(source)
    functions = {key: value for key, value in vars(module).items() if callable(value)}
    if name not in functions:
        raise unknown(f"function in {source}:", name, (key for key in functions if not key.startswith("__")))
    return functions[name]


def _import_file(path: Path) -> ModuleType:
    # Relative imports need the file's dotted name, counted from the top of its package.
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    name = ".".join([*path.parent.relative_to(root).parts, path.stem.replace(".", "_")])
    # Last on the path, so that a neighbour called `random.py` or `z3.py` cannot stand in for our libraries.
    sys.path += [str(path.parent), str(root)]
    if root == path.parent and (name in sys.modules or _found_elsewhere(name, path)):
        name = f"_subject_{name}"
    loader = SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)  # dataclasses look the module up
    loader.exec_module(module)
    return module


def _found_elsewhere(name: str, path: Path) -> bool:
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin != str(path)
