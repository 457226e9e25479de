"""What differs between numpy, torch and JAX."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # of numpy, torch or JAX, or a float
Namespace: TypeAlias = Any  # the array API functions for one of those

_PLAIN = (np.ndarray, float, int, list, tuple, np.generic)


def namespace(value: Array) -> Namespace:
    """The array API of a torch or JAX array, and numpy for everything else."""
    if isinstance(value, _PLAIN):
        return np
    import array_api_compat as compat

    if compat.is_torch_array(value) or compat.is_jax_array(value):
        return compat.array_namespace(value)
    return np


def _is_torch(xp: Namespace) -> bool:
    return xp.__name__.endswith("torch")


def _needs_own_framework(value: Array) -> bool:
    """Whether numpy cannot stand in, as it can for a JAX array that sits on the CPU and is not traced.

    Outside `jit`, JAX compiles every operation anew for each shape, which takes far longer than the work.
    """
    xp = namespace(value)
    if xp is np or _is_torch(xp):
        return xp is not np
    import jax

    return isinstance(value, jax.core.Tracer) or any(d.platform != "cpu" for d in value.devices())


def read(value: Array) -> int | None:
    """A boolean or integer array of one element as an int, or None under `jit` or `vmap`, which hide it."""
    try:
        return int(value)
    except (TypeError, RuntimeError):
        return None


def all_true(condition: Array) -> int | None:
    """1 if a scalar or an array of conditions holds throughout, 0 if not, and None if that is hidden."""
    return read(condition.all() if getattr(condition, "ndim", 0) else condition)


def to_numpy(name: str, value: Array) -> np.ndarray:
    """The real numbers of an argument, in float64 and outside any autograd graph."""
    if _is_torch(namespace(value)):
        value = value.detach().cpu()
        value = value.double() if value.is_floating_point() else value
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must be a rectangular array, but its rows differ in length") from None
    if array.dtype != float and not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise TypeError(f"{name} must hold real numbers, got dtype {array.dtype}")
    return array.astype(np.float64, copy=False)


def operands(x: Array, t: Array) -> tuple[Array, Array]:
    """x and t as they are computed with: in numpy's float64, or in x's framework and at least float32."""
    xp = namespace(x)
    own_time = xp is not np and namespace(t) is xp and _needs_own_framework(t)
    if not (own_time or _needs_own_framework(x)):
        return to_numpy("x", x), to_numpy("t", t)
    own = {"x": x, "t": t} if own_time else {"x": x}
    for name, array in own.items():
        if xp.isdtype(array.dtype, "complex floating"):
            raise TypeError(f"{name} must hold real numbers, got dtype {array.dtype}")
    dtype = xp.float64 if any(array.dtype == xp.float64 for array in own.values()) else xp.float32
    return xp.astype(x, dtype, copy=False), xp.astype(t, dtype, copy=False) if own_time else to_numpy("t", t)


def full_precision(x: Array) -> AbstractContextManager[Any]:
    """A context in which products keep x's precision, and overflow on the way raises no warning."""
    xp = namespace(x)
    if xp is np:
        return np.errstate(all="ignore")
    if _is_torch(xp):
        import torch

        kind = x.device.type
        casting = torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind)
        return torch.autocast(kind, enabled=False) if casting else nullcontext()
    import jax

    return jax.default_matmul_precision("highest")


def compiled(function: Callable[..., Array], xp: Namespace, *static: str) -> Callable[..., Array]:
    """For JAX, the function as one operation, so that `grad` need not compile each of its steps."""
    if xp is np or _is_torch(xp):
        return function
    import jax

    return jax.jit(function, static_argnames=static)


def device(x: Array) -> Any:
    """Where new arrays must be made in order to meet x. JAX moves them by itself."""
    return x.device if _is_torch(namespace(x)) else None


def constant(value: np.ndarray | None, x: Array) -> Array:
    """A numpy array made ready to meet x, and safe to keep for later calls."""
    if value is None:
        return None
    if not _is_torch(namespace(x)):
        return value.astype(x.dtype, copy=False)  # under `jit`, a JAX array would be a tracer
    import torch

    with torch.inference_mode(False):  # or autograd could not use it afterwards
        return torch.as_tensor(value, dtype=x.dtype, device=x.device)


def like(result: Array, x: Array) -> Array:
    """A result in the kind, dtype and device of x. If x holds no floats, the dtype is its kind's default."""
    xp = namespace(x)
    if xp is np:
        floats = isinstance(x, np.ndarray | np.generic) and x.dtype.kind not in "biuO"
        return (result.astype(x.dtype, copy=False) if floats else result)[()]
    dtype = x.dtype if xp.isdtype(x.dtype, "real floating") else xp.asarray(0.0).dtype
    if namespace(result) is xp:
        return xp.astype(result, dtype, copy=False)
    if _is_torch(xp):
        return xp.asarray(result, dtype=dtype, device=x.device)
    import jax

    return jax.device_put(result.astype(dtype), x.device if x.committed and len(x.devices()) == 1 else None)


def exp_from_top(xp: Namespace, logits: Array) -> tuple[Array, Array]:
    """exp(logits − top) and top, the largest of each column. numpy's logits are overwritten.

    exp is several times slower near underflow, and so is any product of its results, so it stops at a floor.
    """
    if xp is np:
        top = logits.max(0)
        logits -= top
        return np.exp(np.maximum(logits, -500, out=logits), out=logits), top
    top = xp.max(logits, axis=0)
    return xp.exp((logits - top).clip(-500 if logits.dtype == xp.float64 else -70)), top
