"""How often the check of a stochastic sampler raises a false alarm, and the smallest fault that it sees.

Usage: python benchmarks/user_code.py [SEEDS]
"""

import sys
import time

import numpy as np

from cfm_check import Convention, check_sampler
from cfm_check.user_code.subject import Subject
from cfm_check.user_code.trials.sampler import JUDGED, LawTrial


def euler_maruyama(rng, *, noise_gain=1.0, score_gain=1.0):
    """With variance 2(1 − t)·dt. It is sound when both gains are 1."""

    def sampler(model, x, steps):
        for t in np.arange(steps) / steps:
            v, kick = model(t, x), np.sqrt(2 * (1 - t) / steps) * rng.standard_normal(x.shape)
            x = x + (v + score_gain * (t * v - x)) / steps + noise_gain * kick
        return x

    return sampler


def distance(seed, **gains):
    """The figure on which `check_sampler` decides, without the runs that only fill its table."""
    sampler = euler_maruyama(np.random.default_rng(seed), **gains)
    trial = LawTrial(Subject("sampler", sampler, seed=seed, framework="numpy", dtype="float64"), Convention())
    for steps in JUDGED:
        trial.record(steps)
    return max(trial.errors.values())


def main(seeds=200):
    print(f"{'sampler':24}{'seeds':>6}{'failed':>8}{'least':>8}{'median':>8}{'most':>8}")
    faults = [{"noise_gain": gain} for gain in (1.05, 1.1, 1.15)] + [
        {"score_gain": gain} for gain in (0.9, 0.85, 0.8)
    ]
    for gains in [{}, *faults]:
        count = max(1, seeds // 10) if gains else seeds
        found = np.array([distance(seed, **gains) for seed in range(count)])
        name = ", ".join(f"{key}={value}" for key, value in gains.items()) or "sound"
        figures = "".join(f"{value:8.3f}" for value in np.quantile(found, [0, 0.5, 1]))
        print(f"{name:24}{count:6}{(found > LawTrial.limit).sum():8}{figures}", flush=True)

    start = time.process_time()
    check_sampler(euler_maruyama(np.random.default_rng(0)), stochastic=True).assert_ok()
    print(f"one whole check: {time.process_time() - start:.1f} s of CPU")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
