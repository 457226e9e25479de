"""`check_likelihood`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cfm_check.errors import BadCall
from cfm_check.report import Check, Report
from cfm_check.user_code.convention import Convention
from cfm_check.user_code.diagnoses import explain
from cfm_check.user_code.subject import Subject
from cfm_check.user_code.trials.likelihood import Estimate, LikelihoodTrial

TOO_NOISY = 20  # times the limit: an estimate this vague would let the usual faults through


def check_likelihood(
    log_density: Callable[..., Any],
    *,
    gradient: bool = False,
    stochastic: bool = False,
    convention: Convention | str = "flow_matching",
    seed: int = 0,
    framework: str = "numpy",
    dtype: str = "float64",
) -> Report:
    """Check `log_density(model, x) -> (B,)`, the change of variables from data `x` back to standard noise.

    `stochastic` allows for a trace estimate. `gradient` holds autograd's d log p/dx against the exact score.

    >>> def no_divergence(model, x):
    ...     for i in range(200, 0, -1):
    ...         x = x - model(i / 200, x) / 200
    ...     return -(x * x + np.log(2 * np.pi)).sum(axis=1) / 2
    >>> print(check_likelihood(no_divergence).checks[0].message.splitlines()[0])
    the divergence is missing
    """
    subject = Subject("likelihood", log_density, seed=seed, framework=framework, dtype=dtype)
    convention, gradient, stochastic = Convention.of(convention), bool(gradient), bool(stochastic)
    if gradient and framework == "numpy":
        raise BadCall("numpy has no gradients: use the framework 'torch' or 'jax'")
    return subject.report(
        _checks(subject, convention, gradient, stochastic),
        convention,
        gradient=gradient,
        stochastic=stochastic,
    )


def _checks(subject: Subject, convention: Convention, gradient: bool, stochastic: bool) -> Iterator[Check]:
    trial = LikelihoodTrial(subject, convention, stochastic)
    yield _compare(trial, "log density", trial.value, trial.want)
    if gradient:
        yield _compare(trial, "gradient", trial.gradient, trial.score)


def _compare(trial: LikelihoodTrial, name: str, estimate: Estimate, want: np.ndarray) -> Check:
    error, ok = estimate.error(want), estimate.equals(want)
    noise, draws = estimate.noise, len(estimate.draws)
    chance = f" beyond the {noise.max():.2g} that chance can explain in {draws} draws" if noise.any() else ""
    seen = f"largest error {error:.2g}{chance}, allowed {estimate.limit:.2g}"
    lines: list[str | None] = [seen if np.isfinite(error) else f"the {name} is not finite"]
    if vague := ok and noise[-1] > TOO_NOISY * estimate.limit:
        lines.insert(0, "the estimate is too noisy to judge")
    if not ok:
        worst = np.unravel_index(abs(estimate.mean - want).argmax(), want.shape)
        x = trial.x[worst[0]].round(3).tolist()
        lines = [
            explain(name, trial),
            *lines,
            f"at x = {x}: got {estimate.mean[worst]:.4g}, want {want[worst]:.4g}",
        ]
    figures = {"error": error, "limit": estimate.limit, "got": estimate.mean.tolist(), "want": want.tolist()}
    return trial.subject.check(name, "undecided" if vague else ok, *lines, cases=draws * len(want), **figures)
