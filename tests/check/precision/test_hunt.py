"""Each search finds a fault that is too rare for sampling."""

from types import SimpleNamespace

import numpy as np
import pytest

import cfm_impl
from cfm_check.precision import hunt
from cfm_check.precision.neighbours import around
from cfm_check.precision.trial import Trial
from cfm_check.subject import Subject
from cfm_impl.functions import rung_used

START = {"z": 1.1, "x1": 1.3, "sigma_min": 0.3}


def trial_of(function):
    return Trial(
        Subject(SimpleNamespace(particle_velocity=function)), "particle_velocity", "float64", budget=4
    )


def test_neighbours_climb_a_narrow_peak():
    def peaked(z, *, x1, sigma_min):
        error = 1e-14 / (1 + 1e4 * abs(z - 1.11))  # about 1 ULP at the start, and 90 at the top
        return cfm_impl.particle_velocity(z, x1=x1, sigma_min=sigma_min) + error

    [check] = hunt.neighbours(trial_of(peaked), [START], 100_000)
    assert check.status == "failed"
    assert float.fromhex(check.figures["worst_input"]["z"]) == pytest.approx(1.11, abs=1e-3)


def test_zeros_are_located_to_the_last_bits():
    def flushed(z, *, x1, sigma_min):
        value = cfm_impl.particle_velocity(z, x1=x1, sigma_min=sigma_min)
        return np.where(abs(value) < 1e-15, 0, value)

    [check] = hunt.zeros(trial_of(flushed), [START], 1000)
    assert check.status == "failed"
    assert "got  0.0" in check.message
    assert check.figures["condition"] > 1e14


def test_seams_try_both_sides_of_a_change_of_rung(monkeypatch):
    sound, tried = cfm_impl.particle_velocity, []

    def watched(z, *, x1, sigma_min):
        tried.append(rung_used("particle_velocity", z, x1=x1, sigma_min=sigma_min))
        return sound(z, x1=x1, sigma_min=sigma_min)

    monkeypatch.setattr(cfm_impl, "particle_velocity", watched)
    trial = Trial(Subject(cfm_impl), "particle_velocity", "float64", budget=4)
    [check] = hunt.seams(trial, [{"z": 2.0, "x1": 1.0, "sigma_min": 0.5}], 4000)
    assert check.status == "passed"
    assert any(np.size(rungs) > 64 and len(set(rungs)) > 1 for rungs in tried)
    assert hunt.seams(trial_of(sound), [START], 4000) == []  # another subject has no rungs


@pytest.mark.parametrize("dtype", ["float64", "float16"])
def test_neighbours_stay_in_the_domain_at_its_corner(dtype):
    info = np.finfo(dtype)
    corner = {
        "t": 1.0,
        "x": float(info.max),
        "a": -float(info.max),
        "sigma_min": float(info.smallest_subnormal),
    }
    batch = around(corner, list(corner), 500, 8, dtype, np.random.default_rng(0))
    assert all(len(set(values)) > 10 and (values == values.astype(dtype)).all() for values in batch.values())
    assert not np.isnan(cfm_impl.posterior_mean(**batch)).any()
