"""A case is a user's function, the options to check it with, and what the report must say if it is faulty."""

import re

import numpy as np
import pytest

import cfm_check


class Cases(list):
    """The cases of one check, as pytest parameters."""

    def faulty(self, says, name=None, **options):
        def register(code):
            marks = [pytest.mark.peers] if "framework" in options else []
            self.append(pytest.param(code, says, options, id=name or code.__name__, marks=marks))
            return code

        return register

    def correct(self, name=None, **options):
        return self.faulty(None, name, **options)


def judge(kind, code, says, options):
    """Correct code passes. Faulty code fails, and a failed check's message matches `says`."""
    report = getattr(cfm_check, f"check_{kind}")(code, **options)
    assert report.ok == (says is None), report
    if says:
        assert re.search(says, "\n".join(c.message for c in report.checks if c.status != "passed")), report


def rows(t, x):
    """Shape t so that it broadcasts along the rows of x, in any framework."""
    return t.reshape((-1,) + (1,) * (x.ndim - 1))


def bfloat16(value):
    """Round to 8 significant bits."""
    fraction, exponent = np.frexp(value)
    return np.ldexp(np.round(fraction * 256) / 256, exponent)
