"""Time and worst error of the thirteen functions, beside what users would run instead.

    python benchmarks/worked_example.py [FUNCTION ...]

Prints Markdown. Needs python-flint and torch. Every time is the best of several runs, taken in turns.
"""

import inspect
import sys
import time
import tracemalloc
from functools import partial
from types import SimpleNamespace

import cpuinfo
import flint
import mpmath
import numpy as np
import torch

import cfm_impl
import cfm_spec
from cfm_check import textbook
from cfm_check.subject import FUNCTIONS
from cfm_check.ulp import ulp_error
from cfm_impl import kernels

BITS = 128
# Arb and mpmath go point by point, so this many of their points stand for any number. Errors are
# measured on the same ones.
SAMPLE = 1000
MILLION = 10**6

LOADS = {
    "scalar t": lambda rng, n: (0.6, 1.7, 0.01),
    "t per element": lambda rng, n: (rng.random(n), 1.7, 0.01),
    "σ_min = 0, late": lambda rng, n: (1 - 10 ** rng.uniform(-9, -1, n), 1.7, 0.0),
    "a = 0.95, t = 0.4": lambda rng, n: (0.4, 0.95, 0.0),
}


def on_path(name, load, size, dtype="float64"):
    """Arguments of `name` with x drawn from the path. Without x or z, the first one is the array."""
    rng = np.random.default_rng(2027)
    t, a, s = LOADS[load](rng, size)
    z = rng.standard_normal(size)
    end = a * rng.choice([-1, 1], size) if "a" in FUNCTIONS[name] else a
    every = {"t": t, "z": z, "x": textbook.conditional_flow(t, z, x1=end, sigma_min=s), "a": a, "x1": a}
    every |= {"sigma": {"t": rng.random(size)}, "transport_cost": {"x1": z}}.get(name, {}) | {"sigma_min": s}
    arguments = {
        key: every[key].astype(dtype) if np.ndim(every[key]) else every[key] for key in FUNCTIONS[name]
    }
    return points(arguments)[0] if size == 1 else arguments


def points(arguments):
    columns = (np.ravel(column)[:SAMPLE].tolist() for column in np.broadcast_arrays(*arguments.values()))
    return [dict(zip(arguments, point, strict=True)) for point in zip(*columns, strict=True)]


def loop(name, number, ops, arguments):
    """The kernel, point by point, in arbitrary precision. Scalars beside an array are converted once."""
    kernel = getattr(kernels, name)
    names = list(inspect.signature(kernel).parameters)[1:]
    arrays = {key for key, value in zip(names, arguments.values(), strict=True) if np.ndim(value)} or set(
        names
    )
    given = dict(zip(names, arguments.values(), strict=True))
    fixed = {key: number(value) for key, value in given.items() if key not in arrays}
    rows = [tuple(point.values()) for point in points({key: given[key] for key in sorted(arrays)})]
    # Written out as a user would write it, so that no handling of keywords is charged to the library.
    call = ", ".join(f"{key}=number({key})" if key in arrays else f"{key}={key}" for key in names)
    source = f"lambda: [float(kernel(ops, {call})) for {', '.join(sorted(arrays))}, in rows]"
    return eval(source, {"kernel": kernel, "ops": ops, "number": number, "rows": rows, **fixed})


def contenders(name, arguments):
    arb = flint.arb
    arb_ops = SimpleNamespace(pi=arb.pi(), exp=arb.exp, tanh=arb.tanh, log=lambda v: arb(v).log())
    arb_ops.softplus = lambda v: v.exp().log1p()
    mp_ops = SimpleNamespace(pi=+mpmath.pi, exp=mpmath.exp, tanh=mpmath.tanh, log=mpmath.log)
    mp_ops.softplus = lambda v: mpmath.log1p(mpmath.exp(v))
    first = next((key for key in ("x", "z") if key in arguments), next(iter(arguments)))
    tensors = {
        k: torch.from_numpy(np.asarray(v)) if np.ndim(v) or k == first else v for k, v in arguments.items()
    }
    return {
        "cfm_impl": partial(getattr(cfm_impl, name), **arguments),
        "numpy": partial(getattr(textbook, name), **arguments),
        "torch": partial(getattr(textbook, name), **tensors),
        "Arb": loop(name, arb, arb_ops, arguments),
        "mpmath": loop(name, mpmath.mpf, mp_ops, arguments),
    }


