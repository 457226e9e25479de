"""Phrases that several explanations share."""

from collections.abc import Sequence

import numpy as np

from cfm_check.user_code.convention import Convention
from cfm_check.user_code.trials.linear import Comparison
from cfm_impl.mixture import Linear


def right_if(found: Convention, declared: Convention, what: str = "this") -> str:
    """How a convention that fits differs from the one declared, and what to pass."""
    return f"{what} is right if {differences(found, declared)}: pass {found.as_option()}"


def differences(found: Convention, declared: Convention) -> str:
    phrases = {
        "noise_at": f"noise is at t = {found.time(0):g}",
        "time_scale": f"the time scale is {found.time_scale:g}, not {declared.time_scale:g}",
        "predicts": f"the prediction is the {found.predicts}, not the {declared.predicts}",
        "schedule": f"the schedule is {found.schedule!r}",
    }
    return " and ".join(
        text for name, text in phrases.items() if getattr(found, name) != getattr(declared, name)
    )


def sigma_min_seen(result: Comparison) -> str | None:
    declared, found = result.convention.schedule, result.other_sigma_min
    if found is None or not isinstance(declared, Linear):
        return None
    return f"σ_min looks like {found:g}, not {declared.sigma_min:g}"


def combination(p: float, q: float, names: tuple[str, str]) -> str:
    """Such as "0.3·data − 0.7·noise"."""
    p, q = (round(float(factor), 7) + 0 for factor in (p, q))
    return f"{p:.5g}·{names[0]} {'−' if q < 0 else '+'} {abs(q):.5g}·{names[1]}".replace("-", "−", p < 0)


def factors_seen(result: Comparison, what: str, names: tuple[str, str]) -> str | None:
    """The factors at the worst time, beside the right ones, if the answer is such a combination at all."""
    p, q, _ = result.seen
    row = result.worst[0]
    if (
        not result.matches(p * result.u + q * result.v)[row]
        or np.linalg.cond([result.u[row], result.v[row]]) > 1e3
    ):
        return None
    right_p, right_q = (factor[row, 0] for factor in result.factors(result.coefficients))
    seen, right = combination(p[row, 0], q[row, 0], names), combination(right_p, right_q, names)
    return f"at t = {result.t[row, 0]:.4g} {what} is {seen}, where it should be {right}"


def worst_element(result: Comparison) -> str:
    row, column = result.worst
    got, want = result.got[row, column], result.want[row, column]
    return f"at t = {result.t[row, 0]:.6g}: got {got:.7g}, want {want:.7g}"


def times(values: np.ndarray | Sequence[float], most: int = 8) -> str:
    """A short list of times."""
    return ", ".join([f"{value:.4g}" for value in values[:most]] + ["..."] * (len(values) > most))
