"""What a user's `t` and a user's prediction mean."""

import math
from dataclasses import dataclass, fields, replace
from itertools import product
from numbers import Real
from typing import NamedTuple

import numpy as np

from cfm_check.errors import BadCall, unknown
from cfm_impl.mixture import Cosine, Linear, Schedule, VariancePreserving
from cfm_impl.mixture.frameworks import Array

PREDICTIONS = ("velocity", "noise", "data", "score")
SCHEDULES = {"linear": Linear(), "cosine": Cosine(), "vp": VariancePreserving()}

Factors = tuple[np.ndarray, np.ndarray]


class Coefficients(NamedTuple):
    """α and σ at some times, with their rates on the user's clock τ."""

    alpha: np.ndarray
    sigma: np.ndarray
    alpha_rate: np.ndarray
    sigma_rate: np.ndarray

    def factors(self, quantity: str) -> Factors:
        """The (p, q) with which "x_t", or a prediction, is p·data + q·noise."""
        zero = np.zeros_like(self.alpha)
        return {
            "x_t": (self.alpha, self.sigma),
            "velocity": (self.alpha_rate, self.sigma_rate),
            "noise": (zero, zero + 1),
            "data": (zero + 1, zero),
            "score": (zero, -1 / self.sigma),
        }[quantity]


@dataclass(frozen=True, repr=False)
class Convention:
    """The code has its own clock τ in [0, 1], with noise at τ = `noise_at`, and its `t` is τ·`time_scale`.

    `schedule` is always written from noise to data, so it is read at 1 − τ when `noise_at=1`. `predicts` is
    "velocity" (dx/dτ), "noise", "data" or "score": a path's target and a model's output follow it.

    >>> Convention(noise_at=1, time_scale=1000) == Convention.of("diffusers")
    True
    >>> Convention.of("diffusers").progress(750)
    0.25
    """

    noise_at: int = 0
    time_scale: float = 1.0
    predicts: str = "velocity"
    schedule: Schedule = SCHEDULES["linear"]

    def __post_init__(self) -> None:
        if self.noise_at not in (0, 1):
            raise BadCall(f"noise_at must be 0 or 1, got {self.noise_at!r}")
        if not (isinstance(self.time_scale, Real) and 0 < self.time_scale < math.inf):
            raise BadCall(f"time_scale must be a positive number, got {self.time_scale!r}")
        if self.predicts not in PREDICTIONS:
            raise unknown("prediction", self.predicts, PREDICTIONS)
        if isinstance(self.schedule, type) or not isinstance(self.schedule, Schedule):
            raise BadCall(f"schedule must be a Schedule, such as Linear() or Cosine(), got {self.schedule!r}")
        object.__setattr__(self, "noise_at", int(self.noise_at))
        object.__setattr__(self, "time_scale", float(self.time_scale))

    @staticmethod
    def of(convention: "Convention | str") -> "Convention":
        """The convention itself, or the preset of that name."""
        if isinstance(convention, Convention):
            return convention
        if not isinstance(convention, str):
            raise BadCall(f"convention must be a Convention or a preset's name, got {convention!r}")
        if convention not in PRESETS:
            raise unknown("convention", convention, PRESETS)
        return PRESETS[convention]

    @property
    def direction(self) -> int:
        """+1 if τ grows from noise to data, and −1 if it falls."""
        return 1 - 2 * self.noise_at

    def progress(self, t: Array) -> Array:
        """How far the user's time `t` is along the way from noise, 0, to data, 1."""
        return self.noise_at + self.direction * t / self.time_scale

    def time(self, progress: Array) -> Array:
        """The user's time at that `progress`."""
        return (self.noise_at + self.direction * progress) * self.time_scale

    def coefficients(self, progress: np.ndarray) -> Coefficients:
        """The schedule at that `progress`, or at the nearer end."""
        schedule, at = self.schedule, np.clip(progress, 0, 1)
        rates = self.direction * schedule.alpha_rate(at), self.direction * schedule.sigma_rate(at)
        return Coefficients(*np.broadcast_arrays(schedule.alpha(at), schedule.sigma(at), *rates, at)[:4])

    def as_option(self) -> str:
        """What to pass to a check, by a preset's name if there is one."""
        return f"convention={next((name for name, preset in PRESETS.items() if preset == self), self)!r}"

    def as_flags(self) -> str:
        """The same for the command line. The schedule must be one of `SCHEDULES`' families."""
        family = next(name for name, known in SCHEDULES.items() if type(known) is type(self.schedule))
        values = vars(self) | {"schedule": family} | vars(self.schedule)
        return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in values.items())

    def __repr__(self) -> str:
        given = [field.name for field in fields(self) if getattr(self, field.name) != field.default]
        return f"Convention({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"


PRESETS = {
    "flow_matching": Convention(),
    "diffusers": Convention(noise_at=1, time_scale=1000),
    "openpi": Convention(noise_at=1),
}


def neighbours(declared: Convention, **choices: tuple) -> list[Convention]:
    """The other usual conventions, fewest changes first. `choices` narrows or widens those of a field."""
    usual = {
        "noise_at": (0, 1),
        "time_scale": (1, 1000),
        "predicts": PREDICTIONS,
        "schedule": (*SCHEDULES.values(),),
    }
    options = {name: [getattr(declared, name), *values] for name, values in (usual | choices).items()}
    others: list[Convention] = []
    for values in product(*options.values()):
        if (other := replace(declared, **dict(zip(options, values, strict=True)))) not in (declared, *others):
            others.append(other)
    return sorted(others, key=lambda other: sum(getattr(other, f) != getattr(declared, f) for f in options))
