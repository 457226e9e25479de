"""Put Meta's flow-matching 1.0.10 through the checks: its paths, conversions, solver and likelihood."""

from itertools import permutations

import torch
from flow_matching.path import AffineProbPath
from flow_matching.path import scheduler as schedulers
from flow_matching.solver import ODESolver

from cfm_check import Convention, check_conversion, check_likelihood, check_path, check_sampler
from cfm_impl import Cosine, Linear, VariancePreserving

TORCH = {"framework": "torch", "dtype": "float32"}
SCHEDULERS = {
    Linear(): schedulers.CondOTScheduler(),
    Cosine(): schedulers.CosineScheduler(),
    VariancePreserving(): schedulers.VPScheduler(),
}
WORDS = {"velocity": "velocity", "data": "target", "noise": "epsilon"}  # ours, and theirs


def path_of(theirs):
    def path(t, noise, data):
        sample = theirs.sample(x_0=noise, x_1=data, t=t)
        return sample.x_t, sample.dx_t

    return path


def conversion_of(theirs, source, target):
    method = getattr(theirs, f"{WORDS[source]}_to_{WORDS[target]}")
    return lambda t, x, value: method(value, x_t=x, t=t[:, None])


def solver(method):
    # It calls the model by name, as model(x=x, t=t).
    return lambda model, noise, steps: ODESolver(model).sample(noise, step_size=1 / steps, method=method)


def dopri5(model, noise, steps):
    return ODESolver(model).sample(noise, step_size=None, method="dopri5")


def on_cosine(method):
    def sampler(model, noise, steps):
        moved = schedulers.ScheduleTransformedModel(model, SCHEDULERS[Linear()], SCHEDULERS[Cosine()])
        return solver(method)(moved, noise, steps)

    return sampler


def likelihood(**options):
    def log_density(model, x):
        def prior(z):
            return torch.distributions.Normal(0, 1).log_prob(z).sum(1)

        return ODESolver(model).compute_likelihood(x, prior, step_size=0.02, method="midpoint", **options)[1]

    return log_density


def reports():
    for schedule, scheduler in SCHEDULERS.items():
        theirs, options = AffineProbPath(scheduler), {"convention": Convention(schedule=schedule), **TORCH}
        yield f"path, {schedule}", check_path(path_of(theirs), **options)
        for source, target in permutations(WORDS, 2):
            convert = conversion_of(theirs, source, target)
            yield (
                f"{source} to {target}, {schedule}",
                check_conversion(convert, source=source, target=target, **options),
            )
    for method, order in {"euler": 1, "midpoint": 2, "rk4": 4}.items():
        yield method, check_sampler(solver(method), order=order, **TORCH)
    yield "dopri5", check_sampler(dopri5, **TORCH)
    yield "likelihood, exact", check_likelihood(likelihood(exact_divergence=True), **TORCH)
    yield "likelihood, Hutchinson", check_likelihood(likelihood(), stochastic=True, **TORCH)
    yield "CondOT to cosine, midpoint", check_sampler(on_cosine("midpoint"), **TORCH)
    yield "CondOT to cosine, rk4", check_sampler(on_cosine("rk4"), **TORCH)
    with_gradient = likelihood(exact_divergence=True, enable_grad=True)
    yield "likelihood, gradient", check_likelihood(with_gradient, gradient=True, **TORCH)


if __name__ == "__main__":
    for name, report in reports():
        print(f"{name}: ok" if report.ok else f"\n{name}:\n{report}\n")
