"""The record's verdict and its JSON."""

import json
import math

import pytest

from cfm_check import Check, Report


def test_the_json_is_strict_and_flat():
    figures = {"worst_ulp": math.inf, "textbook": {"errors": (math.nan, -math.inf, 0.5)}}
    report = Report(
        "σ.py", (Check("a", "precision", "passed", ("odd",), 3, "two\nlines", figures),), {"seed": 1}
    )
    assert json.loads(report.to_json(), parse_constant=pytest.fail) == {
        "schema_version": 1,
        "ok": True,
        "subject": "σ.py",
        "run": {"seed": 1},
        "checks": [
            {"name": "a", "kind": "precision", "status": "passed", "claims": ["odd"], "cases": 3}
            | {"message": "two\nlines", "worst_ulp": "inf", "textbook": {"errors": ["nan", "-inf", 0.5]}}
        ],
    }
    assert json.loads(Report("none", ()).to_json())["checks"] == []


@pytest.mark.parametrize("statuses", [[], ["skipped"], ["passed", "undecided"], ["passed", "failed"]])
def test_only_a_pass_with_nothing_open_is_ok(statuses):
    with pytest.raises(AssertionError, match="mine"):
        Report("mine", tuple(Check("a", "path", status) for status in statuses)).assert_ok()