def race(calls, size):
    """Seconds for `size` points."""
    best = dict.fromkeys(calls, np.inf)
    for _ in range(3):
        for label, call in calls.items():
            end = time.perf_counter() + 0.04
            while (start := time.perf_counter()) < end:
                answered = np.size(np.asarray(call()))
                best[label] = min(best[label], (time.perf_counter() - start) * size / answered)
    return best


def row(name, load, size, dtype="float64"):
    arguments = on_path(name, load, size, dtype)
    calls = contenders(name, arguments)
    exact = [getattr(cfm_spec, name)(**point, digits=25) for point in points(arguments)]
    seconds = race(calls, size)
    cells = []
    for label, call in calls.items():
        values = np.ravel(np.asarray(call()))[:SAMPLE].astype(dtype).tolist()
        worst = max(ulp_error(got, want, dtype) for got, want in zip(values, exact, strict=True))
        figure, unit = (
            (seconds[label] * 1e6, " µs")
            if label == "cfm_impl"
            else (seconds[label] / seconds["cfm_impl"], "×")
        )
        cells.append(f"{float(f'{figure:.2g}'):,g}{unit} ({worst:.2g})")
    return " | ".join(cells)


def table(title, column, rows):
    print(
        f"\n### {title}\n\n| function | {column} | cfm_impl | numpy | torch | Arb | mpmath |\n{'|---' * 7}|"
    )
    for name, label, *case in rows:
        print(f"| `{name}` | {label} | {row(name, *case)} |", flush=True)


def cliffs(name):
    """What one bad element costs the rest, what a scalar call costs beside the spec's, and the memory."""
    function = getattr(cfm_impl, name)
    clean = on_path(name, "scalar t", MILLION)
    spoilt = clean | {"x": clean["x"].copy()}
    spoilt["x"][:: MILLION // 4] = np.nan, np.inf, 1e-200, 1e300
    seconds = race({"clean": partial(function, **clean), "spoilt": partial(function, **spoilt)}, MILLION)
    slowdown = seconds["spoilt"] / seconds["clean"]
    print(f"- With a NaN, an infinity, 1e-200 and 1e300 among a million points: {slowdown:.2f}× the time.")
    point = on_path(name, "scalar t", 1)
    seconds = race({module: partial(getattr(module, name), **point) for module in (cfm_impl, cfm_spec)}, 1)
    print(f"- A scalar call: {seconds[cfm_impl] / seconds[cfm_spec]:.2f}× the time of the spec's.")
    for size in (10**7, 10**8):
        arguments = clean | {"x": np.resize(clean["x"], size)}
        tracemalloc.start()
        extra = -function(**arguments).nbytes + tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"- Memory beyond the output at {size:,} points: {extra / 1e6:.0f} MB.")


def main(names):
    flint.ctx.prec = mpmath.mp.prec = BITS
    np.seterr(all="ignore")
    processor, threads = cpuinfo.get_cpu_info()["brand_raw"], torch.get_num_threads()
    print(f"{processor}, {threads} threads, numpy {np.__version__}, torch {torch.__version__}.")
    sizes = (1, 1000, MILLION)
    table(
        "By size: float64, scalar t",
        "points",
        [(n, f"{size:,}", "scalar t", size) for n in names for size in sizes],
    )
    of_x = [name for name in names if "x" in FUNCTIONS[name]]
    table(
        "By load: float64, a million points",
        "load",
        [(n, load, load, MILLION) for n in of_x for load in list(LOADS)[1:]],
    )
    table(
        "float32, a million points", "load", [(n, "scalar t", "scalar t", MILLION, "float32") for n in names]
    )
    print("\n### Cliffs: `marginal_velocity`\n")
    cliffs("marginal_velocity")


if __name__ == "__main__":
    main(sys.argv[1:] or list(FUNCTIONS))
