"""Time `MixturePath` against the same fields typed in torch, and print the tables of docs/mixtures.md.

Run `python benchmarks/mixture.py`. It needs torch, and takes a minute or two.
"""

import math
import time
import tracemalloc

import cpuinfo
import numpy as np
import torch

from cfm_impl.mixture import MixturePath

SIZES = [(200_000, 8, 2), (20_000, 256, 16), (256, 2_000, 784), (64, 3, 4)]  # points, K, d
ROUNDS = 5
T = 0.6


def typed_logits(t, x, means):
    """For points on the straight path, as users write it. It loses digits as σ shrinks."""
    if isinstance(t, float):
        return torch.cdist(x, t * means).square_().mul_(-0.5 / (1 - t) ** 2)
    return torch.cdist(x / t, means).square_().mul_(-0.5 * (t / (1 - t)) ** 2)


def typed_posterior_mean(t, x, means):
    return typed_logits(t, x, means).softmax(1) @ means


def typed_velocity(t, x, means):
    return (typed_posterior_mean(t, x, means) - x) / (1 - t)


def typed_score(t, x, means):
    return (t * typed_posterior_mean(t, x, means) - x) / (1 - t) ** 2


def typed_log_density(t, x, means):
    count, dim = means.shape
    constant = math.log(count) + dim / 2 * math.log(2 * math.pi * (1 - t) ** 2)
    return typed_logits(t, x, means).logsumexp(1) - constant


def typed_divergence(t, x, means):
    weights = typed_logits(t, x, means).softmax(1)
    spread = weights @ means.square().sum(1) - (weights @ means).square().sum(1)
    return t * spread / (1 - t) ** 3 - means.shape[1] / (1 - t)


# label: (field, its peer, the time or None for one per point, what turns x into our argument)
CASES = {
    "`velocity`": ("velocity", typed_velocity, T, np.asarray),
    "`velocity`, t = 0.999": ("velocity", typed_velocity, 0.999, np.asarray),
    "`velocity`, a time per point": ("velocity", typed_velocity, None, np.asarray),
    "`velocity`, torch tensors": ("velocity", typed_velocity, T, torch.from_numpy),
    "`score`": ("score", typed_score, T, np.asarray),
    "`posterior_mean`": ("posterior_mean", typed_posterior_mean, T, np.asarray),
    "`log_density`": ("log_density", typed_log_density, T, np.asarray),
    "`divergence`": ("divergence", typed_divergence, T, np.asarray),
}


def best_seconds(*calls):
    """Each call's best time. They take turns, twice each, as the other's idle threads slow the first run."""
    best = [math.inf] * len(calls)
    for _ in range(ROUNDS):
        for index, call in enumerate(calls):
            for _ in range(2):
                start = time.perf_counter()
                call()
                best[index] = min(best[index], time.perf_counter() - start)
    return best


def compare(size, field, peer, t, convert):
    points, count, dim = size
    rng = np.random.default_rng(0)
    means = rng.standard_normal((count, dim))
    path = MixturePath(means)
    times = rng.uniform(0.001, 0.999, points) if t is None else t
    x = path.sample(times, points, rng)
    ours = getattr(path, field), times, convert(x)
    theirs = (
        torch.from_numpy(times)[:, None] if t is None else t,
        torch.from_numpy(x),
        torch.from_numpy(means),
    )

    np.testing.assert_allclose(ours[0](*ours[1:]), peer(*theirs), rtol=1e-3, atol=1e-3)
    seconds, peer_seconds = best_seconds(lambda: ours[0](*ours[1:]), lambda: peer(*theirs))
    return f"{peer_seconds / seconds:.1f}× ({seconds * 1e3:.3g} ms)"


def other_methods():
    plane = MixturePath([[2, 1], [-1.5, -1], [0, 2]], scales=[0.3, 0.6, 0.2])
    line = MixturePath([2, -1.5, 0], scales=[0.3, 0.6, 0.2])
    tilted = MixturePath(plane.means, covariances=[[[0.3, 0.1], [0.1, 0.2]]] * 3)
    x = plane.sample(0, 10_000)
    return {
        "`sample`, d = 2": lambda: plane.sample(T, len(x)),
        "`velocity` with covariances, d = 2": lambda: tilted.velocity(T, x),
        "`transport` by quantiles, d = 1": lambda: line.transport(x[:, :1]),
        "`transport` by the solver, d = 2": lambda: plane.transport(x),
    }


def data_set(points=10_000, count=50_000, dim=784):
    """Seconds, and the peak of memory beyond the data and the points, the path's own copy included."""
    rng = np.random.default_rng(0)
    means = rng.random((count, dim))
    x = T * means[:points] + (1 - T) * rng.standard_normal((points, dim))
    tracemalloc.start()
    start = time.perf_counter()
    MixturePath(means).velocity(T, x)
    seconds, (_, peak) = time.perf_counter() - start, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"{points:,} points, K = {count:,}, d = {dim}: {seconds:.0f} s, {peak / 1e6:.0f} MB more memory."


def print_table(header, rows):
    for row in header, ["---"] * len(header), *rows:
        print("| " + " | ".join(row) + " |")
    print()


def main():
    versions = f"numpy {np.__version__}, torch {torch.__version__}"
    method = f"threads: {torch.get_num_threads()}, wall time, best of {2 * ROUNDS}"
    print(f"{cpuinfo.get_cpu_info()['brand_raw']}, {method}, {versions}.\n")
    print_table(
        ["speed over torch (our time)", *("{:,} points, K = {:,}, d = {}".format(*size) for size in SIZES)],
        [[label, *(compare(size, *case) for size in SIZES)] for label, case in CASES.items()],
    )
    print_table(
        ["10,000 points, K = 3", "time"],
        [[label, f"{best_seconds(call)[0] * 1e3:.3g} ms"] for label, call in other_methods().items()],
    )
    print(data_set())


if __name__ == "__main__":
    main()
