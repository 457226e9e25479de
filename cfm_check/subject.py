"""A subject is any of the thirteen formulas, however they were written. This is the one way to call them."""

import difflib
import math
import os
import reprlib
import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from itertools import product
from typing import Any

import numpy as np

import cfm_impl
import cfm_spec
from cfm_check.errors import USER_ERRORS, BadCall, describe
from cfm_check.floats import FORMATS, Floats
from cfm_check.frameworks import FRAMEWORKS, framework_named
from cfm_check.loading import load_module
from cfm_check.rounding import BOX, Limits
from cfm_impl.mixture.frameworks import to_numpy

FUNCTIONS = {
    "sigma": ("t", "sigma_min"),
    "conditional_flow": ("t", "z", "x1", "sigma_min"),
    "particle_velocity": ("z", "x1", "sigma_min"),
    "conditional_velocity": ("t", "x", "x1", "sigma_min"),
    "conditional_density": ("t", "x", "x1", "sigma_min"),
    "conditional_log_density": ("t", "x", "x1", "sigma_min"),
    "transport_map": ("z", "x1", "sigma_min"),
    "transport_cost": ("x1", "sigma_min"),
    "marginal_density": ("t", "x", "a", "sigma_min"),
    "marginal_log_density": ("t", "x", "a", "sigma_min"),
    "posterior_mean": ("t", "x", "a", "sigma_min"),
    "marginal_velocity": ("t", "x", "a", "sigma_min"),
    "nonlinearity_gap": ("t", "x", "a", "sigma_min"),
}
POSITIONAL = frozenset({"t", "x", "z"})
# The arguments that people write their code to take arrays in.
USUAL_ARRAYS = (POSITIONAL | {"x1", "a", "sigma_min"}, POSITIONAL, frozenset({"x", "z"}))

# A harmless point, at which a function shows how it wants to be called.
PROBE = {"t": 0.5, "x": 0.75, "z": 0.75, "x1": 1.5, "a": 1.5, "sigma_min": 0.25}
PROBE_SIZE = 13

# How a point is passed: the arguments that go in the framework's type and not as floats, and their shape.
Form = tuple[Collection[str], tuple[int, ...]]


class Fault(AssertionError):
    """A call raised, or returned something other than real numbers of the right shape."""


