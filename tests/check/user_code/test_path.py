"""`check_path` and `identify`, on correct paths in many styles and on planted faults."""

from importlib import import_module
from itertools import product

import numpy as np
import pytest

from cfm_check import Convention, check_path, identify
from cfm_check.user_code.convention import PREDICTIONS
from cfm_impl import Cosine, Linear, Schedule, VariancePreserving
from tests.check.user_code.cases import Cases, judge, rows

CASES = Cases()
faulty, correct = CASES.faulty, CASES.correct
COSINE = Convention(schedule=Cosine())


def textbook(schedule, s, xp=np):
    """α, σ and their rates at progress s, as a paper would have them."""
    if isinstance(schedule, Linear):
        return s, 1 - (1 - schedule.sigma_min) * s, 1, schedule.sigma_min - 1
    if isinstance(schedule, Cosine):
        sin, cos = xp.sin(np.pi / 2 * s), xp.cos(np.pi / 2 * s)
        return sin, cos, np.pi / 2 * cos, -np.pi / 2 * sin
    low, span = schedule.beta_min, schedule.beta_max - schedule.beta_min
    alpha, beta = xp.exp(-((1 - s) ** 2) * span / 4 - (1 - s) * low / 2), low + (1 - s) * span
    sigma = xp.sqrt(1 - alpha**2)
    return alpha, sigma, alpha * beta / 2, -(alpha**2) * beta / 2 / sigma


def following(convention, xp=np):
    def path(t, noise, data):
        tau, sign = rows(t, data) / convention.time_scale, 1 - 2 * convention.noise_at
        alpha, sigma, alpha_rate, sigma_rate = textbook(convention.schedule, 1 - tau if sign < 0 else tau, xp)
        velocity = sign * (alpha_rate * data + sigma_rate * noise)
        targets = {"velocity": velocity, "noise": noise, "data": data, "score": -noise / sigma}
        return alpha * data + sigma * noise, targets[convention.predicts]

    return path


straight = following(Convention())
SCHEDULES = [
    Linear(),
    Linear(1e-4),
    Linear(0.1),
    Cosine(),
    VariancePreserving(),
    VariancePreserving(0.05, 15),
]
CONVENTIONS = [Convention(*fields) for fields in product((0, 1), (1, 1000), PREDICTIONS, SCHEDULES)]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_every_convention_passes_as_itself(dtype):
    for seed, convention in enumerate(CONVENTIONS):
        check_path(following(convention), convention=convention, dtype=dtype, seed=seed).assert_ok()


def test_conventions_are_identified():
    others = [
        Convention(1, 999),
        Convention(0, 100, schedule=Linear(1e-5)),
        Convention(1, 10, schedule=Cosine()),
    ]
    for seed, convention in enumerate(CONVENTIONS[::5] + others):
        assert (
            identify(following(convention), seed=seed, dtype=["float64", "float32"][seed % 2]) == convention
        )


def test_a_mistaken_convention_is_answered_with_the_right_one():
    for convention, declared in zip(CONVENTIONS[1::11], CONVENTIONS[::-11], strict=False):
        report = check_path(following(convention), convention=declared)
        assert not report.ok
        assert any(convention.as_option() in check.message for check in report.checks), report


class Quadratic(Schedule):
    def alpha(self, t):
        return t * t

    def sigma(self, t):
        return 1 - t * t

    def alpha_rate(self, t):
        return 2 * t

    def sigma_rate(self, t):
        return -2 * t


for shape in [(), (1,), (7,), (3, 8, 8)]:
    correct(f"shape {shape}", shape=shape)(straight)
correct("half precision", convention=COSINE, dtype="float16")(following(COSINE))
faulty("noise is at t = 1: pass convention='openpi'", "other clock")(following(Convention(1)))
faulty("pass convention='diffusers'", "other scale", convention="openpi")(following(Convention(1, 1000)))
faulty("σ_min looks like 0.0001, not 0", "sigma_min")(following(Convention(schedule=Linear(1e-4))))
faulty("σ_min looks like 1e-05, not 0", "tiny sigma_min")(following(Convention(schedule=Linear(1e-5))))


@correct(convention=Convention(schedule=Quadratic()))
@faulty("the target is dx/dt of this x_t, so it may be another schedule", "undeclared schedule")
def own_schedule(t, noise, data):
    t = rows(t, data)
    return noise + t * t * (data - noise), 2 * t * (data - noise)


@correct()
def overwrites_its_arguments(t, noise, data):
    data -= noise
    noise += rows(t, data) * data
    t[:] = 0
    return [noise, data]


@correct(convention=COSINE)
def float32_clock_and_differenced_target(t, noise, data):
    def at(t):
        return np.sin(np.pi / 2 * t) * data + np.cos(np.pi / 2 * t) * noise

    t = rows(t, data)
    return at(t.astype(np.float32)), (at(t + 1e-4) - at(t - 1e-4)) / 2e-4


def conditional_field(sigma_min):
    def path(t, noise, data):
        t, noise = rows(t, data), np.random.default_rng(0).standard_normal(data.shape).astype(data.dtype)
        x = t * data + (1 - (1 - sigma_min) * t) * noise
        return x, (data - (1 - sigma_min) * x) / (1 - (1 - sigma_min) * t), noise

    return path


