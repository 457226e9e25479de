"""What differs between numpy, torch and JAX. Nothing else in this package tells them apart."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from importlib import import_module
from typing import Any

import numpy as np

from cfm_check.errors import BadCall, unknown
from cfm_check.floats import FORMATS
from cfm_impl.mixture.frameworks import Array, namespace, to_numpy


class Numpy:
    """Makes the arrays that the user's code is handed. Our own arithmetic is float64 numpy throughout."""

    name = module = "numpy"
    source = "np.{dtype}({values})"  # how a user would type such an array

    def __init__(self, dtype: str) -> None:
        try:
            self.xp = import_module(self.module)
        except ImportError as error:
            raise BadCall(f"{self.name} cannot be imported ({error}): pip install {self.name}") from error
        if not hasattr(self.xp, dtype):
            raise BadCall(f"{self.name} has no {dtype}: use the framework 'torch' or 'jax'")
        self.dtype, self.native_dtype = dtype, getattr(self.xp, dtype)
        self.eps = FORMATS[dtype].eps
        self.largest = FORMATS[dtype].largest
        self.is_half = FORMATS[dtype].bits < FORMATS["float32"].bits

    def array(self, values: np.ndarray) -> Array:
        """A copy, which the user's code may overwrite."""
        return self.xp.array(values, dtype=self.native_dtype)

    def rounded(self, values: np.ndarray) -> np.ndarray:
        """The values as the user's code will see them."""
        return to_numpy("values", self.array(values))

    def in_use(self, seed: int) -> Any:
        """A context that sets the framework up for one check, and puts it back as it was."""
        return nullcontext()

    def gradient(self, function: Callable[[Array], Array], x: Array) -> Array:
        """The gradient of the sum of `function(x)`."""
        raise NotImplementedError


class Torch(Numpy):
    name = module = "torch"
    source = "torch.tensor({values}, dtype=torch.{dtype})"

    def array(self, values: np.ndarray) -> Array:
        return self.xp.tensor(np.ascontiguousarray(values), dtype=self.native_dtype)

    @contextmanager
    def in_use(self, seed: int) -> Iterator[None]:
        with self.xp.random.fork_rng(devices=[]):
            self.xp.default_generator.manual_seed(seed)
            yield

    def gradient(self, function: Callable[[Array], Array], x: Array) -> Array:
        with self.xp.enable_grad():
            total = self.xp.as_tensor(function(x.requires_grad_().clone())).sum()
            if not total.requires_grad:
                return self.xp.zeros_like(x)
            return self.xp.autograd.grad(total, x, materialize_grads=True)[0]


class Jax(Numpy):
    name, module = "jax", "jax.numpy"
    source = "jnp.array({values}, jnp.{dtype})"

    def in_use(self, seed: int) -> Any:
        return import_module("jax").enable_x64(True) if self.dtype == "float64" else nullcontext()

    def gradient(self, function: Callable[[Array], Array], x: Array) -> Array:
        return import_module("jax").grad(lambda y: function(y).sum())(x)


FRAMEWORKS = {kind.name: kind for kind in (Numpy, Torch, Jax)}


def framework_named(name: str, dtype: str) -> Numpy:
    for what, given, known in (("framework", name, FRAMEWORKS), ("dtype", dtype, FORMATS)):
        if not isinstance(given, str):
            raise BadCall(f"{what} must be a name, one of {', '.join(known)}; got {given!r}")
        if given not in known:
            raise unknown(what, given, known)
    return FRAMEWORKS[name](dtype)


def is_jax(value: Array) -> bool:
    return namespace(value).__name__.startswith("jax")


def widened(value: Array, like: Array) -> Array:
    """`value` in the framework of `like`, in the finest dtype that this has, and still in its graph."""
    xp = namespace(like)
    if xp is np:
        return to_numpy("the model's argument", value)
    if is_jax(like):
        return xp.asarray(value, dtype=float)
    return import_module("torch").as_tensor(value, dtype=xp.float64, device=like.device)


def compiled(function: Callable[..., Array]) -> Callable[..., Array]:
    """The function under `jax.jit`."""
    return import_module("jax").jit(function)


def observe(note: Callable[..., None], *values: Array, beside: Array) -> None:
    """Hand `note` the values in numpy. If they or `beside` are being traced, it gets them when they exist."""
    if is_jax(beside):
        jax = import_module("jax")
        if any(isinstance(value, jax.core.Tracer) for value in (*values, beside)):
            return jax.debug.callback(lambda *run: note(*[to_numpy("x", value) for value in run]), *values)
    return note(*map(_visible, values))


def finish_observing(x: Array) -> None:
    if is_jax(x):
        import_module("jax").effects_barrier()


def _visible(value: Array) -> np.ndarray:
    with suppress(RuntimeError):  # inside a `torch.func` transform a tensor has no storage
        return to_numpy("the model's argument", value)
    with suppress(RuntimeError):
        return np.array(value.tolist(), dtype=float)
    return np.empty(0)


def half_dtype_of(values: np.ndarray) -> str | None:
    """The half precision that holds all these values, if one does."""
    fractions = np.frexp(values)[0]
    return next(
        (name for name in ("bfloat16", "float16") if not (fractions * 2 ** FORMATS[name].bits % 1).any()),
        None,
    )
