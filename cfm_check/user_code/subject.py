"""The user's function together with the options of one check: how to call it, and how to report on it."""

import math
import operator
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from cfm_check.errors import USER_ERRORS, BadCall, describe
from cfm_check.frameworks import framework_named
from cfm_check.report import Check, Report, Status
from cfm_check.user_code.convention import Convention
from cfm_impl.mixture.frameworks import to_numpy

SHAPE = (3,)
MAX_ELEMENTS = 2**16  # in one sample

# Mixed into the seed, so that code which seeds its own generator as we are seeded still draws other numbers.
_SALT = 0x5EED_CF17


class Fault(Exception):
    """The user's code gave no answer that can be measured. The text says why."""

    def explained(self, why: str | None) -> "Fault":
        return Fault(f"{why}\n{self}") if why else self


class Subject:
    def __init__(
        self,
        kind: str,
        code: Callable[..., Any],
        *,
        seed: int,
        framework: str,
        dtype: str,
        shape: Iterable[int] | int = SHAPE,
    ) -> None:
        if not callable(code):
            raise BadCall(f"the {kind} must be a function, got {code!r}")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise BadCall(f"seed must be a whole number, at least 0, got {seed!r}")
        lengths = tuple(shape) if isinstance(shape, Iterable) else (shape,)
        if not all(isinstance(length, int | np.integer) and length > 0 for length in lengths):
            raise BadCall(f"shape must hold positive whole numbers, got {shape!r}")
        self.kind, self.code, self.seed = kind, code, operator.index(seed)
        self.shape = tuple(map(operator.index, lengths))
        self.size = math.prod(self.shape)
        if self.size > MAX_ELEMENTS:
            raise BadCall(f"shape {self.shape} has more than {MAX_ELEMENTS:,} elements: use a smaller one")
        self.framework = framework_named(framework, dtype)
        self.rng = np.random.default_rng([_SALT, self.seed])

    @contextmanager
    def on_trial(self) -> Iterator[None]:
        """Seed the global generators that the code may draw from, and put them back afterwards."""
        seed = int(self.rng.integers(2**32))
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            with self.framework.in_use(seed), np.errstate(all="ignore"):
                yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002

    def call(self, code: Callable[..., Any] | None = None, /, **arguments: Any) -> Any:
        """Call the code by position, with each numpy argument copied into the user's framework and dtype."""
        arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
        given = arguments | {name: self.framework.array(value) for name, value in arrays.items()}
        try:
            return (self.code if code is None else code)(*given.values())
        except USER_ERRORS as error:
            listed = ", ".join(f"{name}: {arrays[name].shape}" if name in arrays else name for name in given)
            raise Fault(
                f"{describe(error)}\nIt was called as {self.kind}({listed}), "
                f"with framework={self.framework.name!r} and dtype={self.framework.dtype!r}."
            ) from error

    def read(self, name: str, value: Any, shape: tuple[int, ...]) -> np.ndarray:
        """One of the code's results, as our own float64 copy."""
        try:
            array = to_numpy(name, value).copy()
        except USER_ERRORS as error:
            raise Fault(f"{name} must be an array of real numbers, got {type(value).__name__}") from error
        if array.shape != shape:
            # A t that is shaped for images spreads a batch of vectors over further axes.
            images = array.ndim > len(shape) + 1 and self.kind in ("path", "sampler", "conversion")
            hint = ": if the code expects images, pass shape=(3, 8, 8)" if images else ""
            raise Fault(f"{name} must have shape {shape}, got {array.shape}{hint}")
        return array

    def check(
        self, name: str, verdict: bool | Status, *lines: str | None, cases: int = 0, **figures: Any
    ) -> Check:
        status = verdict if isinstance(verdict, str) else "passed" if verdict else "failed"
        return Check(
            name, self.kind, status, cases=cases, message="\n".join(filter(None, lines)), figures=figures
        )

    def report(
        self, checks: Iterable[Check], convention: Convention | None, on_fault: str = "runs", **options: Any
    ) -> Report:
        """Run the checks, which come from a generator. A `Fault` ends them, as one more that failed."""
        done: list[Check] = []
        with self.on_trial():
            try:
                done.extend(checks)
            except Fault as fault:
                done.append(self.check(on_fault, False, str(fault)))
        run = {"seed": self.seed, "framework": self.framework.name, "dtype": self.framework.dtype}
        run |= {"shape": list(self.shape)} | ({"convention": repr(convention)} if convention else {})
        return Report(getattr(self.code, "__name__", type(self.code).__name__), tuple(done), run | options)