class Subject:
    """The formulas in `source`: a module, any object, a module's name or the path of a `.py` file.

    Arguments go by name, as numbers of `dtype` held in float64, and results come back likewise. A subject
    that came from a name or a path pickles.

    >>> subject = Subject("cfm_check.textbook")
    >>> subject.at("sigma", {"t": 0.5, "sigma_min": 0.25}, "float32")
    0.625
    """

    def __init__(self, source: object, framework: str = "numpy") -> None:
        self.source, self.framework = source, framework
        named = isinstance(source, str | os.PathLike)
        self.code = load_module(str(source)) if named else source
        self.name = str(source) if named else getattr(source, "__name__", type(source).__name__)
        self.functions = tuple(name for name in FUNCTIONS if callable(getattr(self.code, name, None)))
        # Our own two packages promise the whole domain, a budget in ULP, and some facts exactly.
        self.promises = self.code is cfm_impl or self.code is cfm_spec
        self._forms: dict[tuple[str, str], Form] = {}
        self._takes_arrays: dict[tuple[str, frozenset[str], str], bool] = {}
        if not self.functions:
            hints = "".join(self.hint(name) for name in FUNCTIONS)
            raise BadCall(f"{self.name} has none of the functions {', '.join(FUNCTIONS)}{hints}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Subject, (self.source, self.framework)

    def hint(self, missing: str) -> str:
        """A remark on what may be a misspelling of the function `missing`, if there is one."""
        others = [name for name in dir(self.code) if name not in FUNCTIONS]
        for near in difflib.get_close_matches(missing, others, cutoff=0.75):
            if difflib.get_close_matches(near, FUNCTIONS, 1) == [missing]:
                return f"; is {near!r} meant to be {missing!r}?"
        return ""

    def budget(self, dtype: str, max_ulp: float | None) -> float | None:
        """The error in ULP that this subject must keep to on the whole domain, if any."""
        promised = cfm_impl.BUDGET_ULP.get(dtype, 1) if self.promises else None
        return min((limit for limit in (promised, max_ulp) if limit is not None), default=None)

    def limits(self, dtype: str, max_ulp: float | None) -> Limits | None:
        """Where this subject is judged: in the box, unless it has a budget, which holds everywhere."""
        return BOX[dtype] if self.budget(dtype, max_ulp) is None else None

    def require_dtype(self, dtype: str) -> None:
        """Raise a `BadCall` unless the framework can compute in `dtype`."""
        framework_named(self.framework, dtype)

    def at(self, function: str, arguments: Mapping[str, float], dtype: str) -> float:
        """The value at one point, or a `Fault`."""
        value = self._call(function, arguments, dtype, self._form(function, dtype)).item()
        if not math.isfinite(value) and self._is_python_code(function, dtype):
            # `math` gives float64s, which overflow on meeting a narrower argument. It is meant for floats.
            with suppress(Fault):
                return self._call(function, arguments, dtype, ((), ())).item()
        return value

    def on_arrays(self, function: str, arguments: Mapping[str, Any], dtype: str) -> Floats:
        """The values from one call, or a `Fault`. Arguments that are not arrays go as Python floats."""
        arrays = {name for name, value in arguments.items() if np.ndim(value)}
        shape = np.broadcast_shapes(*map(np.shape, arguments.values()))
        return self._call(function, arguments, dtype, (arrays, shape))

    def batch(self, function: str, arguments: Mapping[str, Floats], dtype: str) -> Floats:
        """The values at many points, in one call if the function allows. Where `at` would raise, NaN."""
        if self.takes_arrays(function, FUNCTIONS[function], dtype):
            with suppress(Fault):
                return self.on_arrays(function, arguments, dtype)
        points = zip(*(values.tolist() for values in arguments.values()), strict=True)
        results = np.full(len(arguments["sigma_min"]), np.nan)
        for index, point in enumerate(points):
            with suppress(Fault):
                results[index] = self.at(function, dict(zip(arguments, point, strict=True)), dtype)
        return results

    def takes_arrays(self, function: str, names: Collection[str], dtype: str) -> bool:
        """Whether `function` was written for arrays in `names`. Scalar code raises, or sums them away."""
        key = function, frozenset(names), dtype
        if key not in self._takes_arrays:
            self._takes_arrays[key] = False
            probe = {name: PROBE[name] for name in FUNCTIONS[function]}
            with suppress(*USER_ERRORS):
                self._takes_arrays[key] = (
                    np.size(self._raw(function, probe, dtype, (names, (PROBE_SIZE,)))) > 1
                )
        return self._takes_arrays[key]

    def _is_python_code(self, function: str, dtype: str) -> bool:
        return dtype != "float64" and not any(self.takes_arrays(function, mix, dtype) for mix in USUAL_ARRAYS)

    def _form(self, function: str, dtype: str) -> Form:
        """The first form in which `function` answers for one point."""
        if (function, dtype) not in self._forms:
            probe = {name: PROBE[name] for name in FUNCTIONS[function]}
            mixes = [mix for mix in USUAL_ARRAYS if not mix.isdisjoint(probe)]
            forms: list[Form] = [*product([*mixes, ()], [()]), *product(mixes, [(1,)])]
            self._forms[function, dtype] = forms[0]  # if none works, this one shows the fault
            for form in forms:
                with suppress(Fault):
                    self._call(function, probe, dtype, form)
                    self._forms[function, dtype] = form
                    break
        return self._forms[function, dtype]

    def _call(self, function: str, arguments: Mapping[str, Any], dtype: str, form: Form) -> Floats:
        _, shape = form
        try:
            result = self._raw(function, arguments, dtype, form)
        except USER_ERRORS as error:
            problem = describe(error)
            if self.framework != "torch" and "Tensor" in problem:
                problem += "\n  code that takes tensors needs the framework 'torch'"
            raise Fault(
                f"{pasteable(function, arguments, dtype, self.framework)}\n  raised {problem}"
            ) from error
        try:
            values = _as_floats(result, dtype)
            if values.shape == shape:
                return values
            problem = f"shape {values.shape} for arguments of shape {shape}"
        except USER_ERRORS:
            problem = f"{reprlib.repr(result)}, which is not made of real numbers"
        raise Fault(f"{pasteable(function, arguments, dtype, self.framework)}\n  returned {problem}")

    def _raw(self, function: str, arguments: Mapping[str, Any], dtype: str, form: Form) -> Any:
        typed, shape = form
        framework = _framework(self.framework, dtype)

        def fresh(value: Any) -> Any:
            """A copy, so the function may overwrite it."""
            array = framework.array(np.full(shape, value))
            return array if shape else array.reshape(())[()]

        with framework.in_use(0), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            given = {name: fresh(v) if name in typed else float(v) for name, v in arguments.items()}
            positional = [given.pop(name) for name in FUNCTIONS[function] if name in POSITIONAL]
            return getattr(self.code, function)(*positional, **given)


_framework = cache(framework_named)


def _as_floats(result: Any, dtype: str) -> Floats:
    floats = FORMATS[dtype]
    if not hasattr(result, "dtype"):
        result = np.asarray(result)
    if result.dtype == object:  # mpmath's numbers, fractions or decimals
        exact = [floats.nearest(v) if hasattr(v, "_mpf_") else float(v) for v in result.flat]
        result = np.reshape(exact, result.shape)
    # Copied, in case the function reuses its output's memory.
    return floats.round(to_numpy("the result", result).copy())


def pasteable(function: str, arguments: Mapping[str, Any], dtype: str, framework: str = "numpy") -> str:
    """The call as Python source. Beside an array, a scalar stays the Python float that it was passed as.

    >>> pasteable("sigma", {"t": 0.5, "sigma_min": 0.25}, "float32")
    'sigma(np.float32(0.5), sigma_min=np.float32(0.25))'
    """

    typed_scalars = (dtype, framework) != ("float64", "numpy") and not any(map(np.ndim, arguments.values()))

    def source(name: str) -> str:
        value = np.asarray(arguments[name]).tolist()
        text = repr(value)
        if isinstance(value, list) and len(value) > 2 and value == value[:2] * (len(value) // 2):
            text = f"{value[:2]} * {len(value) // 2}"
        if typed_scalars or isinstance(value, list):
            text = FRAMEWORKS[framework].source.format(values=text, dtype=dtype)
        return text if name in POSITIONAL else f"{name}={text}"

    return f"{function}({', '.join(map(source, FUNCTIONS[function]))})"