for dtype, sigma_min in [("float64", 0), ("float32", 0), ("float32", 1e-4), ("float16", 0.05)]:
    options = {"convention": Convention(schedule=Linear(sigma_min)), "dtype": dtype}
    correct(f"own noise, divided by σ, {dtype}, {sigma_min}", **options)(conditional_field(sigma_min))


@correct()
def couples_noise_and_data(t, noise, data):
    noise = noise[np.argsort(noise[:, 0])[np.argsort(np.argsort(data[:, 0]))]]
    return *straight(t, noise, data), noise


@faulty("return it as a third value")
def keeps_its_noise_to_itself(t, noise, data):
    return conditional_field(0)(t, noise, data)[:2]


@faulty("mean 0.5")
def draws_uniform_noise(t, noise, data):
    noise = np.random.default_rng(0).random(data.shape)
    return *straight(t, noise, data), noise


@faulty("further noise of deviation about 0.(1|09)")
def jitters(t, noise, data):
    x, target = straight(t, noise, data)
    return x + 0.1 * np.random.randn(*x.shape), target  # noqa: NPY002


@faulty("time of the first row")
def one_time_for_all(t, noise, data):
    return straight(t[:1], noise, data)


@faulty("changes with the data of the other rows")
def centres_the_batch(t, noise, data):
    return straight(t, noise, data - data.mean(axis=0))


@faulty("broadcast along axis 2", shape=(3, 8, 5))
def time_for_vectors_on_images(t, noise, data):
    return noise + t[:, None] * (data - noise), data - noise


@faulty("broadcast along axis 1")
def guesses_the_axis(t, noise, data):
    t = t if len(t) == data.shape[-1] else t[:, None]
    return noise + t * (data - noise), data - noise


@faulty("with a batch of 1: x_t must have shape")
def squeezes(t, noise, data):
    return [result.squeeze() for result in straight(t, noise, data)]


@faulty("if the code expects images, pass shape=")
def expects_images(t, noise, data):
    return noise + t[:, None, None, None] * (data - noise), data - noise


@faulty("swap them")
def returns_the_target_first(t, noise, data):
    return straight(t, noise, data)[::-1]


@faulty("x_t is right if noise is at t = 1; but then the target is −dx/dt")
def clock_of_one_and_target_of_the_other(t, noise, data):
    return straight(1 - t, noise, data)


@faulty("x_t is that of t = 0.99")
def clamps_time(t, noise, data):
    return straight(np.minimum(t, 0.99), noise, data)


@faulty("the target is 0.6366 times dx/dt", convention=COSINE)
def loses_the_chain_rule(t, noise, data):
    x, target = following(COSINE)(t, noise, data)
    return x, target * 2 / np.pi


@faulty("per unit of τ", convention="diffusers")
def velocity_per_timestep(t, noise, data):
    x, target = following(Convention(1, 1000))(t, noise, data)
    return x, target / 1000


@faulty("σ_min = 0", convention=Convention(schedule=Linear(1e-4)))
def target_forgets_sigma_min(t, noise, data):
    return following(Convention(schedule=Linear(1e-4)))(t, noise, data)[0], data - noise


@faulty("right except next to an end")
def guard_instead_of_limit(t, noise, data):
    x = straight(t, noise, data)[0]
    return x, (data - x) / np.maximum(1 - rows(t, x), 1e-5)


@faulty("not finite at t = 0.999, 1")
def root_of_a_negative(t, noise, data):
    x, target = straight(t, noise, data)
    return x, target + 0 * np.sqrt(0.995 - rows(t, x))


@faulty("must return .* got ndarray")
def returns_x_alone(t, noise, data):
    return straight(t, noise, data)[0]


@faulty(r"KeyError: 'sigma' \(test_path.py, line")
def raises(t, noise, data):
    raise KeyError("sigma")


@pytest.mark.parametrize(("code", "says", "options"), CASES)
def test_case(code, says, options):
    judge("path", code, says, options)


def test_nan_at_the_very_end_is_reported_in_full_precision():
    report = check_path(conditional_field(0))
    assert report.ok
    assert "the target is not finite at t = 1" in report.checks[2].message


@pytest.mark.parametrize(
    ("path", "says"),
    [
        (own_schedule, r"no convention fits x_t\n(.*\n)at t = 0.5, x_t is 0.25·data \+ 0.75·noise"),
        (
            clock_of_one_and_target_of_the_other,
            r"x_t follows Convention\(noise_at=1\).*\nthe target is −dx/dt",
        ),
        (lambda t, noise, data: (noise, noise), "no convention fits x_t"),
        (raises, "KeyError"),
    ],
)
def test_identify_says_what_it_saw(path, says):
    with pytest.raises(ValueError, match=says):
        identify(path)


@pytest.mark.peers
@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_frameworks(framework, dtype):
    xp = import_module({"torch": "torch", "jax": "jax.numpy"}[framework])
    options = {"framework": framework, "dtype": dtype}
    for convention in (Convention(1, 1000), COSINE, Convention(0, 1, "noise", Linear(0.1))):
        path = following(convention, xp)
        check_path(path, convention=convention, **options).assert_ok()
        assert identify(path, **options) == convention
    judge("path", clock_of_one_and_target_of_the_other, "the target is −dx/dt", options)
