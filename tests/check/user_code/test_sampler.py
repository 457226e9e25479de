"""`check_sampler`, on correct samplers in many styles and on planted faults."""

import json
from itertools import pairwise

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from cfm_check import Convention, check_sampler
from cfm_check.user_code import exact_model
from cfm_impl import Cosine, VariancePreserving
from tests.check.user_code.cases import Cases, bfloat16, judge

CASES = Cases()
faulty, correct = CASES.faulty, CASES.correct


def grid(steps, start=0.0, end=1.0):
    return pairwise(np.linspace(start, end, steps + 1).tolist())


@correct(order=1, shape=(3, 8, 8))
@faulty("pass convention='flow_matching'", "other clock", convention="diffusers")
def euler(model, x, steps, start=0.0, end=1.0):
    for t, later in grid(steps, start, end):
        x = x + (later - t) * model(t, x)
    return x


def runge_kutta(weights):
    def sampler(model, x, steps):
        for t, later in grid(min(steps, 300)):
            dt, slopes = later - t, [0]
            for part in (0, 0.5, 0.5, 1):
                slopes.append(model(t + part * dt, x + part * dt * slopes[-1]))
            x = x + dt * np.average(slopes[1:], axis=0, weights=weights)
        return x

    return sampler


correct("rk4", order=4, convention=Convention(schedule=Cosine()))(runge_kutta([1, 2, 2, 1]))
faulty("observed order is (1.9|2)", "rk4 with equal weights", order=4)(runge_kutta([1, 1, 1, 1]))


@correct(order=2, dtype="float32")
def multistep_on_an_uneven_float32_grid_that_stops_short(model, x, steps):
    before = None
    for t, later in pairwise(np.float32(0.999) * np.linspace(0, 1, steps + 1, dtype=np.float32) ** 1.5):
        slope = model(x=x, t=t)
        x += (later - t) * (
            slope + (later - t) / 2 * (slope - before[1]) / (t - before[0]) if before else slope
        )
        before = t, slope
    return x


@correct(convention=Convention(schedule=VariancePreserving(), predicts="score"))
def adaptive_probability_flow(model, noise, steps):
    def slope(t, flat):
        x = flat.reshape(noise.shape)
        return ((0.1 + 19.9 * (1 - t)) / 2 * (x + model(t, x))).ravel()

    return solve_ivp(slope, (0, 1), noise.ravel(), rtol=1e-4).y[:, -1].reshape(noise.shape)


@faulty("ignores steps", order=1)
def fixed_steps(model, x, steps):
    return euler(model, x, 120)


@correct(shape=(5,))
def guided_on_a_doubled_batch(model, x, steps):
    for t, later in grid(steps):
        plain, prompted = np.split(model(np.full((2 * len(x), 1), t), np.concatenate([x, x])), 2)
        x = x + (later - t) * (plain + 5 * (prompted - plain))
    return x


@correct(convention=Convention(predicts="data"))
@faulty("the prediction is the data, not the velocity", "undeclared data prediction")
def from_data_prediction(model, x, steps):
    return euler(lambda t, x: (model(t, x) - x) / (1 - t), x, steps)


faulty(r"called as \(x, t\)", "swapped")(lambda model, x, steps: euler(lambda t, x: model(x, t), x, steps))
faulty("drops the rest", "conditioned")(lambda model, x, steps: model(0, x, y=None))
faulty("never called the model", "idle")(lambda model, x, steps: x)
faulty("never called the model with steps=1\n", "a step short")(
    lambda model, x, steps: euler(model, x, steps - 1)
)
faulty("the steps stop at t = 0.9,", "stops short")(lambda model, x, steps: euler(model, x, steps, end=0.9))
faulty("clipped to ±1", "clips")(lambda model, x, steps: euler(model, x, steps).clip(-1, 1))
faulty("1.1 times the exact", "rescales")(lambda model, x, steps: 1.1 * euler(model, x, steps))
faulty("wrong sign", "backwards")(lambda model, x, steps: euler(lambda t, x: -model(t, x), x, steps))
faulty("0.8 times the noise", "temperature")(lambda model, x, steps: euler(model, 0.8 * x, steps))
faulty("same x at every call", "stale")(lambda model, x, steps: euler(lambda t, _: model(t, x), x, steps))
faulty("must have shape", "trajectory")(lambda model, x, steps: np.stack([x, euler(model, x, steps)]))


@faulty("all rows are right but 95")
def loses_a_row(model, x, steps):
    x[:-1] = euler(model, x[:-1], steps)
    return x


@faulty("the state is rounded to bfloat16")
def rounds_its_state(model, x, steps):
    for t, later in grid(steps):
        x = bfloat16(x + (later - t) * model(t, x))
    return x


def sde(pull=1.0, draw=lambda rng, x: rng.standard_normal(x.shape)):
    def sampler(model, x, steps):
        rng = np.random.default_rng(0)  # the check's own seed
        for t, later in grid(min(steps, 200)):
            v, dt = model(t, x), later - t
            x = x + dt * (v + pull * (t * v - x)) + np.sqrt(2 * (1 - t) * dt) * draw(rng, x)
        return x

    return sampler


correct("sde", stochastic=True, shape=(3, 8, 8))(sde())
faulty("same noise is added at every step", "one key", stochastic=True)(
    sde(draw=lambda rng, x: np.random.default_rng(1).standard_normal(x.shape))
)
faulty("pass stochastic=True", "undeclared sde")(sde())
faulty("the score term is 2 times", "g² for g²/2", stochastic=True)(sde(pull=2))
faulty("same all along axis 0", "shared noise", stochastic=True)(
    sde(draw=lambda rng, x: rng.standard_normal(3))
)


@pytest.mark.parametrize(("code", "says", "options"), CASES)
def test_case(code, says, options):
    judge("sampler", code, says, options)


def test_a_sampler_without_end_is_stopped_even_if_it_catches_exceptions(monkeypatch):
    def endless(model, x, steps):
        while True:
            try:
                model(0.5, x)
            except Exception:
                continue

    monkeypatch.setattr(exact_model, "CALLS_AT_LEAST", 400)
    judge("sampler", endless, "stopped at the limit of 500 calls of the model, the last at t = 0.5", {})


def test_the_report_holds_the_figures_and_repeats_with_its_seed():
    def jittery(model, x, steps):
        return euler(model, x, min(steps, 200)) + 1e-6 * np.random.randn()  # noqa: NPY002

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    text = check_sampler(jittery, seed=3).to_json()
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002
    assert text == check_sampler(jittery, seed=3).to_json()
    calls, _, answer = json.loads(text)["checks"]
    assert calls["times_at_4_steps"] == [0, 0.25, 0.5, 0.75]
    assert answer["plateau"] == answer["errors"][-1] < answer["errors"][0] / 100
    assert answer["observed_order"] == pytest.approx(1, abs=0.4)
