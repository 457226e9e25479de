"""Gather one check's errors batch by batch, in bounded memory. Each figure is measured against the spec."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

import cfm_impl
from cfm_check import textbook
from cfm_check.floats import FORMATS, Floats
from cfm_check.precision import screen
from cfm_check.precision.condition import condition_number
from cfm_check.precision.trial import Batch, Trial, arrays_in, point_of
from cfm_check.precision.verdict import Reading, judge
from cfm_check.report import ULP_CLASSES, Check
from cfm_check.subject import Subject
from cfm_check.ulp import is_wrong, ulp_error

MAX_SAMPLE = 1000
# How many of a batch's screened points may go to the spec.
SUSPECTS = 3


def classes_of(errors: Any) -> Any:
    """Each error's index in `ULP_CLASSES`."""
    return np.searchsorted(ULP_CLASSES, errors)


class Tally:
    """A random sample of the points gives the distribution. The rest are screened for a worse one."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.baseline = replace(trial, subject=Subject(textbook))
        self.points = 0
        self.sample: list[Reading] = []
        self.counts = Counter(measured=0, nan=0, infinite=0, wrong_sign=0)
        self.worst: Reading | None = None
        self.wrong: Reading | None = None
        self.textbook_worst = 0.0

    def add(self, batch: Batch, *, sample: int) -> Floats:
        """Try the subject on a batch, whose first `sample` points are a fair draw. Gives its errors."""
        function, dtype = self.trial.function, self.trial.dtype
        got, plain = self.trial.values(batch), self.baseline.values(batch)
        self.points += len(got)
        if len(self.sample) >= MAX_SAMPLE:
            sample = 0
        errors, suspects = np.zeros(len(got)), []
        if sample < len(got):
            same_call = self.trial.subject.code is cfm_impl and len(arrays_in(batch)) == len(batch)
            want = got if same_call and dtype == "float64" else screen.nearly_exact(function, batch)
            errors = screen.estimate(function, batch, got, want, dtype)
            suspects = np.argsort(-errors, kind="stable")[:SUSPECTS].tolist()

        for index in range(min(sample, len(got))):
            self.sample.append(self._measure(batch, index, got, plain))
            errors[index] = self.sample[-1].error
        for index in suspects:
            if index >= sample and (self.worst is None or errors[index] > self.worst.error):
                errors[index] = self._measure(batch, index, got, plain).error
        # A slip in the formula may be far smaller than the worst rounding error, so it is screened for apart.
        if suspects and self.wrong is None:
            for index in np.flatnonzero(is_wrong(function, batch, got, want, dtype))[:SUSPECTS].tolist():
                if index >= sample and self.wrong is None:
                    self._measure(batch, index, got, plain)
        return errors

    def check(self, region: str, stage: str, **more: Any) -> Check:
        """The verdict on all that was added, with its figures."""
        trial = self.trial
        if self.wrong is None and trial.is_broken:  # it fails even in a region that lies outside the box
            self.add(trial.probe, sample=1)
        worst = self.worst
        assert worst is not None
        condition = _short(condition_number(trial, worst.point))
        status, message, advice = judge(trial, worst, self.wrong, condition)
        figures = {
            "function": trial.function,
            "dtype": trial.dtype,
            "region": region,
            "stage": stage,
            "budget_ulp": trial.budget,
            **_distribution([reading.error for reading in self.sample], worst.error),
            "correctly_rounded": _short(np.mean([r.error <= 0.5 for r in self.sample])),
            **self.counts,
            "worst_input": {name: value.hex() for name, value in worst.point.items()},
            "call": trial.call(worst.point, worst.arrays, worst.got),
            "condition": condition,
            "textbook": _distribution(
                [reading.textbook_error for reading in self.sample], _short(self.textbook_worst)
            ),
        }
        name = f"{trial.function}, {trial.dtype}, {region}"
        return Check(name, "precision", status, (), self.points, message, figures | advice | more)

    def _measure(self, batch: Batch, index: int, values: Floats, plain: Floats) -> Reading:
        trial, point, got = self.trial, point_of(batch, index), float(values[index])
        want = trial.exact(point)
        error, textbook_error = (ulp_error(value, want, trial.dtype) for value in (got, float(plain[index])))
        reading = Reading(point, arrays_in(batch), got, want, error, textbook_error)

        self.counts["measured"] += 1
        self.textbook_worst = max(self.textbook_worst, textbook_error)
        if self.worst is None or error > self.worst.error:
            self.worst = reading
        if error > 0.5:  # a correctly rounded result is none of these
            self.counts["nan"] += math.isnan(got)
            self.counts["infinite"] += math.isinf(got)
            self.counts["wrong_sign"] += got < 0 < want or want < 0 < got
            if self.wrong is None and is_wrong(
                trial.function, point, got, FORMATS["float64"].nearest(want), trial.dtype
            ):
                self.wrong = reading
        return reading


def _distribution(errors: list[float], worst: float) -> dict[str, Any]:
    # Each quantile is one of the errors: interpolating next to an infinite one would give NaN.
    median, p99 = np.quantile(errors, [0.5, 0.99], method="inverted_cdf")
    return {
        "median_ulp": min(_short(median), worst),
        "p99_ulp": min(_short(p99), worst),
        "worst_ulp": worst,
        "histogram": np.bincount(classes_of(errors), minlength=len(ULP_CLASSES)).tolist(),
    }


def _short(value: Any) -> float:
    """Four digits are all that a statistic means, and they keep the JSON small."""
    return float(f"{value:.4g}")
