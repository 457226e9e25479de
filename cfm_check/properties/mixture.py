"""The properties of `cfm_impl.MixturePath`. Their tolerances follow from the accuracy that it promises."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st

import cfm_impl
import cfm_spec.mixture
from cfm_check.properties.trial import property_of_cfm_impl

FIELDS = ("velocity", "score", "posterior_mean", "log_density", "divergence")
# The promised ‖got − want‖/(1 + ‖want‖): of a field up to t = 0.9, of one up to 0.999, and of `transport`.
EARLY, LATE, FLOW = 1e-12, 1e-9, 1e-8
# Of differences. Truncation goes as its square, and an error in the values as its inverse.
STEP = 1e-4


@dataclass(frozen=True)
class Mixture:
    """The arguments of a path, in plain numbers. Its `str` is the source that makes it."""

    options: dict[str, Any]
    schedule: tuple[str, tuple[float, ...]]

    def path(self, package: Any = cfm_impl) -> Any:
        name, arguments = self.schedule
        return package.MixturePath(**self.options, schedule=getattr(package, name)(*arguments))

    def __str__(self) -> str:
        options = ", ".join(f"{name}={value}" for name, value in self.options.items())
        return f"MixturePath({options}, schedule={self.path().schedule})"


def lopsided(kind: str, count: int, dim: int, schedule: Any, seed: int) -> Mixture:
    """Data of order one, with no symmetry for a fault to hide in."""
    rng = np.random.default_rng(seed)
    factors = rng.integers(-8, 9, (count, dim, dim - (kind == "singular"))) / 16
    widths: dict[str, dict[str, Any]] = {
        "points": {},
        "alike": {"scales": rng.uniform(0.1, 1)},
        "unequal": {"scales": rng.uniform(0.1, 1, count)},
        "full": {"covariances": factors @ factors.mT + np.eye(dim) / 64},
        "singular": {"covariances": factors @ factors.mT},
    }
    options = {
        "means": rng.uniform(-2, 2, (count, dim)),
        "weights": rng.uniform(0.2, 1, count),
        **widths[kind],
    }
    return Mixture({name: np.round(value, 8).tolist() for name, value in options.items()}, schedule)


seeds = st.integers(0, 2**32)
sigma_mins = st.sampled_from([0.0, 1e-4]) | st.floats(0, 1)
schedules = st.one_of(
    st.tuples(st.just("Linear"), st.tuples(sigma_mins)),
    st.sampled_from([("Cosine", ()), ("VariancePreserving", ()), ("VariancePreserving", (1.0, 5.0))]),
)
kinds = st.sampled_from(["points", "alike", "unequal", "full", "singular"])
mixtures = st.builds(lopsided, kinds, st.integers(1, 4), st.integers(1, 3), schedules, seeds)
inner_times = st.integers(1, 89).map(lambda percent: percent / 100)  # a stencil around one stays in [0, 0.9]
times = inner_times | st.sampled_from([0.0, 0.9, 0.99, 0.999])


def promised(t: float, want: Any) -> float:
    return (EARLY if t <= 0.9 else LATE) * (1 + float(np.linalg.norm(want)))


def require_close(got: Any, want: Any, *, allowed: float, call: str, against: str) -> None:
    error = np.linalg.norm(np.subtract(got, want))
    if not error <= allowed < np.inf:
        raise AssertionError(
            f"{call}\n  got  {np.asarray(got).tolist()}\n  want {np.asarray(want).tolist()}\n"
            f"  off by {error:.2g}, allowed {allowed:.2g}\n  against: {against}"
        )


def derivatives(function: Callable[[Any], Any], at: Any, accuracy: float) -> tuple[Any, Any]:
    """The derivative along each coordinate of `at`, one in each row, and the error to allow in each entry.

    Richardson's rule on two central differences leaves far less truncation than lies between the two. It
    weighs the values by 1.5/STEP in all.
    """
    stencil = at + np.multiply.outer([STEP, -STEP, 2 * STEP, -2 * STEP], np.eye(len(at)))
    values = function(stencil).reshape(4, len(at), -1)
    fine, coarse = (values[0] - values[1]) / (2 * STEP), (values[2] - values[3]) / (4 * STEP)
    in_values = accuracy * (1 + np.linalg.norm(values, axis=-1).max())
    return (4 * fine - coarse) / 3, np.abs(fine - coarse) + 1.5 * in_values / STEP


def drawn(mixture: Mixture, t: float, seed: int) -> tuple[Any, Any, Callable[[str], str]]:
    """The path, a point from its law at t, and what writes the call of a field there."""
    path = mixture.path()
    [x] = path.sample(t, 1, seed)
    return path, x, lambda field: f"{mixture}.{field}({t}, {x.tolist()})"


@property_of_cfm_impl("mixture-agrees-with-spec", st.tuples(mixtures, times, seeds), cases=50)
def agrees_with_spec(case: Any) -> None:
    mixture, t, _ = case
    path, x, call = drawn(*case)
    exact = mixture.path(cfm_spec.mixture)
    for field in FIELDS:
        got, want = getattr(path, field)(t, x), np.array(getattr(exact, field)(t, x, digits=17), float)
        require_close(got, want, allowed=promised(t, want), call=call(field), against="the spec")


@property_of_cfm_impl(
    "mixture-worked-example", st.tuples(st.floats(-3, 3), sigma_mins, times, seeds), cases=50
)
def reproduces_the_worked_example(case: Any) -> None:
    a, sigma_min, t, seed = case
    path, x, call = drawn(Mixture({"means": [a, -a]}, ("Linear", (sigma_min,))), t, seed)
    for field, formula in (
        ("velocity", "marginal_velocity"),
        ("posterior_mean", "posterior_mean"),
        ("log_density", "marginal_log_density"),
    ):
        got, want = getattr(path, field)(t, x), getattr(cfm_impl, formula)(t, x, a=a, sigma_min=sigma_min)
        require_close(got, want, allowed=promised(t, want), call=call(field), against=formula)


@property_of_cfm_impl("mixture-continuity", st.tuples(mixtures, inner_times, seeds), cases=50)
def mass_is_conserved(case: Any) -> None:
    t = case[1]
    path, x, call = drawn(*case)
    rate, error = derivatives(lambda ts: path.log_density(ts.ravel(), [x] * 4), np.array([t]), EARLY)
    u, s, got = path.velocity(t, x), path.score(t, x), path.divergence(t, x)
    allowed = error.item() + promised(t, got) + 2 * promised(t, u) * promised(t, s) / EARLY
    statement = "div u = −∂log p/∂t − u·∇log p"
    require_close(got, -rate.item() - u @ s, allowed=allowed, call=call("divergence"), against=statement)


@property_of_cfm_impl("mixture-score", st.tuples(mixtures, inner_times, seeds), cases=50)
def score_is_the_gradient(case: Any) -> None:
    t = case[1]
    path, x, call = drawn(*case)
    gradient, errors = derivatives(lambda xs: path.log_density(t, xs), x, EARLY)
    allowed = errors.sum() + promised(t, gradient)
    statement = "the gradient of log_density"
    require_close(path.score(t, x), gradient[:, 0], allowed=allowed, call=call("score"), against=statement)


@property_of_cfm_impl("mixture-divergence", st.tuples(mixtures, inner_times, seeds), cases=50)
def divergence_is_the_trace(case: Any) -> None:
    t = case[1]
    path, x, call = drawn(*case)
    want, error = map(np.trace, derivatives(lambda xs: path.velocity(t, xs), x, EARLY))
    allowed, statement = error + promised(t, want), "the trace of the velocity's Jacobian"
    require_close(path.divergence(t, x), want, allowed=allowed, call=call("divergence"), against=statement)


@property_of_cfm_impl("mixture-rotation", st.tuples(mixtures, inner_times, seeds), cases=50)
def fields_turn_with_the_data(case: Any) -> None:
    mixture, t, seed = case
    path, x, call = drawn(*case)
    turn, _ = np.linalg.qr(np.random.default_rng(seed).normal(size=(path.dim, path.dim)))
    options = mixture.options | {"means": path.means @ turn}
    if path.covariances is not None:
        options["covariances"] = turn.T @ path.covariances @ turn
    turned = Mixture(options, mixture.schedule).path()
    for field in FIELDS:
        got, want = getattr(path, field)(t, x), getattr(turned, field)(t, x @ turn)
        want = turn @ want if want.ndim else want
        # Both sides keep the promise, and it covers the rounding of the turned arguments as well.
        statement = f"the same, with the data and x multiplied by {turn.tolist()}"
        require_close(got, want, allowed=3 * promised(t, want), call=call(field), against=statement)


@property_of_cfm_impl("mixture-flow", st.tuples(mixtures, inner_times, inner_times, seeds), cases=20)
def flow_carries_the_law_there_and_back(case: Any) -> None:
    mixture, start, end, seed = case
    path, x, _ = drawn(mixture, start, seed)
    y = path.transport(x, start, end)
    jacobian, errors = derivatives(lambda xs: path.transport(xs, start, end), x, FLOW)
    inverse, error_in_y = np.linalg.inv(jacobian), FLOW * (1 + np.linalg.norm(y))

    # To first order, log|det J| moves by the sum of J⁻ᵀ times the errors, and log p by the score times y's.
    got, want = path.log_density(end, y), path.log_density(start, x) - np.linalg.slogdet(jacobian)[1]
    allowed = np.sum(np.abs(inverse.T) * errors) + (1 + np.linalg.norm(path.score(end, y))) * error_in_y
    call = f"{mixture}.transport({x.tolist()}, {start}, {end})"
    require_close(got, want, allowed=allowed, call=call, against="log p there is log p here less log|det J|")

    allowed = FLOW * (1 + np.linalg.norm(x)) + np.linalg.norm(inverse) * error_in_y
    call = f"{mixture}.transport({y.tolist()}, {end}, {start})"
    require_close(
        path.transport(y, end, start), x, allowed=allowed, call=call, against="the point it came from"
    )
